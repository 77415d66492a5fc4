"""A stand-in cluster that answers access reviews and dry runs."""

import json

from tests.builders import Cluster
from tfk8s_doctor.kube.views.admission import Admission, Denied


class Answering(Cluster):
    def __init__(self, *objects, denies=(), rejects=None, **admission):
        super().__init__(set(objects))
        self.admission = Admission(**{"sends": True, **admission})
        self.denies, self.rejects = denies, rejects or {}

    def prefetch(self, questions):
        for access in questions.admission.access:
            denied = Denied(f"{access.verb} it") if access.verb in self.denies else None
            self.admission.access[access] = denied
        for trial in questions.admission.trials:
            self.admission.trials[trial] = self.rejects.get(trial.ref.name)

    @property
    def sent(self):
        return {t.ref.name: (t.method, json.loads(t.body)) for t in self.admission.trials}
