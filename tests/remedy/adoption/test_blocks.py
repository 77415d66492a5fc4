import pytest

from tests.remedy.pieces import (
    crd,
    custom,
    fix,
    namespace,
    recorded_namespace,
    requiring,
    snapshot,
    state,
)
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.remedy.adoption import blocks_file
from tfk8s_doctor.system.reader import Reader

OLD_TYPE = "kubernetes_namespace"
RETYPED = state(recorded_namespace("shop", type=OLD_TYPE))
IMPORT = 'import {\n  to = kubernetes_namespace_v1.shop\n  id = "shop"\n}\n'
IMPORT_COMMAND = ["import", "kubernetes_namespace_v1.shop", "shop"]
FORGET_COMMAND = ["state", "rm", "kubernetes_namespace.shop"]
REMOVED = "removed {\n  from = kubernetes_namespace.shop\n"
KEEPING = REMOVED + "\n  lifecycle {\n    destroy = false\n  }\n}\n"


def blocks(document):
    return [block["text"] for block in document["blocks"]]


def commands(document):
    return [command for apply in document["applies"] for command in apply["state_commands"]]


def test_an_import_inside_a_module_with_for_each_keeps_its_key_as_text(tmp_path):
    call = 'module "team" {\n  source = "./team"\n  for_each = toset(["a \\"$${b}\\" %%{c}"])\n}\n'
    files = snapshot("shop") | {"team/main.tf": namespace("shop", extra="count = 1")}
    address = 'module.team["a \\"$${b}\\" %%{c}"].kubernetes_namespace_v1.shop[0]'
    document = fix(tmp_path, call, "--write", files=files)
    assert blocks(document) == [f'import {{\n  to = {address}\n  id = "shop"\n}}\n']
    assert blocks(fix(tmp_path, call, files=files)) == []


def test_an_owner_is_named_in_a_warning_and_on_one_line_of_the_file(tmp_path):
    document = fix(tmp_path, namespace("shop"), files=snapshot("shop", owner="Argo\nCD"))
    assert blocks(document) == [f"# Take care: this object belongs to Argo CD.\n{IMPORT}"]
    assert "adopts an object that belongs to Argo" in document["cautions"][0]


def test_an_object_is_imported_once_however_many_declare_it(tmp_path):
    document = fix(tmp_path, namespace("shop") + namespace("again"), files=snapshot("shop"))
    assert (document["status"], blocks(document)) == (1, [IMPORT])
    assert {edit["address"] for edit in document["edits"]} == {"kubernetes_namespace_v1.again"}


def test_no_import_for_an_instance_that_may_not_be_declared(tmp_path):
    text = 'variable "on" {}\n' + namespace("shop", extra="count = var.on ? 1 : 0")
    unsure = fix(tmp_path, text, files=snapshot("shop"))
    assert (blocks(unsure), unsure["edits"][0]["rule"]) == ([], "object-exists")
    assert len(blocks(fix(tmp_path, text, "--var", "on=true", files=snapshot("shop")))) == 1


def test_a_rename_is_moved(tmp_path):
    document = fix(tmp_path, namespace("new"), files=state(recorded_namespace("old")))
    ends = "from = kubernetes_namespace_v1.old\n  to   = kubernetes_namespace_v1.new"
    assert (document["status"], blocks(document)) == (0, [f"moved {{\n  {ends}\n}}\n"])


def test_a_move_starts_where_the_state_has_it_and_not_where_a_new_count_would_put_it(tmp_path):
    text = namespace("old", extra="count = 0") + namespace("new", extra="count = 1")
    (block,) = blocks(fix(tmp_path, text, files=state(recorded_namespace("old"))))
    assert "from = kubernetes_namespace_v1.old\n" in block


@pytest.mark.parametrize(
    ("engine", "constraint", "expected_blocks", "expected_commands"),
    [
        ("terraform", ">= 1.0", [IMPORT, KEEPING], []),
        ("terraform", "~> 1.6.0", [IMPORT], [FORGET_COMMAND]),
        ("terraform", ">= 1.0, < 1.5", [], [IMPORT_COMMAND, FORGET_COMMAND]),
        ("tofu", ">= 1.7", [IMPORT, KEEPING], []),
        ("tofu", "< 1.7", [IMPORT], [FORGET_COMMAND]),
    ],
)
def test_a_change_of_type_destroys_nothing(
    tmp_path, engine, constraint, expected_blocks, expected_commands
):
    text = namespace("shop") + requiring(constraint)
    document = fix(tmp_path, text, "--engine", engine, files=RETYPED)
    assert (blocks(document), commands(document)) == (expected_blocks, expected_commands)
    assert document["status"] == 0


def test_an_import_command_comes_before_the_first_stage_and_before_forgetting(tmp_path):
    text = namespace("shop") + requiring("< 1.5") + crd("Widget") + custom("Widget")
    first, last = fix(tmp_path, text, files=RETYPED)["applies"]
    assert (first["state_commands"], last["state_commands"]) == (
        [IMPORT_COMMAND, FORGET_COMMAND],
        [],
    )


def test_an_opentofu_before_1_10_gets_no_lifecycle(tmp_path):
    text = namespace("shop") + requiring("~> 1.9.0")
    assert blocks(fix(tmp_path, text, "--engine", "tofu", files=RETYPED))[1].endswith(
        REMOVED + "}\n"
    )


def test_a_version_that_is_only_allowed_gets_a_warning(tmp_path):
    def cautions(constraint):
        return fix(tmp_path, namespace("shop") + requiring(constraint), files=RETYPED)["cautions"]

    assert "Terraform 1.7 or later" in cautions(">= 1.3")[0]
    assert cautions(">= 1.7") == []


def test_before_moved_blocks_a_command_moves_it(tmp_path):
    files = state(recorded_namespace("old"))
    assert commands(fix(tmp_path, namespace("new") + requiring("~> 1.0.0"), files=files)) == [
        ["state", "mv", "kubernetes_namespace_v1.old", "kubernetes_namespace_v1.new"]
    ]


def test_a_removed_block_must_not_forget_an_instance_that_was_meant_to_go(tmp_path):
    files = state(
        *(recorded_namespace("all", name, OLD_TYPE, key=name) for name in ("shop", "gone"))
    )
    document = fix(tmp_path, namespace("shop"), files=files)
    assert blocks(document) == [IMPORT]
    assert commands(document) == [["state", "rm", 'kubernetes_namespace.all["shop"]']]


def test_an_import_block_that_is_there_is_not_written_again(tmp_path):
    assert blocks(fix(tmp_path, namespace("shop") + IMPORT, files=RETYPED)) == [KEEPING]


def test_a_name_is_not_free_if_a_link_or_a_tofu_file_has_it(tmp_path):
    (tmp_path / "tfk8s-doctor.tf").symlink_to("nowhere")
    (tmp_path / "tfk8s-doctor-2.tofu").touch()
    assert blocks_file.free_name(tmp_path, Reader()) == "tfk8s-doctor-3.tf"


def test_blocks_that_do_not_parse_are_not_written(tmp_path):
    with pytest.raises(InputError, match="does not parse, at line 1"):
        blocks_file.create(tmp_path / "a.tf", "import {")
    assert list(tmp_path.iterdir()) == []
