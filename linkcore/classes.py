"""The classes of findings: their order, severity and meaning."""

from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "notice"]
RANK = {"notice": 0, "warning": 1, "error": 2, "never": 3}

Kind = Literal[
    "missing",
    "anchor",
    "invalid",
    "removed",
    "dead",
    "suspect",
    "removed-anchor",
    "remote-anchor",
    "permanent",
    "temporary",
    "downgrade",
    "unverifiable",
    "blocked",
]


class FindingClass(NamedTuple):
    severity: Severity  # by default
    meaning: str
    settled: bool = True  # it says something about the link, and not only about the way to it


# Worst first: a baseline accepts a class and those below it.
CLASSES: dict[Kind, FindingClass] = {
    "missing": FindingClass("error", "The build has no such file"),
    "anchor": FindingClass("error", "The built page has no such fragment"),
    "invalid": FindingClass("error", "The URL does not parse, or is a leftover placeholder"),
    "removed": FindingClass("error", "A published page or file is neither built nor redirected"),
    "dead": FindingClass("error", "The page or its host is gone"),
    "suspect": FindingClass("warning", "The link seems not to lead where it should"),
    "removed-anchor": FindingClass("warning", "A published heading's anchor is no longer on its page"),
    "remote-anchor": FindingClass("warning", "The outbound page has no such fragment"),
    "permanent": FindingClass("notice", "The page has moved for good"),
    "temporary": FindingClass("notice", "The link is redirected for now"),
    "downgrade": FindingClass("notice", "An http:// link on an https site"),
    "unverifiable": FindingClass("notice", "No clear answer came, so the link may well work", settled=False),
    "blocked": FindingClass("notice", "A bot wall kept the checker out, so it may well work", settled=False),
}
DEFAULT_SEVERITY = {kind: entry.severity for kind, entry in CLASSES.items()}
UNSETTLED = tuple(kind for kind, entry in CLASSES.items() if not entry.settled)
GONE: tuple[Kind, ...] = ("dead", "suspect")  # an outbound page seems to be no longer there
REMOVALS: tuple[Kind, ...] = ("removed", "removed-anchor")  # of published URLs, which need not be linked to
