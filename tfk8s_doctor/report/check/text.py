"""The report for a terminal: one entry for each cause, the way out, and what was assumed."""

from __future__ import annotations

import re
import shlex
from collections import Counter

from tfk8s_doctor.engine.failures import Failure
from tfk8s_doctor.engine.result import Diagnostic, Result, RootResult, by_cause
from tfk8s_doctor.model.address import without_keys
from tfk8s_doctor.model.findings import SEVERITIES, Unchecked
from tfk8s_doctor.model.words import counted, listed
from tfk8s_doctor.report.page import Page
from tfk8s_doctor.report.way_out import add_way_out

STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}
_MOST_UNCHECKED_REASONS = 8
_LONGEST_ADDRESS = 160
_MOST_TARGETS = 3
_DIGITS = re.compile(r"[0-9]+")


def render(result: Result, width: int = 80, *, verbose: bool = False) -> Page:
    page = Page(width)
    several = len(result.roots) > 1
    for root in result.roots:
        if several and (root.findings or root.failure or (verbose and root.unchecked)):
            page.gap()
            page.line((f"== {root.root} ==", "bold"))
        if root.failure:
            add_failure(page, root.failure)
        for group in by_cause(root.findings):
            add_entry(page, group, verbose)
        if verbose or root.findings or not several:
            _add_unchecked(page, root.unchecked, verbose)
        add_way_out(page, root)
    add_summary(page, result, verbose)
    return page


def add_failure(page: Page, failure: Failure) -> None:
    page.gap()
    page.prose(failure.message, lead=("cannot check: ", STYLES["error"]), hang=2)
    page.sources(failure.where)


def add_entry(page: Page, group: list[Diagnostic], verbose: bool = False) -> None:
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
    if first.terraform_says:
        says = "Terraform says" if first.severity == "error" else "Terraform may say"
        _add_item(page, says, first.terraform_says)
    if targets := list(dict.fromkeys(target for item in group for target in item.apply_first)):
        options = [shlex.quote(f"-target={_brief(target)}") for target in targets]
        shown = options if verbose else options[:_MOST_TARGETS]
        more = f" and {len(options) - len(shown)} more" if shown != options else ""
        lead = "If so, apply first" if first.severity == "note" else "Apply first"
        _add_item(page, lead, " ".join(shown) + more)
    if first.advice:
        _add_item(page, "Advice", first.advice)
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


def _add_unchecked(page: Page, unchecked: tuple[Unchecked, ...], verbose: bool) -> None:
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
        page.line(f"  - and for {len(reasons) - len(shown)} more reasons; --verbose lists them")


def add_summary(page: Page, result: Result, verbose: bool) -> None:
    roots = [root for root in result.roots if not root.failure]
    totals = [counted(count, name) for name in SEVERITIES if (count := result.count(name))]
    worst = next((name for name in SEVERITIES if result.count(name)), None)
    causes = len(by_cause(result.findings))
    if causes < len(result.findings):
        totals[-1] += f" ({counted(causes, 'cause')})"
    if broken := len(result.roots) - len(roots):
        totals.append(f"{counted(broken, 'root')} could not be checked")
        worst = "error"
    if hidden := sum(root.suppressed for root in roots):
        totals = [*(totals or ["No findings"]), f"{hidden} suppressed"]
    page.gap()
    page.line((f"{', '.join(totals) or 'No findings'}.", STYLES.get(worst or "", "bold green")))
    if not roots:
        return
    if rules := {finding.rule for finding in result.findings}:
        page.prose(f"`tfk8s-doctor explain {'RULE' if len(rules) > 1 else min(rules)}` says more.")
    page.prose(_coverage(roots, listed_above=verbose or len(result.roots) == 1))
    states = Counter(root.state for root in roots)
    assumed = [f"{state} ({counted(n, 'root')})" for state, n in states.items()]
    state = listed(assumed) if len(states) > 1 else roots[0].state
    if not result.live:
        page.prose(
            f"Assumed {state}, and {roots[0].assumed_cluster}. Objects that already exist were not"
            " looked for: --live does that."
        )
        return
    clusters = list(dict.fromkeys(name for root in roots for name in root.clusters))
    page.prose(f"Assumed {state}. Asked {listed(clusters, len(clusters)) or 'no cluster'}.")


def _coverage(roots: list[RootResult], listed_above: bool) -> str:
    checked = sum(root.checked for root in roots)
    left = sum(root.objects for root in roots) - checked
    others = sum(len(root.unchecked) for root in roots) - left
    where = f" in {len(roots)} roots" if len(roots) > 1 else ""
    rest = (
        f", with {counted(others, 'module')} or other part{'s' if others > 1 else ''}"
        if others > 0
        else ""
    )
    hint = " (--verbose lists them)" if (left or others > 0) and not listed_above else ""
    return f"Checked {counted(checked, 'object')}{where}, and left {left} unchecked{rest}{hint}."
