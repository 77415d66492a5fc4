"""The report for a terminal: one entry for each cause, the way out, and what was assumed."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from tfk8s_doctor.engine.failures import Failure
from tfk8s_doctor.engine.result import Diagnostic, Result, RootResult, by_cause, change_asked
from tfk8s_doctor.model.address import without_keys
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import SEVERITIES, Unchecked
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.words import counted, listed
from tfk8s_doctor.report.check.log import add_open_errors, extent_of_log
from tfk8s_doctor.report.check.wording import with_cure
from tfk8s_doctor.report.page import Page
from tfk8s_doctor.report.way_out import add_way_out, edit_command, has_blocks

STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}
CHANGED = "Changed, and not checked"
_MOST_CHANGED = 10  # for one reason
_MOST_UNCHECKED_REASONS = 3
_LONGEST_ADDRESS = 160
_MOST_TARGETS = 3
_MOST_ROOTS = 10
_DIGITS = lazy_pattern(r"[0-9]+")


class _Entry(NamedTuple):
    group: list[Diagnostic]
    other_roots: list[str]  # in which the same holds


def render(result: Result, width: int = 80, *, verbose: bool = False) -> Page:
    page = Page(width)
    several = len(result.roots) > 1
    advised: set[tuple[str, str]] = set()
    if not verbose and _is_clean(result):
        _add_teardown_order(page, result)
        _add_clean_summary(page, result)
        return page
    entries = _entries(result, verbose)
    for root, own in zip(result.roots, entries, strict=True):
        left = other_unchecked(result, root)
        listed_here = [item for item in left if verbose or item.unanswered or not several]
        listed_here = [] if result.log else listed_here  # the log's errors have their own section
        if several and (own or root.failure or listed_here):
            page.gap()
            page.line((f"== {root.root} ==", "bold"))
        if root.failure:
            add_failure(page, root.failure)
        for group, other_roots in own:
            add_entry(page, group, verbose, None if verbose else advised, other_roots)
        if not (verbose or several):
            _add_brief_entries(page, root.findings)
        _add_unchecked(page, listed_here, verbose)
        is_sure = any(one.severity == "error" for group, _ in own for one in group)
        if verbose or not several or is_sure or root.sequence.verb == "destroy":
            add_way_out(page, root)
    if several and not verbose:
        _add_brief_entries(page, result.findings)
    if result.log:
        add_open_errors(page, result.log, verbose)
    elif verbose and (unrelated := unrelated_modules(result, named=True)):
        page.gap()
        page.prose(unrelated)
    _add_unchecked_changes(page, result, verbose)
    _add_teardown_order(page, result)
    if rules := {finding.rule for finding in result.findings}:
        page.gap()
        more = f"`tfk8s-doctor explain {'RULE' if len(rules) > 1 else min(rules)}` says more."
        if fixable := sum(finding.is_fixable for finding in result.findings):
            roots = [root for root in result.roots if any(f.is_fixable for f in root.findings)]
            fixes = f"has edits for {counted(fixable, 'finding')}"
            if (command := edit_command(roots)) == "tfk8s-doctor fix . --edit":
                more = f"`tfk8s-doctor fix --edit` {fixes}. {more}"
            else:  # on a line of its own, where it is not wrapped
                page.prose(f"This {fixes}:")
                page.command([command], 2)
        page.prose(more)
    add_summary(page, result, verbose)
    return page


def _entries(result: Result, verbose: bool) -> list[list[_Entry]]:
    """Those of each root. A line that several roots share is told under the first."""
    entries: list[list[_Entry]] = []
    told: dict[Hashable, list[str]] = {}
    for root in result.roots:
        entries.append([])
        is_plain = root.sequence.is_plain and not has_blocks(root)  # it has no way out of its own
        for group in by_cause(f for f in root.findings if verbose or not _is_brief(f)):
            change = change_asked(group)
            if change in told and is_plain and not verbose:
                told[change].append(root.root)
            else:
                entries[-1].append(entry := _Entry(group, []))
                told.setdefault(change, entry.other_roots)
    return entries


def _is_clean(result: Result) -> bool:
    """Whether there is nothing to act on."""
    return not (
        result.log
        or result.findings
        or result.unchecked_changes
        or any(item.unanswered for item in result.unchecked)
        or any(root.failure or has_blocks(root) for root in result.roots)
        or not all(root.sequence.is_plain for root in result.roots)
    )


def _add_clean_summary(page: Page, result: Result) -> None:
    """Two lines at most, which only a terminal may wrap."""
    totals, style = totals_of(result)
    coverage, *assumptions = extent_of(result, listed_above=len(result.roots) == 1)
    rest = unrelated_modules(result)
    if len(result.roots) == 1 and result.unchecked:
        names = list(dict.fromkeys(_brief(item.address) for item in result.unchecked))
        rest = f"-v says why for {listed(names, 2)}."
    page.gap()
    page.line((f"{totals}. ", style), f"{coverage} {rest}".rstrip())
    for text in assumptions:
        page.line(text)


def _add_teardown_order(page: Page, result: Result) -> None:
    needing = [root for root in result.roots if root.needs and root.sequence.verb == "destroy"]
    linked = {name for root in needing for need in root.needs for name in (root.root, need.root)}
    if names := [name for name in result.order if name in linked]:
        page.gap()
        page.prose(f"Destroy these roots in this order: {', '.join(names)}.")


def _is_brief(finding: Diagnostic) -> bool:
    return finding.rebuild_only and finding.severity != "error"


def _add_brief_entries(page: Page, findings: Iterable[Diagnostic]) -> None:
    if groups := by_cause(filter(_is_brief, findings)):
        page.gap()
        page.line(("Only on a first apply or a rebuild", "bold"), " (-v says more)")
    for group in groups:
        first, others = group[0], len({item.address for item in group}) - 1
        span = first.primary.span
        is_in_root = first.root == "." or span.path.startswith(f"{first.root}/")
        page.line(
            (f"  {first.severity}[{first.rule}]", STYLES[first.severity]),
            f" {span.path}:{span.line} {_brief(first.address)}",
            f" and {others} more" if others else "",
            "" if is_in_root else f", in {first.root}",
        )


def add_failure(page: Page, failure: Failure) -> None:
    page.gap()
    page.prose(failure.message, lead=("cannot check: ", STYLES["error"]), hang=2)
    page.sources(failure.where)


def add_entry(
    page: Page,
    group: list[Diagnostic],
    verbose: bool = False,
    advised: set[tuple[str, str]] | None = None,
    other_roots: Sequence[str] = (),
) -> None:
    """`advised` holds the rules and their advice that the page has already, and need not repeat."""
    group = sorted(group, key=lambda item: (item.primary.span, _in_counting_order(item.address)))
    first = group[0]
    page.gap()
    style = STYLES[first.severity]
    page.line((f"{first.severity}[{first.rule}]", style), f" at {first.phase}")
    addresses = list(dict.fromkeys(item.address for item in group))
    page.line("  ", (_brief(addresses[0]), "bold"))
    page.prose(first.message, indent=2)
    page.gap()
    page.sources(first.primary, first.related, style)
    page.gap()
    if addresses[1:]:
        _add_item(page, "Also affected", _others(addresses, verbose))
    if other_roots:
        _add_item(page, "Also in", listed(list(other_roots), _MOST_ROOTS))
    if first.terraform_says:
        says = "Terraform says" if first.severity == "error" else "Terraform may say"
        _add_item(page, says, first.terraform_says)
    if targets := list(dict.fromkeys(target for item in group for target in item.apply_first)):
        options = [shlex.quote(f"-target={_brief(target)}") for target in targets]
        shown = options if verbose else options[:_MOST_TARGETS]
        more = f" and {len(options) - len(shown)} more" if shown != options else ""
        lead = "If so, apply first" if first.severity == "note" else "Apply first"
        _add_item(page, lead, " ".join(shown) + more)
    if first.advice and (first.replacement or (first.rule, first.advice) not in (advised or ())):
        _add_item(page, "Advice", first.advice)
    if advised is not None:
        advised.add((first.rule, first.advice))
    if first.replacement and first.replacement not in first.advice:
        page.code(first.replacement, 6)


def _add_item(page: Page, name: str, text: str) -> None:
    page.prose(text, lead=(f"{name}: ", "bold"), indent=2, hang=4)


def _in_counting_order(address: str) -> str:
    """Puts [2] before [10]."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(12), address)


