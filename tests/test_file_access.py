"""The checked tree is read only through `Reader`. A direct call would not see an overlay."""

import ast
import re
from pathlib import Path

import pytest

import tfk8s_doctor

PACKAGE = Path(tfk8s_doctor.__file__).parent
ACCESS = set(
    "exists lexists is_file isfile is_dir isdir is_symlink islink readlink stat lstat access "
    "getsize samefile iterdir listdir scandir glob iglob rglob open read_text read_bytes "
    "copyfile copytree walk".split()
)
THROUGH_READER = {"reader", "_reader", "files", "_files", "_unit", "self", "super()"}
# By a file's name or by a function's.
NOT_THE_CHECKED_TREE = {
    "the reader and its boundary": "system/reader.py system/boundary.py system/memory.py "
    "system/trace.py",
    "our copy of a revision": "config/linked_copy.py",
    "git's own files": "_index_of_commit report/check/places.py",
    "files that only the command line names": "_mistaken_path config/logs.py views/snapshot.py",
    "our output": "system/atomic.py _flush _add_job_summary _fill check_destination",
    "the cache and archives": "system/cache.py download.py fetch.py private_copy.py _unpack "
    "fetching/fetcher.py fetching/package_files.py check_out",
    "credentials": "kube/live/kubeconfig.py views/connection.py",
    "shipped data": "hcl/lalr.py rules/pages/__init__.py catalog/tables.py catalog/foundations.py "
    "providers/schemas.py replacements.py typed_bodies.py builtin/definitions.py immutable.py "
    "schemas/table.py providers/arguments.py catalog/references.py wait_blocks.py",
}
EXEMPT = " ".join(NOT_THE_CHECKED_TREE.values()).split()


def direct_calls(node, is_called=False):
    if isinstance(node, ast.FunctionDef) and node.name in EXEMPT:
        return
    if isinstance(node, ast.Attribute) and node.attr in ACCESS:
        owner = ast.unparse(node.value)
        # Other things have methods and fields with these names too.
        is_ambiguous = node.attr in ("walk", "access") or not is_called
        is_ours = is_ambiguous or owner.rpartition(".")[2] in THROUGH_READER
        if owner in ("os", "os.path", "Path") or not is_ours:
            yield node
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "open":
        yield node
    for child in ast.iter_child_nodes(node):
        yield from direct_calls(child, child is getattr(node, "func", None))


def test_only_the_reader_touches_the_checked_tree():
    found = [
        f"{path.relative_to(PACKAGE)}:{node.lineno}: {ast.unparse(node)}"
        for path in PACKAGE.rglob("*.py")
        if not any(map(path.match, EXEMPT))
        for node in direct_calls(ast.parse(path.read_bytes()))
    ]
    assert found == []


@pytest.mark.parametrize(
    "code", ["(a / b).exists()", "filter(os.path.isdir, a)", "os.walk(a)", "open(a)"]
)
def test_a_direct_call_is_noticed(code):
    assert list(direct_calls(ast.parse(code)))


def test_the_check_of_a_root_runs_no_program_that_its_trace_knows_nothing_of():
    """The cache would go on giving an answer that the program no longer gives."""
    runs = re.compile(r"subprocess|config\.git |system\.programs ")
    parts = ("lang", "kube", "plan", "inventory", "analysis", "rules")
    paths = (path for part in parts for path in (PACKAGE / part).rglob("*.py"))
    found = {path.name for path in paths if runs.search(path.read_text())}
    assert found == {"helm.py", "provider_faults.py", "plugins.py"}  # the last is for --live
