"""Variable files, charts and other files, and the paths that lead to them."""

from tests.engine.samples import repository
from tests.remedy.split.splitting import (
    CRD,
    CRD_YAML,
    PROVIDER,
    TWO_LAYERS,
    invoke,
    split,
    widget,
    write,
)
from tests.repositories import Repository
from tests.support import report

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


def test_variable_files_are_linked_and_never_copied(tmp_path):
    values = f'early = "a"\nowner = "b"\npin   = "{SECRET}"\n'
    files = {"main.tf": MAIN, "terraform.tfvars": values, "late.auto.tfvars": 'owner = "c"'}
    done = split(tmp_path, files)
    assert str((done.layer(2) / "terraform.tfvars").readlink()) == "../../root/terraform.tfvars"
    assert 'variable "early"' in done.text(2)
    assert SECRET not in done.stored_text()
    assert "No value is copied" in done.notes


def test_every_environment_keeps_its_file_and_none_is_baked_in(tmp_path):
    main = PROVIDER + CRD + 'variable "note" {}\n' + widget("file(var.note)")
    files = {"main.tf": main, "a.txt": "of dev", "b.txt": "of prod"}
    files |= {"envs/dev.tfvars": 'note = "a.txt"', "envs/prod.tfvars": 'note = "b.txt"'}
    done = split(tmp_path, files, "--var-file", "envs/dev.tfvars")
    assert not list(done.out.glob("*/*.tfvars"))
    assert report(done.layer(1), "--var-file", "envs/prod.tfvars")["findings"] == []
    assert 'variable "note"' in done.text(1)
    assert (done.text(2, "envs/prod.tfvars"), done.text(2, "b.txt")) == (
        'note = "b.txt"',
        "of prod",
    )


def test_the_commands_pass_the_options_on_except_for_secrets(tmp_path):
    write(tmp_path, {"prod.tfvars.json": '{"early": "file"}', "root/main.tf": MAIN})
    options = ["--var-file", tmp_path / "prod.tfvars.json", "--var", "owner=a b"]
    shown = invoke(tmp_path / "root", "--out", tmp_path / "out", *options, "--var", f"pin={SECRET}")
    words = shown.stdout.replace("\\\n", " ").split()
    assert " ".join(words).count("apply -var-file=../../prod.tfvars.json '-var=owner=a b'") == 2
    assert "TF_VAR_pin" in words and SECRET not in shown.stdout
    assert not list(tmp_path.glob("out/*/*.tfvars*"))


def test_a_variables_path_out_of_the_root_is_corrected_where_it_is_used(tmp_path):
    (repository(tmp_path) / "seed.txt").write_text("seeded")
    main = (
        PROVIDER + CRD + 'variable "seed" { default = "../seed.txt" }\n' + widget("file(var.seed)")
    )
    done = split(tmp_path, {"main.tf": main, "prod.tfvars": 'seed = "../seed.txt"'})
    assert "file(local.seed_from_layer)" in done.text(2)
    for options in ((), ("--var-file", "prod.tfvars")):
        assert report(done.layer(2), *options)["findings"] == []
    (tmp_path / "seed.txt").unlink()
    assert report(done.layer(2))["findings"][0]["rule"] == "invalid-configuration"


def test_no_mode_is_widened_and_files_of_values_are_private(tmp_path):
    files = {"run.sh": "", "values.yaml": "a: b", "closed/a.js": "", "more.tf": "locals { a = 1 }"}
    write(tmp_path / "root", files)
    for name, mode in {"run.sh": 0o750, "closed": 0o700, "more.tf": 0o600}.items():
        (tmp_path / "root" / name).chmod(mode)
    uses = 'resource "aws_a" "a" { a = [file("run.sh"), file("values.yaml"), file("closed/a.js")] }'
    done = split(tmp_path, TWO_LAYERS + uses)
    modes = {name: (done.layer(1) / name).stat().st_mode & 0o177 for name in files}
    assert modes == {"run.sh": 0o150, "values.yaml": 0, "closed/a.js": 0, "more.tf": 0}


def test_what_git_ignores_is_linked(tmp_path):
    Repository(tmp_path).write({".gitignore": "/root/local.txt\n"})
    done = split(
        tmp_path, {"main.tf": PROVIDER + CRD + widget('file("local.txt")'), "local.txt": SECRET}
    )
    assert done.text(2, "local.txt") == SECRET and SECRET not in done.stored_text()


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
        ["charts/op/Chart.yaml", "charts/op/crds/crd.yaml", "layer_mark.tf", "main.tf"],
        ["layer_mark.tf", "main.tf", "texts/dev.txt"],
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
