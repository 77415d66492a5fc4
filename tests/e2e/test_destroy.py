"""`--destroy` against real teardowns. The server has no controllers, so no operator runs."""

import json

import pytest

from tests.builders import crd, namespace, widget, widget_crd
from tests.charts import HELM, body, chart, local_release
from tests.e2e.harness import open_workspace
from tests.rules.test_credentials_destroyed_first import ACCOUNT
from tests.support import PROVIDER
from tfk8s_doctor.rules.registry import RULES

YES = ("-auto-approve", "-no-color")


def applied(workspace, text, files=None, first=None):
    workspace.write({"main.tf": text, **(files or {})})
    workspace.terraform("init")
    if first:
        workspace.terraform("apply", *YES, f"-target={first}")
    workspace.terraform("apply", *YES)


def verdicts(workspace, *options):
    report = workspace.report(".", *options)[1]
    assert not report["failures"]
    return [(one["severity"], one["rule"]) for one in report["findings"]]


def failure(workspace, *options):
    done = workspace.terraform("destroy", *YES, *options, check=False)
    assert done.returncode
    return " ".join(done.stderr.lower().split())


def run_fix(workspace):
    script = workspace.doctor("fix", "--destroy", "--format=script", check=True).stdout
    workspace.run("sh", "-c", script, "sh", *YES)
    assert workspace.terraform("state", "list").stdout == ""


def test_a_release_cannot_go_after_its_crd(workspace):
    files = chart(body("Widget", version="shop.example.com/v1"))
    text = PROVIDER + HELM + local_release()
    applied(workspace, text + crd(), files, first="kubernetes_manifest.crd")
    assert verdicts(workspace, "--destroy", "--live") == [("warning", "crd-destroyed-first")]
    applied(workspace, text + crd("depends_on = [helm_release.app]"))
    workspace.terraform("plan", "-destroy", "-out=saved")
    workspace.write({"plan.json": workspace.terraform("show", "-json", "saved").stdout})
    assert verdicts(workspace, "--plan=plan.json") == [("error", "crd-destroyed-first")]
    assert "add --destroy" in workspace.doctor("fix", "--plan=plan.json").stderr
    assert RULES["crd-destroyed-first"].symptoms[0].words_in(failure(workspace))


def test_a_finalizer_that_nobody_runs_stops_the_teardown(workspace):
    guarded = widget(
        namespace='"default", finalizers = ["example.com/clean"]', meta='timeouts { delete = "3s" }'
    )
    text = PROVIDER + HELM + local_release() + guarded
    applied(workspace, text, chart(widget_crd(), folder="crds"), first="helm_release.app")
    assert verdicts(workspace, "--destroy") == [("warning", "operator-destroyed-first")]
    assert RULES["operator-destroyed-first"].symptoms[0].words_in(failure(workspace))
    assert workspace.terraform("state", "list").stdout == "kubernetes_manifest.widget\n"


def test_a_provider_needs_its_binding_until_its_objects_are_gone(workspace, cluster):
    binding = "kubernetes_cluster_role_binding_v1.ci"
    text = f"""{ACCOUNT % "ci"}
    provider "kubernetes" {{
      host                   = "{cluster.url}"
      cluster_ca_certificate = {json.dumps(cluster.authority.read_text())}
      token                  = kubernetes_token_request_v1.ci.token
    }}
    """ + namespace(resource_type="kubernetes_config_map_v1")
    workspace.kubectl("create", "serviceaccount", "ci")
    applied(workspace, text, first=binding)
    assert verdicts(workspace, "--destroy") == [("warning", "credentials-destroyed-first")]
    workspace.terraform("destroy", *YES, f"-target={binding}")
    assert "forbidden" in failure(workspace)
    workspace.terraform("apply", *YES, f"-target={binding}")
    run_fix(workspace)


@pytest.mark.parametrize("engine", ["terraform", "tofu"])
def test_what_a_provider_refers_to_outlasts_its_objects(cluster, engine):
    text = """
    resource "terraform_data" "access" { input = "~/.kube/config" }
    provider "kubernetes" { config_path = terraform_data.access.input }
    """ + namespace(resource_type="kubernetes_config_map_v1")
    with open_workspace(cluster, engine=engine) as workspace:
        applied(workspace, text)
        workspace.terraform("plan", "-destroy", "-out=saved")
        workspace.write({"plan.json": workspace.terraform("show", "-json", "saved").stdout})
        assert "in a teardown" in workspace.report(".", "--plan=plan.json")[1]["roots"][0]["state"]
        log = workspace.terraform("apply", "-no-color", "saved").stdout
    assert log.index("shop: Destruction complete") < log.index("access: Destroying")
