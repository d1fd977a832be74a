"""Verdicts on links into the project's own repository, where the clone knows more than the host does."""

import re
from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple

from linkcore.model import Code, Fix, Verdict

_LINES = re.compile(r"L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?")
_VERSION = re.compile(r"(?P<prefix>.*?)(?P<numbers>\d{1,9}(?:\.\d{1,9})+)(?P<suffix>[-.+]?[A-Za-z][\w.-]*)?")
_FIRST_YEAR = 2000


class RepositoryCode(Code):
    FILE_REMOVED = "file-removed-by-branch"
    FILE_MOVED = "file-moved-by-branch"
    FILE_MAY_BE_NEW = "file-may-be-new"
    FILE_MAY_BE_REMOVED = "file-may-be-removed"
    FILE_CHANGED = "file-changed-by-branch"
    LINE_PAST_END = "line-past-end"
    TAG_TO_COME = "tag-to-come"
    PRIVATE = "own-repository-private"
    WRONG_EDIT_LINKS = "wrong-edit-links"


class MergeEffect(Enum):
    """What the checked-out branch does to a file of the branch that it will be merged into."""

    NONE = auto()
    ADDS = auto()
    CHANGES = auto()
    REMOVES = auto()
    KEEPS = auto()  # or adds it: all that is known is the outcome of the merge
    HAS = auto()  # with too little history to tell whether it adds it
    LACKS = auto()  # or whether it removes it


class FileFacts(NamedTuple):
    on_remote: bool = False  # False where the clone cannot tell, too
    effect: MergeEffect = MergeEffect.NONE

    @property
    def will_be_there(self) -> bool:
        return self.effect in (MergeEffect.ADDS, MergeEffect.KEEPS) or (self.on_remote and not self.may_go)

    @property
    def may_go(self) -> bool:
        return self.effect in (MergeEffect.REMOVES, MergeEffect.LACKS)


MAY_BE_NEW = Verdict(
    "unverifiable",
    "the file is in this branch but not on the host; the clone is too shallow to show if it is new",
    code=RepositoryCode.FILE_MAY_BE_NEW,
)
MAY_BE_REMOVED = Verdict(
    "unverifiable",
    "the file is on the host but not in this branch; the clone is too shallow to show if it was removed",
    code=RepositoryCode.FILE_MAY_BE_REMOVED,
)
ANCHOR_MAY_BE_NEW = Verdict(
    "unverifiable",
    "the host's page has no such anchor yet, but this branch changes the file",
    code=RepositoryCode.FILE_CHANGED,
)
PRIVATE = Verdict(
    "unverifiable",
    "the project's own repository does not show itself to strangers: it is private, or its URL is wrong",
    code=RepositoryCode.PRIVATE,
)


def removed(successor: Fix | None) -> Verdict:
    if successor:
        reason = "this branch moves the file, so the link breaks with the merge"
        return Verdict("suspect", reason, successor, code=RepositoryCode.FILE_MOVED)
    reason = "this branch removes the file, so the link breaks with the merge"
    return Verdict("suspect", reason, code=RepositoryCode.FILE_REMOVED)


def tag_to_come(tag: str) -> Verdict:
    reason = f"{tag} is not on the host yet; it seems to be the release that is being prepared"
    return Verdict("unverifiable", reason, code=RepositoryCode.TAG_TO_COME)


def wrong_edit_links(setting: str) -> Verdict:
    reason = f"the pages' edit links lead to no file; check the branch and the folder in `{setting}`"
    return Verdict("suspect", reason, code=RepositoryCode.WRONG_EDIT_LINKS)


def last_line_of(fragment: str) -> int:
    """Returns the last line that `L5` or `L5-L9` names, or 0 for any other fragment."""
    match = _LINES.fullmatch(fragment)
    return max(map(int, match.groups("0"))) if match else 0


def judge_line(fragment: str, content: bytes) -> Verdict | None:
    wanted, count = last_line_of(fragment), max(len(content.splitlines()), 1)
    if wanted <= count:
        return None
    reason = f"the file has no line {wanted}; its last is {count}"
    return Verdict("remote-anchor", reason, code=RepositoryCode.LINE_PAST_END)


def is_version(tag: str) -> bool:
    return _VERSION.fullmatch(tag) is not None


def is_next_version(tag: str, tags: Collection[str]) -> bool:
    """Whether it is one step on from the newest of its series, as 1.4.3, 1.5.0 and 2.0.0 are from 1.4.2."""
    wanted = _VERSION.fullmatch(tag)
    if not wanted or tag in tags:
        return False
    numbers = _numbers(wanted)
    released: set[tuple[int, ...]] = set()
    previewed: set[tuple[int, ...]] = set()
    for other in filter(None, map(_VERSION.fullmatch, tags)):
        if other["prefix"] != wanted["prefix"]:
            continue
        if other["suffix"]:
            previewed.add(_numbers(other))
        else:
            released.add(_numbers(other))
    known = released | previewed
    if not known:  # the first release, unless its tags are spelled another way
        return not any(map(_VERSION.fullmatch, tags)) and numbers <= (1, 0, 0)
    if numbers in released:
        return False
    if numbers >= max(known):
        return numbers in previewed or numbers[0] >= _FIRST_YEAR or _follows(numbers, max(known))
    same_series = [other for other in known if other[:2] == numbers[:2]]
    return bool(same_series) and _follows(numbers, max(same_series))


def _numbers(version: re.Match[str]) -> tuple[int, ...]:
    numbers = tuple(map(int, version["numbers"].split(".")))
    return numbers + (0,) * (3 - len(numbers))


def _follows(numbers: tuple[int, ...], last: tuple[int, ...]) -> bool:
    for place, (new, old) in enumerate(zip(numbers, last, strict=False)):
        if new != old:
            return new == old + 1 and not any(numbers[place + 1 :])
    return False
