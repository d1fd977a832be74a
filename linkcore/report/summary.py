"""The header of a report: how the run ended, why, and what it covered."""

from collections import Counter
from typing import Literal, NamedTuple

from linkcore.model import Finding, Result
from linkcore.report.view import by_standing
from linkcore.report.wording import count, tally

Outcome = Literal["Passed", "Failed", "Interrupted"]
_EXCUSED_BY = {"baseline": "the baseline", "since": "--since"}


class Breakage(NamedTuple):
    links: int
    places: int


def breakage(errors: list[Finding]) -> Breakage:
    return Breakage(links=len({finding.target for finding in errors}), places=len(errors))


def outcome(result: Result) -> Outcome:
    if result.interrupted:
        return "Interrupted"
    if result.failing():
        return "Failed"
    return "Passed"


def outcome_with_cause(result: Result) -> str:
    """Returns the outcome, with what a pass leaves open."""
    ending = _with_threshold(result)
    if outcome(result) == "Passed" and (gap := most_unchecked(result)):
        return f"{ending}, but {gap}"
    return ending


def most_unchecked(result: Result) -> str:
    """Returns a clause that says so if most links are unchecked, and else nothing."""
    links = result.coverage.mostly_unchecked
    return f"most {links} are unchecked" if links else ""


def headline(result: Result) -> str:
    """Says what is broken; it claims that nothing is only if the links were checked."""
    if result.interrupted and not broken_links(result):
        return "The check did not finish"
    all_clear = "No new broken links" if by_standing(result)["excused"] else "No broken links"
    return broken_links(result) or most_unchecked(result).capitalize() or all_clear


def _with_threshold(result: Result) -> str:
    """Names `fail_on` wherever the counts alone would make the outcome a surprise."""
    groups = by_standing(result)
    ending = outcome(result)
    if ending == "Passed" and groups["error"]:
        return f"Passed only because fail_on is {result.fail_on}"
    if ending == "Passed" and groups["warning"]:
        return f"Passed because fail_on is {result.fail_on}"
    if ending == "Failed" and not groups["error"]:
        return f"Failed because fail_on is {result.fail_on}"
    return ending


def tone(result: Result) -> Literal["passed", "failed", "warning"]:
    """The outcome's colour. Neither broken nor mostly unchecked links are shown in green."""
    if outcome(result) == "Failed":
        return "failed"
    if result.interrupted or by_standing(result)["error"] or most_unchecked(result):
        return "warning"
    return "passed"


def counts(result: Result) -> str:
    groups = by_standing(result)
    excuses = Counter(finding.excused or "" for finding in groups.pop("excused"))
    parts = [tally(name, len(group)) for name, group in groups.items() if group]
    for excuse, number in sorted(excuses.items()):
        parts.append(f"{number:,} excused by {_EXCUSED_BY[excuse]}")
    return ", ".join(parts) or "no findings"


def broken_links(result: Result) -> str:
    """Empty if there are none."""
    links, places = breakage(by_standing(result)["error"])
    if not links:
        return ""
    return f"{count(links, 'broken link')} in {count(places, 'place')}"


def scope(result: Result) -> str:
    coverage = result.coverage
    if coverage.subject == "files":
        where = f"in {count(coverage.pages, 'file')}"
    else:
        where = f"on {count(coverage.pages, 'page')}"
    checked = f"Checked {count(coverage.checked, 'link')} {where}"
    if coverage.unchecked:
        return f"{checked}; {coverage.unchecked:,} left unchecked"
    return checked


def summary_line(result: Result) -> str:
    sentences = [f"{outcome_with_cause(result)}: {counts(result)}", broken_links(result), scope(result)]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)
