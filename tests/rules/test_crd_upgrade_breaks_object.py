import pytest

from tests.builders import crd, widget
from tests.changes import findings_since, verdicts_since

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
