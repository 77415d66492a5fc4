import random
from contextlib import suppress

import pytest

from tfk8s_doctor.kube.charts.doubt import END, HOLE, MAYBE
from tfk8s_doctor.kube.charts.template import Renderer
from tfk8s_doctor.kube.charts.template_data import UNDECIDED
from tfk8s_doctor.kube.charts.template_syntax import TemplateError, parse

SHOWN = str.maketrans({MAYBE: "<", END: ">", HOLE: "?"})


def render(text):
    template = parse(text)
    dot = {"on": True, "off": False, "x": UNDECIDED, "list": ["a", "b"], "map": {"k": 1, "b": 2}}
    return Renderer(template.definitions.get).render(template.body, dot).translate(SHOWN)


DECIDED = [
    ("a {{- /* }} */ -}} b {{ -3 }}", "ab -3"),
    ("{{ if .off }}1{{ else if not .on }}2{{ else }}3{{ end }}", "3"),
    ("{{ with .map }}{{ .k }}{{ $.on }}{{ end }}", "1true"),
    ("{{ with .off }}1{{ else with .list }}{{ first . }}{{ end }}", "a"),
    ("{{ range $k, $v := .map }}{{ $k }}{{ $v }}{{ end }}", "b2k1"),
    ("{{ range .list }}{{ if eq . `a` }}{{ continue }}{{ end }}{{ . }}{{ end }}", "b"),
    ("{{ range .list }}{{ . }}{{ break }}{{ end }}", "a"),
    ("{{ $n := 1 }}{{ if .on }}{{ $n = 2 }}{{ end }}{{ $n }}", "2"),
    (
        '{{ define "d" }}[{{ . }}]{{ end }}{{ include "d" 1 | quote }}{{ template "d" 2 }}',
        '"[1]"[2]',
    ),
    ('{{ (.none | default .map).k }} {{ hasKey .map "z" }} {{ dig "z" 5 .map }}', "1 false 5"),
    ('{{ tpl "{{ .on }}" . }} {{ printf "%s-%d" "a" 1 | upper }}', "true A-1"),
    ("{{ toYaml (dict `a` .list `b` .map) }}", "a:\n- a\n- b\nb:\n  b: 2\n  k: 1"),
    ("{{ (mergeOverwrite (deepCopy .map) (dict `k` 3)).k }}{{ .map.k }}", "31"),
]


@pytest.mark.parametrize(("text", "expected"), DECIDED)
def test_decided(text, expected):
    assert render(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ if .x.y }}a{{ else }}b{{ end }}", "<a><b>"),
        ("{{ if or .x .on }}a{{ end }}{{ if and .x .off }}b{{ end }}", "a"),
        ("{{ if and .x .on }}a{{ end }}{{ if eq .x 1 }}b{{ end }}", "<a><b>"),
        ("{{ range .x }}{{ . }}{{ end }}", "<?>"),
        ("{{ $n := 1 }}{{ if .x }}{{ $n = 2 }}{{ end }}{{ $n }}", "?"),
        ("{{ if .x }}{{ $_ := set .map `k` 2 }}{{ end }}{{ .map.k }}{{ .map.b }}", "?2"),
        ("{{ if .x }}{{ $_ := merge . (dict `n` 1) }}{{ end }}{{ .n }}{{ .on }}", "?true"),
        ("{{ $_ := mergeOverwrite .map .x }}{{ .map.k }}{{ .map.new }}", "??"),
        ("{{ range .list }}{{ if $.x }}{{ break }}{{ end }}{{ . }}{{ end }}", "<a><<b>>"),
        ('{{ if lookup "v1" "Namespace" "" "a" }}a{{ end }}{{ randAlpha 5 }}', "<a>?"),
        ('{{ define "d" }}{{ include "d" . }}{{ end }}{{ include "d" . }}', "?"),
    ],
)
def test_undecided(text, expected):
    assert render(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "{{ if .on }}",
        "{{ end }}",
        "{{ .on",
        "{{ " + "(" * 500 + " }}",
        "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}",
        "{{ $s := `ab` }}{{ range until 99 }}{{ $s = print $s $s }}{{ end }}",
        "{{ $l := 1 }}{{ range until 99 }}{{ $l = list $l $l }}{{ end }}{{ toYaml $l }}",
        "{{ set .map `self` .map | toJson }}",
        "{{ indent 9999999999 `a` }}",
    ],
)
def test_broken_or_endless_templates_are_refused(text):
    with pytest.raises(TemplateError):
        render(text)


def test_mangled_templates_raise_nothing_else():
    chance = random.Random(11)
    words = " ".join(text for text, _ in DECIDED).split()
    rendered = 0
    for _ in range(5000):
        mangled = chance.choice(DECIDED)[0].split()
        mangled[chance.randrange(len(mangled))] = chance.choice([*words, ".x", "$", "nil"])
        with suppress(TemplateError):
            render(" ".join(mangled))
            rendered += 1
    assert rendered > 1000
