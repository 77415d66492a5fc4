from tests.builders import RANDOM, decoded, findings_of


def test_the_path_to_the_cause_leads_through_locals_and_modules(tmp_path):
    files = {"m/main.tf": 'variable "id" {}\n' + decoded("var.id")}
    text = (
        RANDOM
        + 'locals {\nid = random_id.r.hex\n}\nmodule "m" {\nsource = "./m"\nid = local.id\n}\n'
    )
    (finding,) = findings_of(tmp_path, text, files=files)
    assert [label.text for label in finding.related] == [
        "uses var.id",
        "uses local.id",
        "uses random_id.r",
        "random_id.r.hex is known only after apply",
    ]
    assert tuple(map(str, finding.apply_first)) == ("random_id.r",)
