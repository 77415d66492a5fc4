"""Scratch git repositories, and a CRD with its custom resource to commit to them."""

import os
import subprocess
from pathlib import Path

from tests.support import write

BACKEND = 'terraform {\n  backend "s3" {}\n}\n'
CRD_YAML = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.shop.example.com
spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer}
"""
CRD = """\
resource "kubernetes_manifest" "crd" {
  manifest = yamldecode(file("${path.module}/crd.yaml"))
}
"""
WIDGET = """\
resource "kubernetes_manifest" "widget" {
  manifest = {
    apiVersion = "shop.example.com/v1"
    kind       = "Widget"
    metadata   = { name = "blue", namespace = "default" }
    spec       = { size = 3 }
  }
}
"""
KIND_LINE = 4  # of WIDGET
PAIR = {"crd.yaml": CRD_YAML, "crd.tf": CRD, "widget.tf": WIDGET}
SAME_PLAN = ("error", "crd-created-in-same-plan", "kubernetes_manifest.widget")


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def git_environment():
    """This process's environment, without the user's git settings or a CI system's variables."""
    ambient = ("GIT_", "GITHUB_", "PRE_COMMIT", "CI_", "TF_", "KUBE")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(ambient)}
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.com"}
    return environment | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class Repository:
    def __init__(self, path, *init_options):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        if not (self.path / ".git").exists():
            self.git("init", "--initial-branch=main", *init_options)

    @property
    def url(self):
        return self.path.as_uri()

    def attempt(self, *words, env=None):
        return subprocess.run(
            ["git", "-c", "protocol.file.allow=always", *map(str, words)],
            cwd=self.path,
            env=git_environment() | (env or {}),
            capture_output=True,
            text=True,
        )

    def git(self, *words):
        done = self.attempt(*words)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def write(self, files):
        write(self.path, files)

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--no-verify", "--message=change")
        return self.git("rev-parse", "HEAD")

    def clone(self, path, *options):
        self.git("clone", *options, self.url, path)
        return Repository(path)
