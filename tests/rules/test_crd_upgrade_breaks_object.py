import pytest

from tests.builders import crd, widget
from tests.changes import findings_since, kubectl, verdicts_since

RULE = "crd-upgrade-breaks-object"
DROPS_ZONE = f"«{crd(fields=('size', 'zone'))}|{crd()}»"
RETYPES = f"«{crd()}|{crd().replace('string', 'boolean')}»"


@pytest.mark.parametrize("upgrade", [DROPS_ZONE, RETYPES])
def test_it_names_the_upgrade_and_the_plan_that_fails(upgrade, tmp_path):
    field = "zone" if upgrade == DROPS_ZONE else "size"
    (finding,) = findings_since(tmp_path, upgrade + widget(rest=f'spec = {{ {field} = "a" }}'))
    assert (finding.severity, finding.rule, finding.phase) == ("error", RULE, "plan")
    assert "kubernetes_manifest.crd upgrades" in finding.message
    assert "the next one fails" in finding.message


def test_an_object_that_lets_go_of_the_field_fits(tmp_path):
    text = DROPS_ZONE + widget(rest='spec = { size = "a"«, zone = "a"|» }')
    assert verdicts_since(tmp_path, text) == []


def test_a_field_that_never_fitted_is_no_fault_of_the_upgrade(tmp_path):
    text = DROPS_ZONE + widget(rest='spec = { size = "a"«|, colour = "a"» }')
    assert [rule for _, rule, _ in verdicts_since(tmp_path, text)] == ["schema-mismatch"]


REQUIRES_ZONE = (
    DROPS_ZONE.split("|")[0]
    + "|"
    + crd(fields=("size", "zone")).replace(
        '"properties": {"size"', '"required": ["zone"], "properties": {"size"'
    )
    + "»"
)


def applied_by_kubectl(spec):
    head = 'apiVersion = "shop.example.com/v1", kind = "Widget"'
    body = f'{head}, metadata = {{ name = "a", namespace = "default" }}, spec = {{ {spec} }}'
    return kubectl("it", body, "depends_on = [kubernetes_manifest.crd]")


@pytest.mark.parametrize(
    ("upgrade", "spec", "severity"),
    [
        (REQUIRES_ZONE, 'size = "«a|b»"', "error"),
        (REQUIRES_ZONE, 'size = "a"', "warning"),
        (RETYPES, 'size = "«a|b»"', "error"),
        (DROPS_ZONE, 'size = "«a|b»", zone = "a"', "warning"),
    ],
)
def test_it_names_the_upgrade_where_the_server_objects(upgrade, spec, severity, tmp_path):
    (finding,) = findings_since(tmp_path, upgrade + applied_by_kubectl(spec))
    assert (finding.severity, finding.rule, finding.phase) == (severity, RULE, "apply")
    assert "kubernetes_manifest.crd upgrades" in finding.message


def test_a_value_that_the_server_never_took_is_no_fault_of_the_upgrade(tmp_path):
    text = DROPS_ZONE + applied_by_kubectl('size = «"a"|["b"]»')
    assert [rule for _, rule, _ in verdicts_since(tmp_path, text)] == ["schema-mismatch"]
