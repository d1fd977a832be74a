"""The rules that lead nowhere, or in a loop."""

import re
from bisect import bisect_left
from collections.abc import Collection

from linkcore import urls
from linkcore.hosting.routing import End, FileAt, Hosting
from linkcore.hosting.rules import PLACEHOLDER, Effect, Rule, RuleMatch
from linkcore.model import Code, Place, Problem, Verdict


class RuleFault(Code):
    LEADS_NOWHERE = "rule-leads-nowhere"
    LOOPS = "rule-loops"


def faulty_rules(hosting: Hosting, file_at: FileAt, files: Collection[str] = ()) -> list[Problem]:
    """Returns a problem for each rule that leads nowhere, or in a loop.

    `files` are the build's; with them, a rule into a folder that is not there is found too.
    """
    check = _RuleCheck(hosting, file_at, files)
    problems = []
    for rule in hosting.rules:
        if rule.understood and rule.status < 400 and (problem := check.problem_of(rule)):
            problems.append(problem)
    return problems


class _RuleCheck:
    def __init__(self, hosting: Hosting, file_at: FileAt, files: Collection[str]) -> None:
        self._hosting = hosting
        self._file_at = file_at
        self._files = sorted(files)
        self._sources: list[str] | None = None

    def problem_of(self, rule: Rule) -> Problem | None:
        """Returns the problem of a rule that loops or leads to no file."""
        placeholder = re.search(PLACEHOLDER, rule.destination)
        start = rule.destination[: placeholder.start()] if placeholder else rule.destination
        has_many_targets = placeholder and "?" not in start and "#" not in start
        route = self._hosting.route_of(RuleMatch(rule, start), self._hosting.site_url)
        if route.effect in (Effect.UNKNOWN, Effect.GONE) or not self._hosting.is_on_site(route.url):
            return None
        if has_many_targets:
            return self._of_many_targets(rule, route.url)
        if rule.status == 200:
            end = End(None, route.url, self._file_at(route.url))
        else:
            end = self._hosting.follow(route.url, self._file_at)
        if end.effect is Effect.LOOP and rule in end.rules:
            return _loop(rule, route.url)
        # Where a later rule of the chain is at fault, that one is reported.
        is_caught = end.effect in (Effect.GONE, Effect.FALLBACK) and len(end.rules) == 1
        if is_caught or (end.effect is None and end.file is None):
            return _dead_end(rule, route.url, "the build has no such file")
        if end.file is None and end.rule and re.search(PLACEHOLDER, end.rule.destination):
            is_absent = end.effect in (Effect.REDIRECT, Effect.REWRITE) and self._hosting.is_on_site(end.url)
            if is_absent:
                return _dead_end(rule, route.url, f"{end.rule.place} passes it on to no file")
        return None

    def _of_many_targets(self, rule: Rule, start: str) -> Problem | None:
        """Returns the problem of a rule with a placeholder in its destination.

        `start` is the URL that all its targets begin with.
        """
        folder = urls.decode(start.removeprefix(self._hosting.site_url)).rstrip("/")
        has_files = not self._files or _any_starts_with(self._files, folder)
        if has_files and not rule.forced:
            return None  # it may loop for a page that is not there, but it works for the others
        if rule.pattern.path:
            end = self._hosting.follow(self._hosting.url_of(rule.pattern.path), self._file_at)
            if end.effect is Effect.LOOP and rule in end.rules[1:]:
                return _loop(rule, start) if all(r.forced for r in end.rules) or not has_files else None
        if has_files or self._is_ruled(start):
            return None
        return _dead_end(rule, start, "the build has nothing there")

    def _is_ruled(self, start: str) -> bool:
        """Whether some other rule takes URLs that begin so."""
        if self._sources is None:
            self._sources = sorted(self._hosting.url_of(rule.pattern.path) for rule in self._hosting.rules)
        route = self._hosting.route(start + "any", False)
        if route and route.effect not in (Effect.GONE, Effect.FALLBACK):
            return True
        return _any_starts_with(self._sources, start)


def _any_starts_with(names: list[str], start: str) -> bool:
    position = bisect_left(names, start)
    return position < len(names) and names[position].startswith(start)


def _loop(rule: Rule, target: str) -> Problem:
    return _problem(rule, target, f"the rule for {rule.source} redirects in a loop", RuleFault.LOOPS)


def _dead_end(rule: Rule, target: str, why: str) -> Problem:
    return _problem(rule, target, f"the rule for {rule.source} leads nowhere: {why}", RuleFault.LEADS_NOWHERE)


def _problem(rule: Rule, target: str, reason: str, code: RuleFault) -> Problem:
    place = Place(rule.file, rule.line, rule.destination)
    return Problem(target, Verdict("suspect", reason, code=code), [], place=place)
