"""Divides one root into layers."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from tfk8s_doctor.config.terragrunt import has_terragrunt
from tfk8s_doctor.engine.masking.redaction import Redactor
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.engine.split.result import SplitResult
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.remedy.invocation import Invocation
from tfk8s_doctor.remedy.split.output import check_destination
from tfk8s_doctor.remedy.split.splitter import Splitter
from tfk8s_doctor.remedy.split.summary import Obstacle, Split


def split_root(run: Run, path: str, out: str | None) -> SplitResult:
    """Without `out`, the layers are only suggested."""
    folder = run.only_root(path)
    if has_terragrunt(folder.directory, run.reader):
        raise InputError(f"{path} is a Terragrunt unit, which split cannot divide")
    check = run.examine(folder)
    root, clusters, remaining = check.plan.root, check.clusters, _remaining(check)
    # A suggestion is written in memory too, so that it meets the same obstacles.
    beside = root.directory.resolve() / "layers"
    destination = beside if out is None else check_destination(out, root)
    variables = run.options_for(folder).variables
    asked = bool(clusters.asked)
    splitter = Splitter(check.inventory, check.check, variables, clusters.assumed, asked)
    split, output = splitter.split(destination)
    if output and out is not None:
        output.write()
    redactor = Redactor(splitter.secrets, root.reader)
    return SplitResult(
        check.name,
        _redacted(split, redactor),
        out.rstrip("/") if output and out else None,
        redactor.diagnostics(remaining, check.name),
        redactor.invocation(_from_layers(check, destination)),
        tuple(map(redactor.prose, (*check.staging.sequence.doubts, *split.doubts))),
    )


def _from_layers(check: RootCheck, destination: Path) -> Invocation:
    """A variable file inside the root has a link in each layer. Any other is where it was."""
    root, layer = check.plan.root.directory.resolve(), destination / "layer"
    arguments = (
        f"-var-file={os.path.relpath(root / argument.removeprefix('-var-file='), layer)}"
        if argument.startswith("-var-file=..")
        else argument
        for argument in check.invocation.arguments
    )
    return replace(check.invocation, arguments=tuple(arguments))


def _remaining(check: RootCheck) -> list[Finding]:
    """The errors that no order of applies solves, and so no layers either."""
    left = [finding for finding in check.staging.remaining if not finding.apply_first]
    left += [finding for finding in check.findings if finding.adoption]
    return [finding for finding in check.policy.as_reported(left) if finding.severity == "error"]


def _redacted(split: Split, redactor: Redactor) -> Split:
    layers = (
        replace(
            layer,
            holds=tuple(map(redactor.address, layer.holds)),
            reasons=tuple(map(redactor.prose, layer.reasons)),
        )
        for layer in split.layers
    )
    notes = tuple(map(redactor.prose, split.notes))
    obstacles = (
        Obstacle(redactor.prose(item.message), item.where and redactor.label(item.where))
        for item in split.obstacles
    )
    return replace(split, layers=tuple(layers), notes=notes, obstacles=tuple(obstacles))
