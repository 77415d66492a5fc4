import pytest

from tests.remedy.split.splitting import CRD, PROVIDER, TWO_LAYERS, invoke, split, widget, write


@pytest.fixture
def root(tmp_path, monkeypatch):
    main = PROVIDER + CRD + widget("kubernetes_manifest.crd.manifest.kind")
    write(tmp_path / "root", {"main.tf": main})
    monkeypatch.chdir(tmp_path / "root")
    return tmp_path / "root"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_without_out_it_only_suggests(root):
    before, done = contents(root.parent), invoke()
    assert done.exit_code == 0
    assert (
        done.stdout
        == """\
This root divides into 2 layers that need no -target.

01-crds
  holds      kubernetes_manifest.crd
  providers  kubernetes
  state      01-crds/terraform.tfstate

02-workloads
  why        kubernetes_manifest.widget needs a CRD that comes from
               kubernetes_manifest.crd
  holds      kubernetes_manifest.widget
  providers  kubernetes
  reads      kubernetes_manifest.crd.manifest.kind from 01-crds
  state      02-workloads/terraform.tfstate

Add --out DIR to write them.
"""
    )
    assert contents(root.parent) == before


def test_it_fills_an_empty_folder_and_says_what_to_run(root):
    before = contents(root)
    (root.parent / "my layers").mkdir()
    done = invoke("--out", "../my layers", "--engine", "tofu", "--workspace", "prod")
    assert done.exit_code == 0
    assert "tofu '-chdir=../my layers/01-crds' workspace select -or-create prod" in done.stdout
    assert sorted(path.name for path in root.parent.iterdir()) == ["my layers", "root"]
    assert len(list(root.parent.glob("my layers/*/main.tf"))) == 2
    assert contents(root) == before


@pytest.mark.parametrize(
    ("out", "words"),
    [
        (".", "not empty"),
        ("main.tf", "not a folder"),
        ("chart/templates/layers", "would change the source"),
        (".terraform/layers", "would change the source"),
        ("main.tf/layers", "cannot be written"),
    ],
)
def test_a_folder_that_cannot_be_used_is_refused(root, out, words):
    write(root, {"chart/Chart.yaml": ""})
    before, done = contents(root.parent), invoke("--out", out)
    assert (done.exit_code, contents(root.parent)) == (2, before)
    assert words in done.stderr


def test_a_folder_that_the_root_searches_is_refused(root):
    write(root, {"more.tf": widget('join("", fileset(path.module, "**/*.yaml"))', name="more")})
    assert "would change the source" in invoke("--out", "layers").stderr


def test_a_failed_write_leaves_nothing(root, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    write(root, {"more.tf": widget('file("a.txt")', name="more"), "a.txt": "a"})
    monkeypatch.setattr("shutil.copyfile", full)
    before, done = contents(root.parent), invoke("--out", "../layers")
    assert (done.exit_code, contents(root.parent)) == (2, before)


def test_an_error_that_layers_do_not_cure_is_exit_1(tmp_path):
    done = split(tmp_path, TWO_LAYERS + widget(name="bad").replace("spec  ", "status"))
    assert (done.status, done.report["complete"], done.out.exists()) == (1, False, True)
    assert done.report["remaining"][0]["address"] == "kubernetes_manifest.bad"
