"""The data that passes between the stages of a run."""

import re
from enum import StrEnum
from typing import Literal, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from linkcore import urls
from linkcore.classes import RANK, UNSETTLED, Kind, Severity

FixKind = Literal[
    "redirect",
    "snapshot",
    "https",
    "case",
    "scheme",
    "subpath",
    "source",
    "renamed",
    "moved",
    "keep",
    "nearest",
]

# What a page does with a link: a reader follows it; it shows an image or a film; the browser runs or
# embeds it (a script, sheet or frame); or it is for other programs (canonical, og:image, a feed).
Role = Literal["link", "media", "active", "metadata"]
Subject = Literal["build", "crawl", "sources", "files"]

_A_FEW_UNCHECKED = 4  # even a small site may link to that many profiles behind bot walls


class Code(StrEnum):
    """Why a verdict was reached. Each judge has a subclass that lists its own causes."""


class Hop(Struct, frozen=True, gc=False):
    url: str
    status: int | None  # None when no answer came


class SourceEdit(Struct, frozen=True):
    """The new text for a span of a source.

    Offsets count characters, with no BOM and one for each line end.
    """

    file: str  # relative to the project's root
    start: int
    end: int
    text: str


class Fix(Struct, frozen=True, omit_defaults=True):
    kind: FixKind
    url: str
    guess: bool = False  # shown, never applied
    applied: bool = False
    doubt: str = ""  # why it is a guess
    advice: str = ""  # for a fix that is no new link: what to add, and where
    paste: str = ""  # the text in that advice that is to be added
    edits: tuple[SourceEdit, ...] = ()  # what is written besides the new link, or in place of one


class Capture(Struct, frozen=True):
    """A copy of an outbound page in one of the project's own WARCs."""

    warc: str
    date: str


class Use(NamedTuple):
    page: str  # relative to the site's root; a URL in a crawl; a source file when there is no build
    url: str  # as that page has it
    role: Role = "link"
    outside: bool = False  # `page` is a file outside the site, named from the project's root


class Place(NamedTuple):
    file: str  # relative to the project's root, with forward slashes
    line: int | None
    typed: str  # the link, as that file has it


class Verdict(Struct, frozen=True):
    """What is wrong with one target."""

    kind: Kind
    reason: str
    fix: Fix | None = None  # its URL is absolute
    chain: tuple[Hop, ...] = ()
    final_url: str | None = None
    last_ok: str | None = None  # ISO dates, from the history
    failing_since: str | None = None
    code: Code | None = None
    severity: Severity | None = None  # the least that it gets, where its class alone would say too little


class Problem(Struct, frozen=True):
    """A verdict and every link that it concerns, not yet traced to the sources."""

    target: str  # absolute, with its fragment; the link's own text if it does not parse
    verdict: Verdict
    uses: list[Use]
    outbound: bool = False
    place: Place | None = None  # where it is known already, as for a redirect rule


class Finding(Struct, frozen=True, kw_only=True):
    """One URL at one place to edit."""

    url: str  # as the built page has it
    kind: Kind = field(name="class")
    severity: Severity
    reason: str
    code: Code | None = None
    file: str  # relative to the project's root, with forward slashes; a URL in a crawl
    line: int | None
    typed: str  # as the source has it
    built_at: str = ""  # the built file and line, for a link that is typed in no source
    pages: tuple[str, ...]
    target: str
    outbound: bool = False
    roles: tuple[Role, ...] = ("link",)
    chain: tuple[Hop, ...] = ()
    final_url: str | None = None
    fix: Fix | None = None  # its URL is what to put in place of `typed`
    manual: str | None = None  # why `fix` leaves this one to the author
    last_ok: str | None = None
    failing_since: str | None = None
    capture: Capture | None = None
    excused: Literal["baseline", "since"] | None = None  # why it cannot fail this run

    @property
    def place(self) -> Place:
        return Place(self.file, self.line, self.typed)

    def order(self) -> tuple[str, int, str, str]:
        """Returns the key by which reports sort findings."""
        return self.file, self.line or 0, self.typed, self.kind

    def redacted(self) -> Finding:
        """Returns the finding with its secrets masked, after which it can be neither located nor mended."""
        redact, fix = urls.redact, self.fix
        links = [self.url, self.typed, self.target]
        if self.kind == "invalid":  # perhaps because of a `/` or a space in its password
            links = [re.sub(r"(?s)^([^/]*//)[^/:]*:.*@", rf"\1{urls.MASK}@", link, count=1) for link in links]
        if fix:
            fix = replace(fix, url=redact(fix.url), doubt=redact(fix.doubt), edits=())
            fix = replace(fix, advice=redact(fix.advice), paste=redact(fix.paste))
        url, typed, target = map(redact, links)
        return replace(
            self,
            url=url,
            typed=typed,
            target=target,
            reason=redact(self.reason),
            file=redact(self.file),
            built_at=redact(self.built_at),
            manual=self.manual and redact(self.manual),
            pages=tuple(map(redact, self.pages)),
            fix=fix,
        )


