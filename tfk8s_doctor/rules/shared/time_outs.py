"""The words with which the providers give up waiting."""

from tfk8s_doctor.analysis.waits.waiting import HOOK_TIMED_OUT, ROLLOUT, TIMED_OUT

NO_PODS = f"{ROLLOUT} ... out of ... new replicas have been updated"
NOT_READY = (
    ROLLOUT,
    "is not finished rolling out",
    "job: ... is not in complete state",
    "timed out waiting on rollout to complete",
    "failed pre-... timed out waiting for the condition",
    "failed post-... timed out waiting for the condition",
    "upgrade hooks failed ... timed out waiting for the condition",
)
UNMET_WAIT = ("timed out waiting on conditions", "timed out waiting on field matchers")
NO_ADDRESS = "Load Balancer is not ready yet"
# Much else prints these too.
DEADLINE = (TIMED_OUT, HOOK_TIMED_OUT)
WEBHOOK_FAILED = "failed calling webhook"
NOT_DELETED = "Timed out when waiting for resource ... to be deleted"


def is_of_waiting(error: str) -> bool:
    """A request that gets no answer has a deadline too."""
    return not any(words in error for words in ('"http', "dial tcp", "unreachable", WEBHOOK_FAILED))
