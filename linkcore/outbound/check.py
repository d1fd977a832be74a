"""Checks outbound links: from the cache where it can, and on the web for the rest."""

from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct, field

from linkcore import log, urls
from linkcore.forges.own import OwnRepositories
from linkcore.history import History
from linkcore.model import Verdict
from linkcore.net.network import Network
from linkcore.outbound.recall import Doubted, Gathered, Recalled, questions_about, recall, why_left_alone
from linkcore.progress import Progress
from linkcore.verdict import network as rules
from linkcore.verdict.evidence import Question
lazy from linkcore.outbound.gather import Gatherer


class Checked(Struct, kw_only=True):
    verdicts: dict[str, Verdict | None] = {}  # by target; None is fine
    skipped: dict[str, str] = {}  # target: the rule that leaves it alone
    unasked: set[str] = field(default_factory=set)
    cached: int = 0
    notes: list[str] = []
    portal: bool = False


class OutboundCheck:
    def __init__(
        self,
        network: Network,
        own: OwnRepositories,
        history: History,
        progress: Progress,
        added: Collection[str],
    ) -> None:
        """The `added` targets are asked first, and it is a warning if they cannot be."""
        self._network, self._settings = network, network.settings
        self._own, self._history, self._progress = own, history, progress
        self._added = frozenset(added)
        self._added_urls = frozenset(map(urls.without_fragment, added))

    def check(self, targets: Iterable[str], doubted: Doubted) -> Checked:
        checked = Checked()
        questions = self._open_questions(targets, checked)
        recalled = self._recall(questions, doubted)
        checked.verdicts |= self._amended(recalled.verdicts)
        checked.skipped |= recalled.skipped
        checked.cached = len(recalled.verdicts)

        due = self._in_order(recalled.due)
        taken = due[: self._settings.external_links.max_per_run or None]
        gathered = self._ask(taken, recalled)
        answered = [question for question in taken if question.url in gathered.evidence]
        late = [question for question in taken if question.url not in gathered.evidence]
        if answered:
            self._judge(answered, gathered, checked)
        self._leave(late, rules.OUT_OF_TIME, checked, is_reported=not self._network.interrupted)
        self._leave(due[len(taken) :], rules.OVER_MAX_PER_RUN, checked, is_reported=False)
        for target in checked.unasked & self._added:
            if verdict := checked.verdicts.get(target):
                checked.verdicts[target] = rules.as_added(verdict)
        return checked

    def _open_questions(self, targets: Iterable[str], checked: Checked) -> list[Question]:
        """Enters the targets that a rule skips or the clone settles, and returns the rest."""
        wanted = []
        for target in targets:
            if why := self._network.access.why_skipped(target):
                log.debug("%s is skipped: %s", target, why)
                checked.skipped[target] = why
            else:
                wanted.append(target)
        questions = questions_about(wanted, self._network)
        checked.verdicts |= self._own.settle(questions)
        return [question for question in questions if question.targets[0] not in checked.verdicts]

    def _recall(self, questions: list[Question], doubted: Doubted) -> Recalled:
        def doubted_once_amended(verdicts: dict[str, Verdict]) -> set[str]:
            amended = self._amended(verdicts)
            return doubted({target: verdict for target, verdict in amended.items() if verdict})

        return recall(self._network, questions, doubted_once_amended)

    def _amended(self, verdicts: Mapping[str, Verdict | None]) -> dict[str, Verdict | None]:
        return {target: self._own.amend(target, verdict) for target, verdict in verdicts.items()}

    def _in_order(self, questions: list[Question]) -> list[Question]:
        """Added links, then those never checked, then those unchecked the longest."""
        checked_at = self._history.last_checked([question.url for question in questions])
        return sorted(questions, key=lambda q: (q.url not in self._added_urls, checked_at.get(q.url, 0)))

    def _ask(self, questions: list[Question], recalled: Recalled) -> Gathered:
        questions = [question for question in questions if not self._own.is_private(question.url)]
        if not questions:
            return Gathered()
        gatherer = Gatherer(self._network, self._own, self._progress, recalled)
        return gatherer.gather(questions, self._added_urls)

    def _judge(self, questions: list[Question], gathered: Gathered, checked: Checked) -> None:
        conditions = gathered.conditions
        answers = [gathered.evidence[question.url].answer for question in questions]
        down_since = {}
        if not conditions.portal:
            unreached = rules.unreached_origins(answers, conditions)
            down_since = self._history.record_hosts(conditions.answered, unreached)
        outcomes = {}
        for question, answer in zip(questions, answers, strict=True):
            if why := why_left_alone(answer, self._network):
                checked.skipped.update(dict.fromkeys(question.targets, why))
                continue
            evidence, verdicts = gathered.evidence[question.url], []
            for target in question.targets:
                verdict = rules.judge_fresh(target, evidence, self._settings, conditions, down_since)
                verdict = self._own.amend(target, verdict)
                log.debug("%s: %s", target, verdict.code if verdict else "fine")
                verdicts.append(verdict)
                checked.verdicts[target] = verdict
                if verdict is None or verdict.kind == "dead":
                    continue
                if not rules.was_asked(answer, conditions, is_added=target in self._added):
                    checked.unasked.add(target)
            # A link that had no turn keeps its place at the head of the next run.
            if not conditions.portal and (answer.status or answer.fault != "given-up"):
                outcomes[question.url] = rules.has_worked(answer, verdicts, conditions)
        self._history.record_links(outcomes)
        checked.portal = conditions.portal
        if note := rules.explain(answers, conditions):
            checked.notes.append(note)

    def _leave(self, questions: list[Question], why: Verdict, checked: Checked, *, is_reported: bool) -> None:
        for question in questions:
            for target in question.targets:
                if self._own.is_private(target):
                    checked.verdicts[target] = self._own.private_verdict(target)
                    continue
                checked.unasked.add(target)
                if is_reported or (target in self._added and not self._network.interrupted):
                    checked.verdicts[target] = why
