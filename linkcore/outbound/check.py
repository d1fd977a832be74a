"""Checks outbound links: from the cache where it can, and on the web for the rest."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial

from linkcore import log, urls
from linkcore.classes import Kind
from linkcore.context import Run
from linkcore.forges.edit_links import judge_edit_links
from linkcore.forges.own import own_repositories
from linkcore.links import Links
from linkcore.model import Outbound, Verdict
from linkcore.outbound.recall import Doubted, at_failing_severity, questions_about, recall, why_left_alone
from linkcore.verdict import network as rules
from linkcore.verdict.evidence import Evidence, Question
from linkcore.verdict.network import Conditions
lazy from linkcore.outbound.gather import Gatherer


def check_outbound(
    run: Run,
    links: Links,
    *,
    confirm: Collection[Kind] = (),
    added: Collection[str] = (),
    failing: Doubted | None = None,
) -> Outbound:
    """Judges a run's outbound links, and a few of its pages' edit links.

    The cache's word is not enough for what is `failing`, or of a class in `confirm`. The `added` targets are
    asked first, and it is a warning if they cannot be.
    """
    failing = failing or partial(at_failing_severity, run.settings)

    def doubted(verdicts: dict[str, Verdict]) -> set[str]:
        return failing(verdicts) | {target for target, verdict in verdicts.items() if verdict.kind in confirm}

    check = _OutboundCheck(run, added)
    outbound = check.check(links.outbound, doubted)
    if run.project.edit_links and not outbound.portal:
        outbound.problems = judge_edit_links(run.project, links, lambda urls: check.check(urls, set).verdicts)
    return outbound


class _OutboundCheck:
    def __init__(self, run: Run, added: Collection[str]) -> None:
        self._network, self._settings = run.network, run.settings
        self._own, self._history, self._progress = own_repositories(run), run.history, run.progress
        self._added = frozenset(added)
        self._added_urls = frozenset(map(urls.without_fragment, added))

    def check(self, targets: Iterable[str], doubted: Doubted) -> Outbound:
        """Judges targets from the cache, asks about the rest, and marks those that a limit leaves out."""
        outbound = Outbound()
        questions = self._open_questions(targets, outbound)

        due = self._in_order(self._recall(questions, doubted, outbound))
        taken = due[: self._settings.external_links.max_per_run or None]
        late = self._ask(taken, outbound)
        self._leave(late, rules.OUT_OF_TIME, outbound, is_reported=not self._network.interrupted)
        self._leave(due[len(taken) :], rules.OVER_MAX_PER_RUN, outbound, is_reported=False)
        for target in outbound.unasked & self._added:
            if verdict := outbound.verdicts.get(target):
                outbound.verdicts[target] = rules.as_added(verdict)
        return outbound

    def _open_questions(self, targets: Iterable[str], outbound: Outbound) -> list[Question]:
        """Enters the targets that a rule skips or the clone settles, and returns the rest."""
        wanted = []
        for target in targets:
            if why := self._network.access.why_skipped(target):
                log.debug("%s is skipped: %s", target, why)
                outbound.skipped[target] = why
            else:
                wanted.append(target)
        questions = questions_about(wanted, self._network)
        outbound.verdicts |= self._own.settle(questions)
        return [question for question in questions if question.targets[0] not in outbound.verdicts]

    def _recall(self, questions: list[Question], doubted: Doubted, outbound: Outbound) -> list[Question]:
        """Enters what the cache can answer, and returns the other questions."""

        def doubted_once_amended(verdicts: dict[str, Verdict]) -> set[str]:
            amended = self._amended(verdicts)
            return doubted({target: verdict for target, verdict in amended.items() if verdict})

        settled, outbound.verdicts = outbound.verdicts, {}
        due = recall(self._network, questions, doubted_once_amended, outbound)
        outbound.verdicts = settled | self._amended(outbound.verdicts)
        return due

    def _amended(self, verdicts: Mapping[str, Verdict | None]) -> dict[str, Verdict | None]:
        return {target: self._own.amend(target, verdict) for target, verdict in verdicts.items()}

    def _in_order(self, questions: list[Question]) -> list[Question]:
        """Sorts the questions: added links, then those never checked, then those unchecked the longest."""
        checked_at = self._history.last_checked([question.url for question in questions])
        return sorted(questions, key=lambda q: (q.url not in self._added_urls, checked_at.get(q.url, 0)))

    def _ask(self, questions: list[Question], outbound: Outbound) -> list[Question]:
        """Enters what the web answers, and returns the questions that got no answer."""
        public = [question for question in questions if not self._own.is_private(question.url)]
        if not public:
            return questions
        gatherer = Gatherer(self._network, self._own, self._progress)
        conditions = gatherer.gather(public, self._added_urls)
        if answered := [question for question in questions if question.url in gatherer.evidence]:
            self._judge(answered, gatherer.evidence, conditions, outbound)
        return [question for question in questions if question.url not in gatherer.evidence]

    def _judge(
        self,
        questions: list[Question],
        gathered: Mapping[str, Evidence],
        conditions: Conditions,
        outbound: Outbound,
    ) -> None:
        """Puts the verdicts on fresh evidence into `outbound`, and records the outcomes in the history."""
        answers = [gathered[question.url].answer for question in questions]
        down_since = {}
        if not conditions.portal:
            unreached = rules.unreached_origins(answers, conditions)
            down_since = self._history.record_hosts(conditions.answered, unreached)
        outcomes = {}
        for question, answer in zip(questions, answers, strict=True):
            if why := why_left_alone(answer, self._network):
                outbound.skipped.update(dict.fromkeys(question.targets, why))
                continue
            evidence, verdicts = gathered[question.url], []
            for target in question.targets:
                verdict = rules.judge_fresh(target, evidence, self._settings, conditions, down_since)
                verdict = self._own.amend(target, verdict)
                log.debug("%s: %s", target, verdict.code if verdict else "fine")
                verdicts.append(verdict)
                outbound.verdicts[target] = verdict
                if verdict is None or verdict.kind == "dead":
                    continue
                if not rules.was_asked(answer, conditions, is_added=target in self._added):
                    outbound.unasked.add(target)
            # A link that had no turn keeps its place at the head of the next run.
            if not conditions.portal and (answer.status or answer.fault != "given-up"):
                outcomes[question.url] = rules.has_worked(answer, verdicts, conditions)
        self._history.record_links(outcomes)
        outbound.portal = conditions.portal
        if note := rules.explain(answers, conditions):
            outbound.notes.append(note)

    def _leave(
        self, questions: list[Question], why: Verdict, outbound: Outbound, *, is_reported: bool
    ) -> None:
        for question in questions:
            for target in question.targets:
                if self._own.is_private(target):
                    outbound.verdicts[target] = self._own.private_verdict(target)
                    continue
                outbound.unasked.add(target)
                if is_reported or (target in self._added and not self._network.interrupted):
                    outbound.verdicts[target] = why
