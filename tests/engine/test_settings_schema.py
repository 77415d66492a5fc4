"""The settings' JSON Schema and their reader accept the same files."""

import json
import re
import tomllib

import pytest
from jsonschema import Draft7Validator

from tests.regenerate import STALE, read
from tests.settings_schema import SCHEMA_FILE, settings_schema
from tfk8s_doctor.config.settings import SETTINGS_FILE
from tfk8s_doctor.config.settings_keys import ENVIRONMENT_KEYS, FILE_KEYS, ROOT_KEYS
from tfk8s_doctor.engine.inputs.settings import SettingsFinder
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.system.reader import Reader

SCHEMA = json.loads(settings_schema())
VALIDATOR = Draft7Validator(SCHEMA)
# The text serves as a version, a name and a file.
VALUES = ['"1.33"', '["1.33"]', "1", "[1]", "true", '[""]', "{}", "[{}]", "{ stray = 1 }"]
CHART = '[[chart]]\nname = "a"\n'
CRDS = f'{CHART}[[chart.crds]]\ngroup = "a.b"\n'


def keys_of(definition, *without):
    return SCHEMA["definitions"][definition]["properties"].keys() - without


PLACES = {
    "": FILE_KEYS.keys() | {"path", "live"},
    '[[root]]\npath = "."\n': FILE_KEYS.keys(),
    "[[root]]\n": ROOT_KEYS.keys(),
    "[environments.prod]\n": ENVIRONMENT_KEYS.keys() | {"rules"},
    "[environments]\n": {"prod", "rules", '"a b"'},
    "[present]\n": keys_of("present"),
    "[chart_versions]\n": {"cert-manager", "no-such-chart"},
    "[[chart]]\n": {"name"},
    CHART: keys_of("chart", "name"),
    CRDS: keys_of("crds", "group"),
    f'{CRDS}[[chart.crds.when]]\nvalue = "a"\n': keys_of("condition", "value", "all", "any", "not"),
}


def verdicts(folder, text):
    (folder / SETTINGS_FILE).write_text(text)
    fits = VALIDATOR.is_valid(tomllib.loads(text))
    try:
        SettingsFinder(Reader()).of(folder)
    except InputError:
        return fits, False
    return fits, True


def test_the_file_is_a_schema_and_up_to_date():
    Draft7Validator.check_schema(SCHEMA)
    assert read(SCHEMA_FILE) == settings_schema(), STALE


@pytest.mark.parametrize("header", PLACES)
def test_they_agree_on_each_key_with_each_form_of_value(tmp_path, header):
    (tmp_path / "1.33").touch()
    texts = [f"{header}{key} = {value}" for key in (*PLACES[header], "stray") for value in VALUES]
    judged = {text: verdicts(tmp_path, text) for text in texts}
    assert [text for text, (fits, is_read) in judged.items() if fits != is_read] == []
    assert set(judged.values()) == {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("text", "is_right"),
    [
        ('rules.namespace-race = "off"', True),
        ('rules.namespace-race = "fatal"', False),
        ('rules.namespace-rase = "off"', False),
        ('present.crds = "cert-manager.io/Certificate"', True),
        ('present.crds = "Certificate"', False),
        ('workspace = "a b"', False),
        ('chart_versions.cert-manager = "latest"', False),
        (f'{CRDS}place = "hook"\nwhen = [{{ not = [{{ value = "a" }}] }}]', True),
    ],
)
def test_they_agree_on_words(tmp_path, text, is_right):
    assert verdicts(tmp_path, text) == (is_right, is_right)


@pytest.mark.parametrize("page", ["docs/settings.md", "docs/catalog.md"])
def test_the_manuals_example_fits(page):
    VALIDATOR.validate(tomllib.loads(re.search(r"(?s)```toml\n(.*?)```", read(page))[1]))