def _others(addresses: list[str], verbose: bool) -> str:
    """All but the first. Many instances of one block are counted, not named."""
    if verbose:
        return listed([_brief(address) for address in addresses[1:]], len(addresses))
    blocks: dict[str, list[str]] = {}
    for address in addresses[1:]:
        blocks.setdefault(without_keys(address), []).append(_brief(address))
    names = []
    for block, instances in blocks.items():
        more = " more" if block == without_keys(addresses[0]) else ""
        names += [f"{len(instances)}{more} instances of {block}"] if instances[2:] else instances
    return listed(names)


def _brief(address: str) -> str:
    return address if len(address) <= _LONGEST_ADDRESS else address[:_LONGEST_ADDRESS] + "..."


def other_unchecked(result: Result, root: RootResult) -> list[Unchecked]:
    """Without what is told once for all roots."""
    return [
        item
        for item in root.unchecked
        if not (item.changed and result.is_change) and not _is_set_apart(result, item)
    ]


def _is_set_apart(result: Result, item: Unchecked) -> bool:
    return item.unrelated and len(result.roots) > 1


def unrelated_modules(result: Result, named: bool = False) -> str:
    items = [item for item in result.unchecked if _is_set_apart(result, item)]
    if not items:
        return ""
    roots = list(dict.fromkeys(item.root for item in items))
    where = f"{counted(len(roots), 'root')} with no sign of Kubernetes"
    names = f": {listed(roots, len(roots))}" if named else ""
    return f"Did not read {counted(len(items), 'module')} in {where}{names}."


