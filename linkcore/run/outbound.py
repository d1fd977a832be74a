"""The stage that asks the web. What only the web needs is imported only for it."""

from collections.abc import Callable, Collection
from functools import partial

from msgspec import Struct

from linkcore.classes import RANK, UNSETTLED, Kind
from linkcore.context import Run
from linkcore.files import readable_folder
from linkcore.links import Links
from linkcore.model import Problem, Verdict
lazy from linkcore.forges.edit_links import judge_edit_links
lazy from linkcore.forges.own import OwnRepositories
lazy from linkcore.outbound.check import OutboundCheck
lazy from linkcore.outbound.early import EarlyAsker

# Of some targets' verdicts, the targets of those that would fail the run.
Failing = Callable[[dict[str, Verdict]], set[str]]


class Outbound(Struct, frozen=True, kw_only=True):
    """What became of each outbound target."""

    online: bool = True
    verdicts: dict[str, Verdict | None] = {}  # None is fine
    skipped: dict[str, str] = {}  # target: the rule that leaves it alone
    unasked: frozenset[str] = frozenset()  # never really asked, whether or not they have a verdict
    cached: int = 0
    notes: list[str] = []
    problems: list[Problem] = []  # that concern no one link of the pages
    portal: bool = False  # something answers in every host's name, so nothing more should be asked

    @property
    def unclear(self) -> frozenset[str]:
        """The targets of which no answer says whether they work."""
        return self.unasked | {
            url for url, found in self.verdicts.items() if found and found.kind in UNSETTLED
        }


def check_outbound(
    run: Run,
    links: Links,
    *,
    confirm: Collection[Kind] = (),
    added: Collection[str] = (),
    failing: Failing | None = None,
) -> Outbound:
    """The cache's word is not enough for what is `failing`, or of a class in `confirm`.

    The `added` targets go first.
    """
    if not run.settings.online:
        return not_asked(run, links)
    if not (links.outbound or run.project.edit_links):
        return Outbound()
    doubted = partial(_doubted, confirm, failing or partial(_at_failing_severity, run))
    check = OutboundCheck(run.network, _own_repositories(run), run.history, run.progress, added)
    checked = check.check(links.outbound, doubted)
    problems = []
    if run.project.edit_links and not checked.portal:
        problems = judge_edit_links(run.project, links, lambda urls: check.check(urls, set).verdicts)
    return Outbound(
        verdicts=checked.verdicts,
        skipped=checked.skipped,
        unasked=frozenset(checked.unasked),
        cached=checked.cached,
        notes=checked.notes,
        problems=problems,
        portal=checked.portal,
    )


def early_asker(run: Run, *, has_baseline: bool) -> EarlyAsker:
    """Makes the asker for a build. Only the check knows which cached failures a baseline excuses."""
    failing: Failing = (lambda _: set()) if has_baseline else partial(_at_failing_severity, run)
    return EarlyAsker(run.network, _own_repositories(run), failing)


def not_asked(run: Run, links: Links) -> Outbound:
    reason = "offline" if run.settings.offline else "outbound links are not checked"
    return Outbound(online=False, skipped=dict.fromkeys(links.outbound, reason))


def _own_repositories(run: Run) -> OwnRepositories:
    # A deployed site is not the one that this clone would build.
    has_clone = run.project.subject != "crawl" and (readable_folder(run.project.root) / ".git").exists()
    return OwnRepositories(run.network, run.project.repo_url, (lambda: run.git) if has_clone else None)


def _doubted(confirm: Collection[Kind], failing: Failing, verdicts: dict[str, Verdict]) -> set[str]:
    return failing(verdicts) | {target for target, verdict in verdicts.items() if verdict.kind in confirm}


def _at_failing_severity(run: Run, verdicts: dict[str, Verdict]) -> set[str]:
    failing = set()
    for target, verdict in verdicts.items():
        severity = run.settings.severity_of(verdict.kind)
        if severity and RANK[severity] >= RANK[run.settings.fail_on]:
            failing.add(target)
    return failing
