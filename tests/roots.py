"""Several roots, for the tests of what one does to another."""

from tests.repositories import Repository
from tests.support import report, write


def provider(settings='config_context = "prod"'):
    return f'provider "kubernetes" {{\nconfig_path = "~/.kube/config"\n{settings}\n}}\n'


def remote_state(root="platform", rest=""):
    config = f'config = {{ path = "../{root}/terraform.tfstate" }}'
    return f'data "terraform_remote_state" "{root}" {{\nbackend = "local"\n{config}\n{rest}\n}}\n'


def output_of(name, root="platform"):
    return f"data.terraform_remote_state.{root}.outputs.{name}"


def output(name, value):
    return f'output "{name}" {{\nvalue = {value}\n}}\n'


def files_of(roots):
    """A root that configures no provider of its own gets the context "prod"."""
    return {
        f"{name}/main.tf": text if 'provider "' in text else provider() + text
        for name, text in roots.items()
    }


def verdicts(document):
    assert not document["failures"], document["failures"]
    return [(f["severity"], f["rule"], f["root"], f["address"]) for f in document["findings"]]


def checked(folder, *options, files=None, **roots):
    return report(write(folder, files_of(roots) | (files or {})), *options)


def changed(folder, before, after):
    """The repository, with the change not yet committed."""
    repository = Repository(folder)
    repository.commit(files_of(before))
    repository.write(files_of(after))
    return repository


def checked_change(folder, before, after):
    return report(changed(folder, before, after).path, "--since", "HEAD")
