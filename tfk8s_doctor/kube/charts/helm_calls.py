"""Calls to Helm, each made once in a run."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping

from tfk8s_doctor.kube.charts import helm
from tfk8s_doctor.kube.charts.private_copy import archive
from tfk8s_doctor.lang.codecs.yaml_writer import encode
from tfk8s_doctor.lang.values import String, from_python
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.system.reader import Reader
from tfk8s_doctor.system.workers import once

MOST_SECONDS = 600  # for all calls of a run


class Helm(NamedTuple):
    program: str
    environment: Mapping[str, str]
    reader: Reader  # it holds the answers for the whole run

    def template(self, call: helm.TemplateCall) -> helm.Answer:
        def ask() -> helm.Answer | helm.HelmUnusableError:
            if self.reader.in_helm.seconds >= MOST_SECONDS:
                return helm.HelmUnusableError(
                    f"this run has used its {MOST_SECONDS} s for Helm; check fewer roots at a time"
                )
            try:
                with self.reader.in_helm.running():
                    return helm.template(self.program, call, self.environment)
            except helm.HelmUnusableError as error:
                return error

        digest = hashlib.sha256(call.archive + ascii((call.values, call.options)).encode()).digest()
        self.reader.looks_at(self.program)
        answer = self.reader.decoded(("helm", digest), lambda: once(digest, ask))
        if isinstance(answer, helm.HelmUnusableError):
            self.reader.spoil_trace()
            raise answer
        return answer

    def accepts(self, constraint: str, version: str) -> bool | None:
        """Whether a chart with this `kubeVersion` installs on that version of Kubernetes."""
        fields = {"apiVersion": "v2", "name": "a", "version": "1.0.0", "kubeVersion": constraint}
        text = encode(from_python(fields))
        assert isinstance(text, String)
        chart = archive(iter([("Chart.yaml", text.text.encode(errors="replace"))]))
        try:
            call = helm.TemplateCall(chart, "", (f"--kube-version={version}", "a"))
            error = self.template(call)[1]
        except helm.HelmUnusableError:
            return None
        return True if error is None else False if "requires kubeVersion" in error else None
