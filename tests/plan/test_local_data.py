import pytest

from tests.builders import inventory_of

DOCUMENT = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {}\n  namespace: shop\n"
FILES = {
    "yaml/plain.yaml": DOCUMENT.format("one") + "---\n# nothing\n---\n" + DOCUMENT.format("two"),
    "yaml/named.tpl": DOCUMENT.format("${name}"),
    "single/a.yaml": DOCUMENT.format("one"),
}


@pytest.mark.parametrize(
    ("source", "arguments", "keyed", "expected"),
    [
        (
            "kubectl_file_documents",
            'content = file("yaml/plain.yaml")',
            "@.manifests",
            {f"/api/v1/namespaces/shop/configmaps/{name}": name for name in ("one", "two")},
        ),
        (
            "kubectl_path_documents",
            'pattern = "${path.module}/yaml/*.tpl"\nvars = { name = "three" }',
            "{ for i, d in @.documents : i => d }",
            {"0": "three"},
        ),
        (
            "kubectl_filename_list",
            'pattern = "./single/*.yaml"',
            "{ for f in @.matches : f => file(f) }",
            {"single/a.yaml": "one"},
        ),
        ("local_file", 'filename = "single/a.yaml"', "{ k = @.content }", {"k": "one"}),
        (
            "template_file",
            'template = file("yaml/named.tpl")\nvars = { name = "four" }',
            "{ k = @.rendered }",
            {"k": "four"},
        ),
    ],
)
def test_a_data_source_that_reads_local_input(tmp_path, source, arguments, keyed, expected):
    text = f"""
        data "{source}" "d" {{
          {arguments}
        }}
        resource "kubectl_manifest" "m" {{
          for_each  = {keyed.replace("@", f"data.{source}.d")}
          yaml_body = each.value
        }}
    """
    objects = inventory_of(tmp_path, text, files=FILES).declared
    assert {obj.address.key: obj.config.name.text for obj in objects} == expected
