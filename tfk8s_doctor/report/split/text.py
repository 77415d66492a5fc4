"""`split` for people: the layers, why each exists, what crosses, and what to run."""

from __future__ import annotations

import shlex

from tfk8s_doctor.engine.result import by_cause
from tfk8s_doctor.engine.split.result import SplitResult
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.remedy.split.summary import Layer
from tfk8s_doctor.report.page import Page
from tfk8s_doctor.report.way_out import withheld_note

_MOST_LISTED = 25
_LABEL_WIDTH = 11


def render(result: SplitResult, width: int) -> Page:
    page, split = Page(width), result.split
    root = "This root" if result.root == "." else result.root
    if split.layers:
        page.prose(f"{root} divides into {len(split.layers)} layers that need no -target.")
    elif not split.obstacles:
        page.prose(f"{root} needs no layers: nothing in it has to wait for an earlier apply.")
    for layer in split.layers:
        _add_layer(page, layer)
    if split.notes:
        _add_heading(page, "Notes")
    for note in split.notes:
        page.prose(note, lead="- ", indent=2, hang=4)
    if split.obstacles:
        _add_heading(page, "It cannot be split, and nothing was written", "bold red")
    for obstacle in split.obstacles:
        page.prose(obstacle.message, indent=2)
        page.sources(obstacle.where)
    _add_remaining(page, result)
    if result.doubts:
        _add_heading(page, "That may not be enough", "bold red")
    for doubt in result.doubts:
        page.prose(doubt, lead="- ", indent=2, hang=4)
    if result.written_to is not None:
        _add_commands(page, result, result.written_to)
    elif split.layers and not split.obstacles:
        page.gap()
        page.prose("Add --out DIR to write them.")
    return page


def _add_heading(page: Page, text: str, style: str = "bold") -> None:
    page.gap()
    page.line((text, style))


def _add_layer(page: Page, layer: Layer) -> None:
    _add_heading(page, layer.name)
    reads = [
        f"{item.value} from {item.source}{' (sensitive)' if item.sensitive else ''}"
        for item in layer.reads
    ]
    rows = {
        "why": layer.reasons,
        "holds": layer.holds,
        "providers": [", ".join(layer.providers)] if layer.providers else [],
        "reads": reads,
        "state": [layer.state] if layer.state else [],
    }
    for label, items in rows.items():
        shown = list(items[:_MOST_LISTED])
        if len(items) > len(shown):
            shown.append(f"and {len(items) - len(shown)} more; --format json lists all")
        for position, item in enumerate(shown):
            lead = ("" if position else label).ljust(_LABEL_WIDTH)
            page.prose(item, lead=(lead, "cyan"), indent=2, hang=_LABEL_WIDTH + 4)


def _add_remaining(page: Page, result: SplitResult) -> None:
    if not result.remaining:
        return
    _add_heading(page, "Layers do not solve these", "bold red")
    for first, *others in by_cause(result.remaining):
        more = f" and {len(others)} more" if others else ""
        page.prose(f"{first.rule} at {first.address}{more}: {first.message}", indent=2, hang=4)
    adopts = any(finding.adopts for finding in result.remaining)
    how = (
        "`tfk8s-doctor fix --write` adopts what exists"
        if adopts
        else "`tfk8s-doctor check` says how"
    )
    page.prose(f"Fix them in the original ({how}), and split again.", indent=2)


def _add_commands(page: Page, result: SplitResult, folder: str) -> None:
    _add_heading(page, f"Written to {folder}")
    variables = result.invocation.variable_words()
    if result.invocation.withheld:
        page.prose(withheld_note(result.invocation), indent=2)
    if result.handover:
        opening = "The root has a state." if result.split.has_state else "If the root is applied:"
        page.prose(
            f"{opening} This hands each resource to its layer, with nothing destroyed or created"
            " again, and leaves the original state as it is:",
            indent=2,
        )
        page.command([f"sh {shlex.quote(result.handover)}", *variables], 4)
        page.prose("From then on, and on a new cluster, apply them in order:", indent=2)
    else:
        page.prose("Apply them in order:", indent=2)
    workspace = result.invocation.workspace
    for layer in result.split.layers:
        if layer.wait_for:
            page.prose(
                f"Wait for {listed(layer.wait_for)}, which may come a little later.", indent=2
            )
        program = f"{result.invocation.engine} {shlex.quote(f'-chdir={folder}/{layer.name}')}"
        page.code(f"{program} init", 4)
        if workspace:
            page.code(f"{program} workspace select -or-create {shlex.quote(workspace)}", 4)
        page.command([f"{program} apply", *variables], 4)
