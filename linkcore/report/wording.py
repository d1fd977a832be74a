"""The words that several formats share, for the header and for each finding. Each format escapes them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from linkcore.classes import CLASSES
from linkcore.model import Finding, Fix, Result
from linkcore.report.view import Standing, by_standing, place

_EXCUSES = {"baseline": "accepted in the baseline", "since": "older than the change under test"}

Outcome = Literal["Passed", "Failed", "Interrupted"]
_EXCUSED_BY = {"baseline": "the baseline", "since": "--since"}


class Detail(NamedTuple):
    """One thing that is known about a finding, besides its reason."""

    label: str
    remark: str = ""
    address: str = ""  # a URL or a path

    @property
    def text(self) -> str:
        return f"{self.remark} {self.address}".strip()


def count(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def tally(standing: Standing, number: int) -> str:
    if standing in ("fixed", "excused"):
        return f"{number:,} {standing}"
    return count(number, standing)


def classes(findings: Sequence[Finding]) -> str:
    found = Counter(finding.kind for finding in findings)
    return ", ".join(f"{found[kind]:,} {kind}" for kind in CLASSES if found[kind])


def shortened(text: str, longest: int) -> str:
    if len(text) <= longest:
        return text
    return text[:longest] + "…"


def remarks(result: Result) -> list[str]:
    """Returns what else there is to say about the run as a whole."""
    lines = list(result.notes)
    skipped = {reason: number for reason, number in result.coverage.skipped.items() if number}
    if skipped:
        reasons = ", ".join(f"{reason} ({number:,})" for reason, number in skipped.items())
        lines.append(f"Skipped {count(sum(skipped.values()), 'link')}: {reasons}.")
    return lines


def details(finding: Finding) -> Iterator[Detail]:
    if len(finding.chain) > 1:
        yield _chain(finding)
    doubt = ""
    if finding.fix:
        yield _remedy(finding.fix)
        doubt = finding.fix.doubt
    if doubt:
        yield Detail("doubt", doubt)
    if finding.manual and finding.manual != doubt:
        yield Detail("manual fix", finding.manual)
    if history := _history(finding):
        yield Detail("history", history)
    if finding.capture:
        yield Detail("archived", f"on {finding.capture.date[:10]} in", finding.capture.warc)
    if finding.built_at and finding.built_at != place(finding):
        yield Detail("built", address=finding.built_at)
    if len(finding.pages) > 1:
        yield Detail("pages", f"{len(finding.pages):,}, such as", finding.pages[0])
    if finding.excused:
        yield Detail("excused", _EXCUSES[finding.excused])


def explanation(finding: Finding) -> list[str]:
    """Returns the reason and the details, as plain lines."""
    return [finding.reason] + [f"{detail.label}: {detail.text}" for detail in details(finding)]


def _chain(finding: Finding) -> Detail:
    statuses = " > ".join(str(hop.status or "no answer") for hop in finding.chain)
    end = finding.final_url or finding.chain[-1].url
    if finding.fix and finding.fix.url == end:
        return Detail("chain", statuses)
    return Detail("chain", statuses, end)


def _remedy(fix: Fix) -> Detail:
    if fix.advice:
        return Detail(_label_of(fix), fix.advice)
    return Detail(_label_of(fix), address=fix.url)


def _label_of(fix: Fix) -> str:
    if fix.applied:
        return "fixed"
    if fix.guess:
        return "guess"
    return "fix"


def _history(finding: Finding) -> str:
    dates = []
    if finding.last_ok:
        dates.append(f"last worked {finding.last_ok[:10]}")
    if finding.failing_since:
        dates.append(f"failing since {finding.failing_since[:10]}")
    return ", ".join(dates)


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
    """Returns the outcome, and names `fail_on` wherever the counts alone would make that a surprise."""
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
    """Returns the outcome's colour. Neither broken nor mostly unchecked links are shown in green."""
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
    """Returns a clause that counts the broken links, or nothing if there are none."""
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
