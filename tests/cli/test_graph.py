import re

from tests.remedy.pieces import CLUSTER, crd, crd_manifest, custom, custom_manifest, namespace
from tests.support import PROVIDER, run, write
from tfk8s_doctor.model.address import quote

STAGED = (
    CLUSTER
    + crd("Widget")
    + custom("Widget")
    + namespace("off", extra="count = 0")
    + 'resource "terraform_data" "dns" { input = local.endpoint }\n'
    + "locals { endpoint = terraform_data.cluster.id }\n"
)
KEY = '"] --> x; <b>&amp;`c` \\N [red]\x1b %%{init}'


def graph(folder, text, *options):
    result = run(write(folder, {"main.tf": text}), "graph", *options)
    assert result.exit_code == 0, result.output
    return result.stdout


def keyed(key):
    both = f"{quote(key)} = {crd_manifest('Widget')}, one = {custom_manifest('Widget')}"
    body = f"for_each = {{ {both} }}\n  manifest = each.value"
    return f'{PROVIDER}resource "kubernetes_manifest" "all" {{\n  {body}\n}}\n'


def test_the_tree_groups_by_stage_and_marks_what_blocks(tmp_path):
    assert re.sub(", so that.*", "", graph(tmp_path, STAGED)) == (
        "Apply 1\n"
        "└── terraform_data.cluster\n\n"
        "Apply 2\n"
        "├── kubernetes_manifest.widget_crd\n"
        "│   └── blocked by provider.kubernetes (provider-unknown-at-plan)\n"
        "└── provider.kubernetes\n"
        "    └── blocked by terraform_data.cluster (provider-unknown-at-plan)\n\n"
        "Apply 3: all the rest\n"
        "└── kubernetes_manifest.widget\n"
        "    ├── blocked by kubernetes_manifest.widget_crd (crd-created-in-same-plan)\n"
        "    └── needs provider.kubernetes\n\n"
        "4 shown; --all adds 2 that are unrelated to Kubernetes.\n"
    )


def test_all_shows_every_resource_with_edges_through_locals(tmp_path):
    tree = graph(tmp_path, STAGED, "--all")
    assert "── terraform_data.dns\n    └── needs terraform_data.cluster\n" in tree
    assert "kubernetes_namespace_v1.off" in tree


def test_mermaid_and_dot_draw_the_same_graph(tmp_path):
    mermaid, dot = (graph(tmp_path, STAGED, "--format", name) for name in ("mermaid", "dot"))
    assert mermaid.count("subgraph") == dot.count("subgraph") == 3
    blocking = re.findall(r'(n\d) ==>\|"([\w-]+)"\| (n\d)', mermaid)
    assert len(blocking) == 3
    for start, rule, end in blocking:
        assert f'{start} -> {end} [label="{rule}"' in dot


def test_a_block_whose_instances_go_in_two_stages_is_drawn_in_both(tmp_path):
    tree = graph(tmp_path, keyed("crd"))
    assert re.search(r'Apply 1.*\n├── \S+\["crd"\]\n(.*\n)+Apply 2.*\n└── \S+\["one"\]', tree)
    assert 'blocked by kubernetes_manifest.all["crd"]' in tree


def test_a_loop_is_drawn_whole(tmp_path):
    text = crd("Widget", "depends_on = [kubernetes_manifest.widget]") + custom("Widget")
    tree = graph(tmp_path, PROVIDER + text)
    assert tree.startswith("No order of applies exists\n")
    assert "needs kubernetes_manifest.widget\n" in tree
    assert "blocked by kubernetes_manifest.widget_crd" in tree


def test_waiting_for_a_module_is_one_arrow(tmp_path):
    write(tmp_path, {"base/main.tf": namespace("a") + namespace("b")})
    waiters = "".join(namespace(name, extra="depends_on = [module.base]") for name in "cd")
    text = PROVIDER + 'module "base" { source = "./base" }\n' + waiters
    tree = graph(tmp_path, text)
    assert tree.count("needs all of module.base\n") == 2
    assert tree.count("needs module.base.") == 2
    assert "── all of module.base\n│   ├── needs module.base.kubernetes_namespace_v1.a\n" in tree
    assert '("all of module.base"):::module' in graph(tmp_path, text, "--format", "mermaid")


def test_a_key_stays_text_in_every_format(tmp_path):
    address = f"kubernetes_manifest.all[{quote(KEY)}]"
    assert address in graph(tmp_path, keyed(KEY))
    mermaid = graph(tmp_path, keyed(KEY), "--format", "mermaid")
    label = re.search(r'n0\("([\w .,#;-]*)"\):::', mermaid)[1]
    assert re.sub(r"#(\d+);", lambda found: chr(int(found[1])), label) == address
    dot = graph(tmp_path, keyed(KEY), "--format", "dot")
    label = re.search(r'n0 \[label="((?:[^"\\]|\\["\\])*)", fillcolor', dot)[1]
    assert re.sub(r"\\(.)", r"\1", label).replace("&amp;", "&") == address


def test_a_root_without_kubernetes(tmp_path):
    assert graph(tmp_path, 'resource "terraform_data" "a" {}').startswith("Nothing to show; --all")
