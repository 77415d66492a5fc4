"""A CRD loses a version in which the server has stored objects."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.losses import losses_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.losses import cause_label
from tfk8s_doctor.rules.symptom import Symptom

ID = "stored-version-dropped"


def check(inventory: Inventory) -> Iterator[Finding]:
    for update in losses_of(inventory).crd_updates:
        if dropped := update.dropped_stored:
            address, names = update.cause.address, listed(dropped)
            yield Finding(
                rule=ID,
                severity="error",
                phase="apply",
                address=address,
                message=(
                    f"This upgrade of {address} drops {names} from the CRD of {update.after.kind},"
                    " but the server has stored objects in that version."
                ),
                primary=cause_label(inventory, update.cause),
                terraform_says="status.storedVersions[0]: Invalid value",
                advice=(
                    f"Keep {names} in spec.versions, with storage: false, and apply. Write every"
                    " such object again, and take the version out of status.storedVersions. Only"
                    " then drop it."
                ),
                cause=f"{address.node} {names}",
            ).doubted(*update.doubts)


RULE = Rule(
    id=ID,
    summary="A CRD loses a version in which objects are stored",
    check=check,
    needs="state",
    symptoms=(
        Symptom(
            "apply",
            "a CRD loses a version that has been stored",
            "status.storedVersions[...]: Invalid value",
            cure="Keep that version in the CRD until its objects have been migrated, and it has"
            " left status.storedVersions.",
        ),
    ),
)
