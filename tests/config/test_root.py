"""One loader serves all the environments of a root, and none may see another's values."""

from tests.support import write
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.inputs import VariableOption
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.root import load_root


def in_stages(folder, source):
    main = f'variable "stage" {{}}\nmodule "app" {{\n  source = "{source}"\n}}\n'
    write(folder, {"main.tf": main, "dev/main.tf": "", "prod/main.tf": "", "note.txt": "a"})
    loader = Loader()
    for stage in ("dev", "prod"):
        variables = [VariableOption("var", f"stage={stage}")]
        root = Folder(folder, "tofu", True, folder)
        yield load_root(root, loader, variables=variables, environment={})


def test_environments_share_the_modules_but_not_the_inputs_or_what_was_read(tmp_path):
    roots = in_stages(tmp_path, "./dev")
    assert (dev := next(roots)).files.exists("note.txt")
    prod = next(roots)
    assert dev.tree is prod.tree
    assert [root.inputs["stage"].text for root in (dev, prod)] == ["dev", "prod"]
    assert dev.files.touched
    assert not prod.files.touched


def test_a_source_that_an_input_chooses_is_found_for_each(tmp_path):
    roots = in_stages(tmp_path, "./${var.stage}")
    assert [root.tree.children["app"].module.directory.name for root in roots] == ["dev", "prod"]


def test_a_module_that_a_saved_plan_may_fill_in_is_not_shared(tmp_path):
    dev, prod = in_stages(tmp_path, "example/app/aws")
    assert dev.tree.children["app"] is not prod.tree.children["app"]