def _add_unchecked_changes(page: Page, result: Result, verbose: bool) -> None:
    groups: dict[tuple[str, str], list[str]] = {}
    for item in result.unchecked_changes:
        groups.setdefault((item.root, with_cure(item)), []).append(_brief(item.address))
    if groups:
        page.gap()
        page.line((CHANGED, STYLES["warning"]))
    for (root, reason), addresses in groups.items():
        names = listed(addresses, len(addresses) if verbose else _MOST_CHANGED)
        where = f" in {root}" if len(result.roots) > 1 else ""
        page.prose(f"{names}{where}: {reason}", lead="- ", indent=2, hang=4)


def _add_unchecked(page: Page, unchecked: list[Unchecked], verbose: bool) -> None:
    reasons: dict[str, list[str]] = {}
    for item in sorted(unchecked, key=lambda item: not item.unanswered):
        reasons.setdefault(item.reason, []).append(_brief(item.address))
    if not reasons:
        return
    page.gap()
    page.line(("Not checked", "bold"))
    shown = list(reasons.items())[: None if verbose else _MOST_UNCHECKED_REASONS]
    for reason, addresses in shown:
        names = listed(addresses, len(addresses) if verbose else 2)
        page.prose(f"{names}: {reason}", lead="- ", indent=2, hang=4)
    if len(shown) < len(reasons):
        page.line(f"  - and for {len(reasons) - len(shown)} more; -v lists them")


def totals_of(result: Result) -> tuple[str, str]:
    """The counts of findings, without a full stop, and their style."""
    roots = [root for root in result.roots if not root.failure]
    totals = [counted(count, name) for name in SEVERITIES if (count := result.count(name))]
    worst = next((name for name in SEVERITIES if result.count(name)), None)
    causes = len(by_cause(result.findings))
    if causes < len(result.findings):
        totals[-1] += f" ({counted(causes, 'cause')})"
    if broken := len(result.roots) - len(roots):
        totals.append(f"{counted(broken, 'root')} could not be checked")
        worst = "error"
    if result.log and result.log.open and not totals:
        return "No cause found", STYLES["warning"]
    if hidden := sum(root.suppressed for root in roots):
        totals = [*(totals or ["No findings"]), f"{hidden} suppressed"]
    if changes := len({(item.root, item.address) for item in result.unchecked_changes}):
        totals = [*(totals or ["No findings"]), f"{counted(changes, 'change')} not checked"]
        worst = "error" if worst == "error" else "warning"
    return ", ".join(totals) or "No findings", STYLES.get(worst or "", "bold green")


def add_summary(page: Page, result: Result, verbose: bool) -> None:
    totals, style = totals_of(result)
    coverage, *assumptions = extent_of(result, listed_above=verbose or len(result.roots) == 1)
    page.gap()
    page.prose(coverage, lead=(f"{totals}. ", style))
    if not verbose and (unrelated := unrelated_modules(result)):
        page.prose(unrelated)
    for text in assumptions:
        page.prose(text)


def extent_of(result: Result, listed_above: bool) -> list[str]:
    """How much was checked, and then in which world."""
    roots = [root for root in result.roots if not root.failure]
    planned = [root for root in roots if root.state]
    if result.log:
        return extent_of_log(result.log, (root.state for root in planned))
    if not planned:
        return [_coverage(roots, listed_above) if roots else ""]
    states = Counter(root.state for root in planned)
    assumed = [f"{state} ({counted(n, 'root')})" for state, n in states.items()]
    state = listed(assumed) if len(states) > 1 else planned[0].state
    clusters = list(dict.fromkeys(name for root in roots for name in root.clusters))
    return [
        _coverage(roots, listed_above),
        f"Assumed {state}. Asked {listed(clusters, len(clusters)) or 'no cluster'}."
        if result.live
        else f"Assumed {state} and {planned[0].assumed_cluster}; asked no cluster (--live).",
    ]


def _coverage(roots: list[RootResult], listed_above: bool) -> str:
    checked = sum(root.checked for root in roots)
    left = sum(root.objects for root in roots) - checked
    items = [item for root in roots for item in root.unchecked]
    items = [item for item in items if not (item.unrelated and roots[1:])]
    charts = len({(item.root, item.address) for item in items if item.is_chart})
    others = max(sum(not item.is_chart for item in items) - left, 0)
    where = f" in {len(roots)} roots" if len(roots) > 1 else ""
    if names := list(dict.fromkeys(one.name for root in roots for one in root.environments)):
        where += f" ({'environments' if names[1:] else 'environment'} {listed(names, 4)})"
    parts = [f"the objects of {counted(charts, 'chart')}"] if charts else []
    parts += [f"{counted(others, 'module')} or other part{'s' * (others > 1)}"] if others else []
    rest = f", with {' and '.join(parts)}" if parts else ""
    hint = " (-v lists them)" if (left or parts) and not listed_above else ""
    unchecked = (
        f"{left} unchecked{rest}" if left or not parts else f"{' and '.join(parts)} unchecked"
    )
    return f"Checked {counted(checked, 'object')}{where}, and left {unchecked}{hint}."
