"""What cannot fail a run: findings that the baseline accepts, and links older than `since`."""

from functools import cached_property

from msgspec.structs import replace

from linkcore import urls
from linkcore.classes import RANK, REMOVALS
from linkcore.context import Run
from linkcore.errors import LinkguardError
from linkcore.files import in_project
from linkcore.links import Links
from linkcore.model import Change, Finding, Verdict
lazy from linkcore.excuses.baseline import Baseline, IsSeen
lazy from linkcore.excuses.blame import Blame
lazy from linkcore.excuses.since import Additions
lazy from linkcore.git.objects import GitError


class Excuses:
    def __init__(self, run: Run, links: Links) -> None:
        self._run, self._links = run, links
        self._additions: Additions | None = None
        self._knows_added = True
        self.added = self._find_added() if run.settings.since else frozenset[str]()

    def change(self, findings: list[Finding], *, compared: bool) -> Change | None:
        """Sums up what the change since the ref did. The findings are excused, but not yet redacted."""
        if self._additions is None:
            return None
        blame = Blame(self._additions, self._run.locator)
        errors = [finding for finding in findings if finding.severity == "error" and not finding.excused]
        broke = [f for f in errors if f.outbound or f.kind in REMOVALS or blame.explains(f)]
        added = tuple(sorted(map(urls.redact, self.added))) if self._knows_added else None
        return Change(self._run.settings.since, added, frozenset(f.redacted().place for f in broke), compared)

    @property
    def has_baseline(self) -> bool:
        return self._baseline is not None

    def apply(self, findings: list[Finding], is_seen: IsSeen) -> tuple[list[Finding], list[str]]:
        """Returns the findings with the excused ones marked, and a line for each mended baseline entry."""
        if self._run.settings.since:
            findings = list(map(self._unless_added, findings))
        if self._baseline:
            return self._baseline.excuse(findings, is_seen)
        return findings, []

    def failing(self, verdicts: dict[str, Verdict]) -> set[str]:
        """Returns the outbound targets whose verdicts would fail the run."""
        settings, problems = self._run.settings, []
        for problem in self._links.outbound_problems(verdicts):
            is_old = bool(settings.since) and problem.outbound and problem.target not in self.added
            if settings.fails_on(problem.verdict.kind) and problem.target in verdicts and not is_old:
                problems.append(problem)
        if not problems or not self._baseline:
            return {problem.target for problem in problems}
        findings, _ = self.apply(self._run.locator.locate(problems), lambda entry: False)
        return {finding.target for finding in findings if not finding.excused}

    @cached_property
    def _baseline(self) -> Baseline | None:
        name = self._run.settings.baseline
        if not (name and in_project(self._run.project.root, name).is_file()):
            return None
        return Baseline(self._run)

    def _find_added(self) -> frozenset[str]:
        run, ref = self._run, self._run.settings.since
        run.progress.stage("finding the added links")
        places = run.locator.places_of(self._links.outbound, outbound=self._links.outbound)
        base = run.git.merge_base(ref)
        run.git.download_changes(base)
        try:
            self._additions = Additions(base, run.git, run.locator)
            answers = [(place.target, self._additions.has(place)) for place in places]
        except GitError as error:
            raise LinkguardError(f"cannot compare with {ref!r}: {error}") from None
        self._knows_added = all(is_added is not None for _, is_added in answers)
        return frozenset(target for target, is_added in answers if is_added)

    def _unless_added(self, finding: Finding) -> Finding:
        assert self._additions
        is_added = self._additions.has(finding) if finding.outbound else True
        if is_added is None and RANK[finding.severity] >= RANK["warning"]:  # neither blamed nor excused
            reason = f"{finding.reason} (git cannot tell whether this change added the link)"
            return replace(finding, severity="warning", reason=reason)
        return replace(finding, excused="since") if is_added is False else finding
