"""On random roots, every sequence can be planned stage by stage, and none is shorter."""

import json
import os
from collections import Counter

import pytest

from tests.remedy.random_roots import Root
from tests.support import run, write

ROOTS = int(os.environ.get("TFK8S_RANDOM_ROOTS", 120))
TOFU = {"versions.tf": 'terraform {\n  required_version = ">= 1.9"\n}\n'}


def stopped_by_kubernetes(root):
    """Where only another provider's count is unknown, there is nothing for us to say."""
    return any(root.earlier(i) for i in root.instances if i.block.kind != "counted")


def taken_in(root, arguments):
    options = [argument.split("=", 1) for argument in arguments]
    addresses = [address for _, address in options]
    if options and options[0][0] == "-target":
        return root.targeted(addresses)
    return root.not_excluded(addresses)


def follow(root, applies):
    applied = set()
    for arguments in applies:
        taken = taken_in(root, arguments)
        for instance in taken:
            assert root.earlier(instance) <= applied, f"{instance.address} cannot be planned"
            needed = {i for block in root.needs(instance.block) for i in block.instances}
            assert needed <= applied | taken, f"{instance.address} overtakes what it depends on"
        if root.cluster and not applied and len(applies) > 1 and root.cluster.instances[0] in taken:
            assert beside_cluster(root) <= taken
        applied |= taken
    assert applied == set(root.instances)


def beside_cluster(root):
    """The scripts that wait for the cluster."""
    return {
        instance
        for instance in root.instances
        if root.cluster in instance.block.waits_for
        if all(block.kind == "plain" for block in (instance.block, *root.needs(instance.block)))
    }


@pytest.mark.parametrize("engine", ["terraform", "tofu"])
def test_every_sequence_can_be_planned_and_is_as_short_as_any(tmp_path, engine):
    met = Counter()
    for seed in range(engine == "tofu", ROOTS, 2):
        root = Root(seed)
        if not stopped_by_kubernetes(root):
            continue
        folder = write(tmp_path / str(seed), root.files() | TOFU)
        result = run(folder, "fix", "--format", "json", "--engine", engine, "--no-cache")
        fix, fewest = json.loads(result.stdout), root.fewest_applies()
        applies = [apply["arguments"] for apply in fix["applies"]]
        try:
            assert (result.exit_code, bool(fix["loops"])) == ((0, False) if fewest else (1, True))
            assert len(applies) == (fewest or 0)
            if fewest:
                follow(root, applies)
        except AssertionError as error:
            error.add_note(f"seed {seed}: {applies}")
            raise
        met[fewest] += 1
        met.update({argument.split("=")[0] for arguments in applies for argument in arguments})
    assert all(met[key] for key in (None, 2, 3, 4, "-target")), met
    assert bool(met["-exclude"]) == (engine == "tofu")
