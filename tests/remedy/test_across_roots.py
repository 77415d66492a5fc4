"""`fix` and `graph` on a folder of roots."""

import json
import subprocess

from tests.builders import crd, manifest, namespace, widget
from tests.roots import changed, files_of, output, remote_state
from tests.support import report, run, write

LOOP = {
    "platform": crd() + manifest("settings", namespace='"shop"'),
    "apps": namespace() + widget(),
}


def fixed(folder, *options):
    result = run(folder, "fix", "--format", "json", *options)
    return json.loads(result.stdout) | {"status": result.exit_code}


def applies(folder, roots=None, *options):
    document = fixed(write(folder, files_of(roots or {})), *options)
    assert document["status"] == 0
    return [(one["root"], *one["arguments"]) for one in document["applies"]]


def test_each_root_follows_those_that_it_needs_and_has_its_own_stages(tmp_path):
    roots = {"apps": widget("b", name='"b"'), "platform": crd() + widget()}
    assert applies(tmp_path, roots) == [
        ("platform", "-target=kubernetes_manifest.crd"),
        ("platform",),
        ("apps",),
    ]
    assert fixed(tmp_path)["order"] == ["platform", "apps"]


def test_roots_that_need_each_other_take_one_more_apply(tmp_path):
    assert applies(tmp_path, LOOP) == [
        ("apps", "-target=kubernetes_namespace_v1.shop"),
        ("platform",),
        ("apps",),
    ]


def test_a_target_that_would_drag_in_what_waits_is_not_taken(tmp_path):
    apps = namespace(meta="depends_on = [kubernetes_manifest.widget]") + widget()
    assert applies(tmp_path, LOOP | {"apps": apps})[0] == (
        "platform",
        "-target=kubernetes_manifest.crd",
    )


def test_no_order_gets_past_outputs_that_need_each_other(tmp_path):
    roots = {"a": remote_state("b") + output("x", "1"), "b": remote_state("a") + output("x", "1")}
    document = fixed(write(tmp_path, files_of(roots)))
    assert (document["status"], document["applies"]) == (1, [])
    assert "a needs the outputs from b" in document["loops"][0]["message"]


def test_a_root_with_nothing_to_apply_is_left_out(tmp_path):
    changed(tmp_path, {"platform": crd(), "apps": ""}, {"apps": widget()})
    assert applies(tmp_path, None, "--since", "HEAD") == [("apps",)]


def test_an_object_that_moves_is_removed_there_and_imported_here(tmp_path):
    changed(tmp_path, {"platform": namespace(), "apps": ""}, {"platform": "", "apps": namespace()})
    assert applies(tmp_path, None, "--since", "HEAD", "--write") == [("platform",), ("apps",)]
    assert "destroy = false" in (tmp_path / "platform/tfk8s-doctor.tf").read_text()
    assert 'id = "shop"' in (tmp_path / "apps/tfk8s-doctor.tf").read_text()
    assert report(tmp_path, "--since", "HEAD")["findings"] == []


def test_the_script_goes_from_root_to_root_and_stops_at_a_failure(tmp_path):
    write(tmp_path, files_of({f"it's {name}": text for name, text in LOOP.items()}))
    program = tmp_path / "program"
    program.write_text('#!/bin/sh\necho "${PWD##*/} $*"\n[ "${PWD##* }" != "$FAILS" ]\n')
    program.chmod(0o700)
    script = run(tmp_path, "fix", "--format", "script").stdout

    def calls(fails):
        environment = {"TERRAFORM": "./program", "FAILS": fails}
        words = ["/bin/sh", "-c", script, "fix", "-auto-approve"]
        done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
        return done.returncode, done.stdout.splitlines()

    expected = [
        "it's apps apply -target=kubernetes_namespace_v1.shop -auto-approve",
        "it's platform apply -auto-approve",
        "it's apps apply -auto-approve",
    ]
    assert (calls(""), calls("platform")) == ((0, expected), (1, expected[:2]))


def test_a_root_with_environments_says_so_unless_one_is_named(tmp_path):
    root = 'variable "name" {}\n' + namespace(name="var.name")
    write(tmp_path, files_of({"apps": root, "platform": ""}) | {"apps/prod.tfvars": 'name = "a"'})
    assert "--env NAME" in fixed(tmp_path)["roots"][0]["cautions"][0]
    assert applies(tmp_path, None, "--env", "prod")[0] == ("apps", "-var-file=prod.tfvars")


def test_the_graph_has_a_group_for_each_apply(tmp_path):
    lines = run(write(tmp_path, files_of(LOOP)), "graph").stdout.splitlines()
    titles = [line.split(", so")[0] for line in lines if line.startswith("Apply")]
    assert titles == ["Apply 1, in apps", "Apply 2, in platform", "Apply 3, in apps"]
    assert any("blocked by platform: kubernetes_manifest.crd" in line for line in lines)
