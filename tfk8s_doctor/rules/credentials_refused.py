"""The cluster does not accept the credentials that a provider is given."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.clusters.provider import CREDENTIALS, KUBECONFIG_SETTINGS, Provider
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.symptom import Symptom

ID = "credentials-refused"
_ADVICE = (
    "Log in again, or renew the token. Where a token lasts only minutes, as a cloud's does, give"
    " the provider an exec block, which gets a new one when it is needed."
)


def check(inventory: Inventory) -> Iterator[Finding]:
    users: list[tuple[Provider, Instance]] = [
        (obj.provider, obj.resource) for obj in inventory.declared
    ]
    users += [(target.provider, target.instance) for target in inventory.targets]
    for provider, user in users:
        admission = provider.view.admission
        if not admission.refuses_login or admission.other_login:
            continue
        names = (*sorted(CREDENTIALS), *KUBECONFIG_SETTINGS)
        setting = next(filter(provider.connection.__contains__, names), "host")
        is_read = user.pending is False if user.block.type == "data" else not user.is_new
        yield Finding(
            rule=ID,
            severity="error",
            phase="plan" if is_read or user.type == "kubernetes_manifest" else "apply",
            address=user.address,
            message=f"The cluster refuses the credentials of the provider {provider.label}: they"
            " are wrong, or have expired.",
            primary=Label(provider.span_of(setting) or user.block.header, "gets 401 Unauthorized"),
            terraform_says="Unauthorized",
            advice=_ADVICE,
            cause=provider.label,
        ).doubted(*user.conditions)


def _is_the_clusters(text: str) -> bool:
    """A registry or a chart repository gives the status code too."""
    return text.rpartition(": ")[2] == "unauthorized" and " 401" not in text


RULE = Rule(
    id=ID,
    summary="The cluster refuses a provider's credentials",
    check=check,
    needs="cluster",
    symptoms=(
        Symptom(
            "apply",
            "the cluster refuses the provider's credentials, which are wrong or have expired",
            "the server has asked for the client to provide credentials",
            "You must be logged in to the server",
            "Invalid credentials ... not accepted by the API server",
            overrules=True,
            cure=_ADVICE,
        ),
        Symptom(
            "apply",
            "the cluster refuses the provider's credentials, which are wrong or have expired",
            "Unauthorized",
            only_if=_is_the_clusters,
            cure=_ADVICE,
        ),
    ),
)
