"""Which of today's findings the baseline accepted, and which of its entries are mended."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from linkcore.classes import CLASSES, REMOVALS, UNSETTLED
from linkcore.excuses.baseline_file import GENERATED, Entry
from linkcore.source import is_prose

_BADNESS = {kind: 0 if kind in UNSETTLED else len(CLASSES) - n for n, kind in enumerate(CLASSES)}

Entries = list[Entry]  # those for one URL in one file


class KnownFiles(Protocol):
    """What is known of the project's files today."""

    def exists(self, file: str) -> bool: ...
    def is_built(self, file: str) -> bool: ...
    def was_renamed(self, old: str, new: str) -> bool: ...


class Matches(NamedTuple):
    accepted: set[Entry]  # of today's
    gone: list[Entry]  # of the baseline's


class _Rule(NamedTuple):
    """An old and a new entry are one link if they have the same key, and the pair holds."""

    key: Callable[[Entry], object]
    holds: Callable[[Entry, Entry], bool]


def compare(old: list[Entry], current: Iterable[Entry], tree: KnownFiles) -> Matches:
    accepted: set[Entry] = set()
    lasting: set[Entry] = set()
    for before, after in _pairs(_by_link(old), _by_link(current), tree):
        tolerated = max(map(_tolerance, before))
        worst_today = max(_BADNESS[entry.kind] for entry in after)
        for entry in after:
            if _BADNESS[entry.kind] <= tolerated and not _has_spread(before[0], entry):
                accepted.add(entry)
        lasting.update(entry for entry in before if _BADNESS[entry.kind] <= worst_today)
    return Matches(accepted, [entry for entry in old if entry not in lasting])


def _tolerance(entry: Entry) -> int:
    """Returns how bad a finding may be for this entry to accept it.

    A forgotten sub-path is `suspect` offline, and an error once its host is asked. It is one fault.
    """
    is_unconfirmed = entry.kind == "suspect" and not entry.outbound
    return max(_BADNESS.values()) if is_unconfirmed else _BADNESS[entry.kind]


def _has_spread(old: Entry, new: Entry) -> bool:
    return old.pages > 0 and new.pages >= 2 * old.pages


def _by_link(entries: Iterable[Entry]) -> list[Entries]:
    links = defaultdict(list)
    for entry in entries:
        links[entry.file, entry.url, entry.masked].append(entry)
    return list(links.values())


def _rules(tree: KnownFiles) -> list[_Rule]:
    """Returns the rules that pair an old entry with a new one, from the surest to the weakest."""

    def has_left_its_file(old: Entry, new: Entry) -> bool:
        # A link with no known source is filed under the first page that has it, which can change.
        is_unplaced = old.context == GENERATED or tree.is_built(old.file) or old.kind in REMOVALS
        return is_unplaced or not tree.exists(old.file)

    def is_in_the_renamed_file(old: Entry, new: Entry) -> bool:
        if not old.context:  # of version 1
            return has_left_its_file(old, new)
        if tree.exists(old.file):
            return False
        has_same_text = old.context == new.context and old.context != GENERATED
        return has_same_text or tree.was_renamed(old.file, new.file)

    return [
        _Rule(lambda entry: (entry.file, entry.url), lambda old, new: True),
        # A theme's link is spelled with site_url, so only its target lasts.
        _Rule(lambda entry: (entry.file, _target(entry)), lambda old, new: True),
        _Rule(_target, has_left_its_file),
        # `#install` and `logo.png` lead elsewhere from each file.
        _Rule(lambda entry: entry.url, is_in_the_renamed_file),
    ]


def _target(entry: Entry) -> tuple[bool, str]:
    """Returns the key by which entries with one target are paired.

    To accept a page's removal is not to accept the links to it.
    """
    return entry.kind in REMOVALS, entry.target or entry.url


def _pairs(was: list[Entries], now: list[Entries], tree: KnownFiles) -> list[tuple[Entries, Entries]]:
    """Pairs old links with current ones, each at most once, so that a copy of an accepted link is new."""
    pairs = []
    unlocated = [old for old in was if not old[0].context and tree.is_built(old[0].file)]
    for rule in _rules(tree):
        waiting = defaultdict(list)
        for old in was:
            waiting[rule.key(old[0])].append(old)
        unpaired = []
        for new in now:
            if partner := _take_partner(waiting[rule.key(new[0])], new[0], rule):
                pairs.append((partner, new))
            else:
                unpaired.append(new)
        was = [old for group in waiting.values() for old in group]
        now = unpaired
    return pairs + _located_since(unlocated, now)


def _take_partner(candidates: list[Entries], new: Entry, rule: _Rule) -> Entries | None:
    for index in reversed(range(len(candidates))):
        old = candidates[index][0]
        if old.masked in ("", new.masked) and rule.holds(old, new):
            return candidates.pop(index)
    return None


def _located_since(unlocated: list[Entries], now: list[Entries]) -> list[tuple[Entries, Entries]]:
    """Pairs entries that were filed under a built page with the places now known for their links.

    Version 1 filed all copies of a generated link under one built page. Each now has its own source.
    """
    by_cause = {_cause(old[0]): old for old in unlocated}
    pairs = []
    for new in now:
        is_typed_in_a_page = new[0].context != GENERATED and is_prose(new[0].file)
        if not is_typed_in_a_page and (old := by_cause.get(_cause(new[0]))):
            pairs.append((old, new))
    return pairs


def _cause(entry: Entry) -> str:
    return entry.url if entry.url.startswith("#") else (entry.target or entry.url).partition("#")[0]
