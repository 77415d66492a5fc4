"""Variable files, charts and other files, and the paths that lead to them."""

from tests.remedy.split.splitting import CRD, CRD_YAML, PROVIDER, TWO_LAYERS, split, widget, write

SECRET = "hunter2-is-long"
VARIABLES = """
variable "early" {}
variable "owner" {}
variable "pin" {
  sensitive = true
  default   = null
}
resource "aws_vpc" "main" { name = var.early }
"""
MAIN = PROVIDER + CRD + VARIABLES + widget('"${var.owner}${var.pin}"')


def test_a_variable_file_is_cut_down_or_linked_if_a_secret_is_needed(tmp_path):
    values = f'# Ours.\nearly = "a"\nowner = "b"\n# pin = "old-{SECRET}"\npin   = "{SECRET}"\n'
    done = split(tmp_path, {"main.tf": MAIN, "terraform.tfvars": values})
    assert done.text(1, "terraform.tfvars") == '# Ours.\nearly = "a"\n'
    assert str((done.layer(2) / "terraform.tfvars").readlink()) == "../../root/terraform.tfvars"
    assert 'variable "early"' in done.text(2)
    assert SECRET not in done.stored_text()
    assert "var.pin is sensitive" in done.notes


def test_options_carry_over_in_their_order_except_for_secrets(tmp_path):
    write(tmp_path, {"prod.tfvars.json": '{"early": "file", "owner": "file"}'})
    options = ["--var-file", tmp_path / "prod.tfvars.json", "--var", 'owner=${"x']
    done = split(tmp_path, MAIN, *options, "--var", f"pin={SECRET}")
    names = sorted(path.name for path in done.layer(2).glob("*.tfvars*"))
    assert [done.text(2, name) for name in names] == [
        '{\n  "owner": "file"\n}\n',
        'owner = "$${\\"x"\n',
    ]
    assert SECRET not in done.stored_text()
    assert "set TF_VAR_pin" in done.notes
    assert "default   =" not in done.text(2)  # or a forgotten value would go unnoticed


def test_files_keep_their_paths_and_go_only_where_they_are_used(tmp_path):
    release = 'resource "helm_release" "op" {\n  name = "op"\n  chart = "charts/op"\n}\n'
    files = {
        "main.tf": PROVIDER
        + release
        + widget('file("${path.module}/texts/${terraform.workspace}.txt")'),
        "charts/op/Chart.yaml": "apiVersion: v2\nname: op\nversion: 1.0.0\n",
        "charts/op/crds/crd.yaml": CRD_YAML,
        "charts/unused/Chart.yaml": "",
        "texts/dev.txt": "",
        "texts/notes.md": "",
    }
    done = split(tmp_path, files)
    held = [
        sorted(str(path.relative_to(layer)) for path in layer.rglob("*.*"))
        for layer in (done.layer(1), done.layer(2))
    ]
    assert held == [
        ["charts/op/Chart.yaml", "charts/op/crds/crd.yaml", "main.tf"],
        ["main.tf", "texts/dev.txt"],
    ]
    assert 'chart = "charts/op"' in done.text(1)


def test_paths_out_of_the_root_are_rewritten(tmp_path):
    write(tmp_path, {"shared/a.txt": "a", "lib/main.tf": 'resource "aws_vpc" "main" {}\n'})
    owner = '"${file("../shared/a.txt")}${file("${path.module}/../shared/a.txt")} ../none/a"'
    call = 'module "lib" { source = "../lib" }\n'
    done = split(tmp_path, PROVIDER + CRD + widget(owner) + call)
    assert 'source = "../../lib"' in done.text(1)
    assert owner.replace("../shared", "../../shared") in done.text(2)


def test_a_file_that_may_be_secret_is_linked(tmp_path):
    owner = '"${file("tls.key")}${file("other.txt")}"'
    files = {"main.tf": PROVIDER + CRD + widget(owner), "tls.key": SECRET}
    done = split(tmp_path, files | {"other.txt": f"BEGIN PRIVATE KEY {SECRET}"})
    assert done.text(2, "tls.key") == SECRET
    assert SECRET not in done.stored_text()


def test_a_link_in_the_source_is_not_read_through(tmp_path):
    write(tmp_path, {"outside.txt": SECRET, "root/data/plain.txt": ""})
    (tmp_path / "root/data/link.txt").symlink_to(tmp_path / "outside.txt")
    done = split(tmp_path, TWO_LAYERS + 'resource "aws_zip" "a" { folder = "./data" }\n')
    assert (done.layer(1) / "data/link.txt").is_symlink()
    assert SECRET not in done.stored_text()


def test_a_later_layer_finds_the_file_that_an_earlier_one_writes(tmp_path):
    main = """
variable "name" { default = "prod" }
resource "local_file" "access" {
  filename = "${path.module}/out/${var.name}.conf"
  content  = "x"
}
provider "kubernetes" {
  config_path = local_file.access.filename
}
"""
    done = split(tmp_path, main + CRD)
    assert str((done.layer(2) / "out/prod.conf").readlink()) == "../../01-cluster/out/prod.conf"


def test_a_script_brings_its_folder(tmp_path):
    runs = """
resource "terraform_data" "run" {
  provisioner "local-exec" {
    command = "sh scripts/run.sh --fast"
  }
}
"""
    done = split(tmp_path, {"main.tf": TWO_LAYERS + runs, "scripts/run.sh": "", "scripts/lib": "x"})
    assert done.text(1, "scripts/lib") == "x"
    assert not (done.layer(2) / "scripts").exists()


def test_a_name_made_from_the_folder_stays_the_same(tmp_path):
    names = 'resource "aws_vpc" "a" { names = [basename(path.cwd), abspath(path.module)] }\n'
    done = split(tmp_path, {"main.tf": TWO_LAYERS + names, "README.md": ""})
    assert 'names = [basename(abspath("../../root")), abspath("../../root")]' in done.text(1)
    assert not (done.layer(1) / "README.md").exists()
