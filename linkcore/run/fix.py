"""`fix`: checks, looks for the fixes that cost more requests, and edits the sources."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from msgspec.structs import replace

from linkcore.classes import DEFAULT_SEVERITY, Kind
from linkcore.context import Run
from linkcore.errors import LinkguardError
from linkcore.generators.base import Project
from linkcore.mend.plan import Plan
from linkcore.mend.web import with_proved_twin, with_secure_twins, with_snapshots
from linkcore.mend.write import only_writer
from linkcore.model import Finding, Result
from linkcore.run.pipeline import conclude, find, judge_links
from linkcore.settings import Settings

Review = Callable[[list[Finding]], set[int]]  # given guesses, the positions of those to write

_WRITTEN_FROM_THE_WEB: tuple[Kind, ...] = ("dead", "permanent")


class Fixes(NamedTuple):
    result: Result
    diff: str
    failed: bool  # a file could not be written, or the build is too old to go by


def fix(
    project: Project,
    settings: Settings,
    only: Collection[Kind],
    *,
    apply: bool,
    quiet: bool,
    review: Review | None = None,
) -> Fixes:
    """Checks, plans the fixes of these classes or of all, and with `apply` writes the sure ones."""
    kinds = only or DEFAULT_SEVERITY
    with Run(project, settings, quiet=quiet) as run:
        confirm: list[Kind] = []
        if apply:
            run.exits.enter_context(only_writer(settings.state_dir(project.root), project.root))
            confirm = [kind for kind in _WRITTEN_FROM_THE_WEB if kind in kinds]
        judged = judge_links(run, confirm=confirm)
        if judged.outbound.verdicts and not judged.outbound.portal:
            judged = judged._replace(outbound=with_secure_twins(run, judged.outbound, kinds))
        found = find(run, judged)
        chosen = [with_proved_twin(finding, judged.outbound) for finding in found if finding.kind in kinds]
        if not judged.outbound.portal:
            chosen = with_snapshots(run, chosen)
        if review and not run.interrupted:
            run.progress.end()
            chosen = _reviewed(chosen, review)
        plan = Plan(chosen, run.locator)
        diff = plan.diff()
        chosen = plan.apply() if apply and not run.interrupted else plan.findings
        # The baseline and the history must see the other classes too, or they would count as mended.
        result = conclude(run, judged, chosen + [finding for finding in found if finding.kind not in kinds])
    result.interrupted |= plan.interrupted
    del result.findings[len(chosen) :]
    failures = plan.failures + _staleness(project)
    result.notes += failures
    return Fixes(result, diff, bool(failures))


def _staleness(project: Project) -> list[str]:
    try:
        project.require_fresh_build()
    except LinkguardError as error:
        return [f"No internal link is mended, since {error}."]
    return []


def _reviewed(findings: list[Finding], review: Review) -> list[Finding]:
    """Asks the user about the guesses, and makes those that are accepted sure."""
    guesses = {n: f.fix for n, f in enumerate(findings) if f.fix and f.fix.guess and not f.manual}
    if not guesses:
        return findings
    accepted = review([findings[n] for n in guesses])
    findings = list(findings)
    for position, (n, guess) in enumerate(guesses.items()):
        if position in accepted:
            findings[n] = replace(findings[n], fix=replace(guess, guess=False, doubt=""))
    return findings
