from tests.builders import RANDOM, decoded
from tests.support import PROVIDER, run, write


def test_an_error_that_shows_only_after_a_stage_is_spelt_out(tmp_path):
    text = PROVIDER + RANDOM + decoded("random_id.r.hex").replace("data: {", "dta: {")
    words = " ".join(run(write(tmp_path, {"main.tf": text}), "check").output.split())
    assert "kubernetes_manifest.decoded (main.tf:9) fails in a later apply: dta is not" in words
