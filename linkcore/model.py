"""The data that passes between the stages of a run."""

from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct, field

Kind = Literal[
    "missing",
    "anchor",
    "invalid",
    "dead",
    "suspect",
    "remote-anchor",
    "permanent",
    "temporary",
    "downgrade",
    "unverifiable",
    "blocked",
]
Severity = Literal["error", "warning", "notice"]
FixKind = Literal["redirect", "snapshot", "https", "case", "scheme", "subpath", "renamed", "nearest"]

# Worst first: a baseline accepts a class and those below it.
DEFAULT_SEVERITY: dict[Kind, Severity] = {
    "missing": "error",
    "anchor": "error",
    "invalid": "error",
    "dead": "error",
    "suspect": "warning",
    "remote-anchor": "warning",
    "permanent": "notice",
    "temporary": "notice",
    "downgrade": "notice",
    "unverifiable": "notice",
    "blocked": "notice",
}
UNSETTLED: tuple[Kind, ...] = ("unverifiable", "blocked")  # the classes that say nothing of the link
RANK = {"notice": 0, "warning": 1, "error": 2, "never": 3}


class Hop(Struct, frozen=True, gc=False):
    url: str
    status: int | None  # None when no answer came


class Fix(Struct, frozen=True, omit_defaults=True):
    kind: FixKind
    url: str
    guess: bool = False  # shown, never applied
    applied: bool = False


class Capture(Struct, frozen=True):
    """A copy of an outbound page in one of the project's own WARCs."""

    warc: str
    date: str


class Use(NamedTuple):
    page: str  # relative to the site's root; a URL in a crawl; a source file when there is no build
    url: str  # as that page has it


class Verdict(Struct, frozen=True):
    """What is wrong with one target."""

    kind: Kind
    reason: str
    fix: Fix | None = None  # its URL is absolute
    chain: tuple[Hop, ...] = ()
    final_url: str | None = None
    last_ok: str | None = None  # ISO dates, from the history
    failing_since: str | None = None


class Problem(Struct, frozen=True):
    """A verdict and every link that it concerns, not yet traced to the sources."""

    target: str  # absolute, with its fragment; the link's own text if it does not parse
    verdict: Verdict
    uses: list[Use]
    outbound: bool = False


class Finding(Struct, frozen=True, kw_only=True):
    """One URL at one place to edit."""

    url: str  # as the built page has it
    kind: Kind = field(name="class")
    severity: Severity
    reason: str
    file: str  # relative to the project's root, with forward slashes; a URL in a crawl
    line: int | None
    typed: str  # as the source has it
    pages: tuple[str, ...]
    target: str
    outbound: bool = False
    chain: tuple[Hop, ...] = ()
    final_url: str | None = None
    fix: Fix | None = None  # its URL is what to put in place of `typed`
    manual: str | None = None  # why `fix` leaves this one to the author
    last_ok: str | None = None
    failing_since: str | None = None
    capture: Capture | None = None
    excused: Literal["baseline", "since"] | None = None  # why it cannot fail this run


class TrendPoint(Struct, frozen=True):
    """The last run of one day."""

    date: str
    checked: int
    errors: int
    warnings: int
    notices: int


class Result(Struct, kw_only=True):
    """All that a report shows."""

    findings: list[Finding]  # sorted by file and line
    pages: int
    checked: int  # distinct targets
    ok: int
    skipped: dict[str, int] = {}  # reason: distinct targets that were not checked for it
    deferred: int = 0  # outbound links left for the next run
    cached: int = 0
    requests: int = 0
    notes: list[str] = []  # one line each, about the run as a whole
    mended: list[str] = []  # baseline entries that no longer occur
    trend: list[TrendPoint] = []
    fail_on: Severity | Literal["never"] = "error"
    started: float = 0.0  # Unix time
    seconds: float = 0.0
    interrupted: bool = False

    def failing(self) -> list[Finding]:
        """The findings that fail the run."""
        return self._at_least(self.fail_on)

    def warnings(self) -> list[Finding]:
        """Errors too."""
        return self._at_least("warning")

    def _at_least(self, severity: str) -> list[Finding]:
        standing = (f for f in self.findings if not f.excused and not (f.fix and f.fix.applied))
        return [finding for finding in standing if RANK[finding.severity] >= RANK[severity]]


class Project(Struct, kw_only=True):
    """Where a site and its sources are. A generator knows all of it; the command may know less."""

    root: Path  # absolute, as are the paths below; settings' paths are relative to it
    site_dir: Path | None = None  # None in a crawl, and when only sources are checked
    generator: Literal["mkdocs", "pelican"] | None = None
    content_dir: Path | None = None  # docs_dir, or Pelican's PATH
    page_sources: dict[str, Path] = {}  # built file: the source that it was made from
    shared_sources: list[Path] = []  # files or folders that feed many pages: config, theme overrides
    include_dirs: list[Path] = []  # where the paths of included snippets start
    leftovers: frozenset[str] = frozenset()  # pages in site_dir that this build did not write
    unchecked: frozenset[str] = frozenset()  # pages that may be linked to, but are not for readers: drafts
    edit_links: frozenset[str] = frozenset()  # pages' own edit links, which are 404 until merged