class Outbound(Struct, kw_only=True):
    """What became of each outbound target."""

    online: bool = True
    verdicts: dict[str, Verdict | None] = {}  # None is fine
    skipped: dict[str, str] = {}  # target: the rule that leaves it alone
    unasked: set[str] = field(default_factory=set)  # never really asked, whether or not they have a verdict
    cached: int = 0
    notes: list[str] = []
    problems: list[Problem] = []  # that concern no one link of the pages
    portal: bool = False  # something answers in every host's name, so nothing more should be asked

    @property
    def unclear(self) -> set[str]:
        """The targets of which no answer says whether they work."""
        return self.unasked | {
            url for url, found in self.verdicts.items() if found and found.kind in UNSETTLED
        }


class TrendPoint(Struct, frozen=True):
    """The last run of one day."""

    date: str
    checked: int
    errors: int
    warnings: int
    notices: int


class Coverage(Struct, frozen=True, kw_only=True):
    """What a run saw, and what it did not. Numbers of links count distinct targets."""

    subject: Subject = "build"
    online: bool = False  # outbound links were to be checked
    pages: int = 0
    checked: int = 0
    ok: int = 0
    skipped: dict[str, int] = {}  # by the rule that leaves them alone
    unchecked: int = 0  # they should have been checked, but no answer says whether they work
    unasked: int = 0  # of those, the ones that time, a limit or the network kept from their hosts
    outbound_checked: int = 0  # the outbound links' shares of the two counts
    outbound_unchecked: int = 0
    cached: int = 0
    requests: int = 0

    @property
    def is_whole_site(self) -> bool:
        """Whether the run saw nearly all of a site's links.

        Most sites link to some host that never gives a checker its turn.
        """
        is_nearly_all = self.unasked <= self.checked // 20 and not self.mostly_unchecked
        return self.subject in ("build", "crawl") and self.online and is_nearly_all

    @property
    def mostly_unchecked(self) -> Literal["links", "outbound links", ""]:
        """The links of which most are unchecked. A site's many internal ones must not hide the others."""
        if self.unchecked > self.checked:
            return "links"
        if self.outbound_unchecked > max(self.outbound_checked, _A_FEW_UNCHECKED):
            return "outbound links"
        return ""


class Change(Struct, frozen=True):
    """What `--since` compared with, and found."""

    ref: str
    added: tuple[str, ...] | None  # outbound targets, redacted; None if git could not read enough to tell
    broke: frozenset[Place] = frozenset()  # where the errors are that can be traced to it, redacted
    compared: bool = False  # with the published site, without which no removed URL is known


class Result(Struct, kw_only=True):
    """All that a report shows."""

    findings: list[Finding]  # sorted by file and line
    coverage: Coverage
    site_name: str = ""
    repo_url: str = ""
    change: Change | None = None
    notes: list[str] = []  # one line each, about the run as a whole
    mended: list[str] = []  # baseline entries that no longer occur
    trend: list[TrendPoint] = []
    fail_on: Severity | Literal["never"] = "error"
    started: float = 0.0  # Unix time
    seconds: float = 0.0
    interrupted: bool = False

    def failing(self) -> list[Finding]:
        """Returns the findings that fail the run."""
        return self._at_least(self.fail_on)

    def warnings(self) -> list[Finding]:
        """Errors too."""
        return self._at_least("warning")

    def _at_least(self, severity: str) -> list[Finding]:
        standing = (f for f in self.findings if not f.excused and not (f.fix and f.fix.applied))
        return [finding for finding in standing if RANK[finding.severity] >= RANK[severity]]
