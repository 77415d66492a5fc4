"""A ServiceAccount's `default_secret_name` is read, and Kubernetes no longer makes that Secret."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.clusters.versions import clusters_older_than
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.lang.values import String
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.versions import parse_version
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.uses import AttributeRead, reader_of, reads_of_instance
from tfk8s_doctor.rules.symptom import Symptom

ID = "default-secret-name-empty"
_ATTRIBUTE = "default_secret_name"
_TYPES = ("kubernetes_service_account", "kubernetes_service_account_v1")
_TOKEN = """resource "kubernetes_secret_v1" "token" {
  metadata {
    name        = "token"
    annotations = { "kubernetes.io/service-account.name" = ACCOUNT }
  }
  type = "kubernetes.io/service-account-token"
}"""


def check(inventory: Inventory) -> Iterator[Finding]:
    plan = inventory.plan
    for kind in ("resource", "data"):
        for account in plan.instances(_TYPES.__contains__, kind):
            read = [use for use in reads_of_instance(account) if use.path == (_ATTRIBUTE,)]
            if read and not _may_have_one(inventory, account):
                yield from (_finding(inventory, account, use) for use in read if not use.is_tried)


def _may_have_one(inventory: Inventory, account: Instance) -> bool:
    entry = inventory.plan.prior.entries.get(account.address)
    if entry and isinstance(name := entry.attribute(_ATTRIBUTE), String) and name.text:
        return True
    provider = inventory.providers.of(account)
    version = parse_version((provider and provider.view.version) or "1.24")
    return version is None or version < (1, 24, 0)


def _finding(inventory: Inventory, account: Instance, use: AttributeRead) -> Finding:
    reader = account.scope.node.module.resources.get(use.reader)
    metadata = reader.body.blocks_of("metadata") if reader else []
    name = metadata[0].body.expression("name") if metadata else None
    is_name = name is not None and name.span == use.spans[-1]
    fails = is_name and use.reader.startswith("data.kubernetes_secret")
    finding = Finding(
        rule=ID,
        severity="error" if fails else "warning",
        phase="apply",
        address=reader_of(account, use),
        message=f"The {_ATTRIBUTE} of {account.node} is empty: since 1.24, Kubernetes makes no"
        " Secret for a ServiceAccount.",
        primary=Label(use.spans[-1], "is empty"),
        terraform_says="metadata.0.name a lowercase RFC 1123 subdomain must" if fails else "",
        advice="Declare the token's Secret, and read that:",
        replacement=_TOKEN.replace("ACCOUNT", f"{account.address.steps[-1]}.metadata[0].name"),
        cause=account.node,
        first_apply_only=account.is_new,
    )
    older = clusters_older_than(inventory.plan, "1.24")
    doubts = [f"{cluster.address} may run an older release" for cluster in older]
    doubts += [] if account.is_new else ["an account from before 1.24 still has its Secret"]
    return finding.doubted(*account.conditions, *doubts)


RULE = Rule(
    id=ID,
    summary="default_secret_name is empty since Kubernetes 1.24",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "`default_secret_name` is empty",
            "metadata.0.name a lowercase RFC 1123 subdomain",
            if_so="Declare the token's Secret yourself, and read that.",
        ),
    ),
)
