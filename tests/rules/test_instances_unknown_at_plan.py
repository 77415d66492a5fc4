from tests.builders import RANDOM, manifest, verdicts

POOL = 'resource "acme_pool" "p" {\nsize = 2\ndisk {\nkind = "ssd"\n}\n}\n'


def test_an_unknown_count_on_a_module_matters_only_if_it_holds_objects(tmp_path):
    text = RANDOM + 'module "m" {\nsource = "./m"\ncount = random_id.r.dec\n}\n'
    holding = verdicts(tmp_path, text, files={"m/main.tf": manifest("settings")})
    assert holding == [("error", "instances-unknown-at-plan", "module.m")]
    assert verdicts(tmp_path, text, files={"m/main.tf": POOL}) == []
