"""Which section of today is an old one, by its text. Pure."""

from difflib import SequenceMatcher
from typing import NamedTuple

from linkcore.moves.likeness import Grounds, phrases_of, share, words_of
from linkcore.moves.outline import Outline, Section

_MOST = 0.5
_CLEAR_LEAD = 0.2
# Phrases. Fewer, such as "Coming soon", may be under another title by chance.
_ENOUGH_ON_ITS_PAGE = 3
_ENOUGH_ELSEWHERE = 8


class Successor(NamedTuple):
    page: str
    position: int  # in that page's outline
    evidence: Grounds
    score: float = 1.0


class OldSection:
    """One section of a page as it used to be."""

    def __init__(self, outline: Outline, index: int) -> None:
        self._outline, self._index = outline, index
        self.section = outline[index]
        self._phrases = phrases_of(self.section.text)
        # Sections on macOS and on iOS may differ in a few words, and those decide.
        self._own = set(self._phrases)
        for sibling in outline[:index] + outline[index + 1 :]:
            self._own -= phrases_of(sibling.text)

    def on_its_page(self, page: str, now: Outline) -> Successor | None:
        slot = self._slot(now)
        if slot is not None and self._is_unchanged(now, slot):
            return Successor(page, slot, Grounds.OWN_TEXT)
        other_names = {section.name for section in self._outline} - {self.section.name}
        found = []
        for successor in self._holders(page, now):
            if now[successor.position].name in other_names:
                successor = successor._replace(evidence=Grounds.MERGED)
            elif self._is_too_short(now[successor.position], _ENOUGH_ON_ITS_PAGE):
                successor = successor._replace(evidence=Grounds.BOILERPLATE)
            found.append(successor)
        if not found and slot is not None:
            return Successor(page, slot, Grounds.PLACE)
        return _best(found)

    def on_other_pages(self, outlines: dict[str, Outline]) -> Successor | None:
        found = []
        for page, outline in outlines.items():
            for successor in self._holders(page, outline):
                if self._is_too_short(outline[successor.position], _ENOUGH_ELSEWHERE):
                    successor = successor._replace(evidence=Grounds.BOILERPLATE)
                found.append(successor)
        return _best(found)

    def is_in(self, text: str) -> bool:
        return share(self._own, phrases_of(text)) >= _MOST

    def _is_too_short(self, candidate: Section, enough: int) -> bool:
        return candidate.name != self.section.name and len(self._own) < enough

    def _holders(self, page: str, outline: Outline) -> list[Successor]:
        """The sections that have most of the old text."""
        holders = []
        for position, section in enumerate(outline):
            phrases = phrases_of(section.text)
            score = share(self._own, phrases)
            if not section.level or score < _MOST or share(self._phrases, phrases) < _MOST:
                continue
            is_a_part = share(phrases, self._phrases) < _MOST / 2 and section.name != self.section.name
            holders.append(
                Successor(page, position, Grounds.MERGED if is_a_part else Grounds.OWN_TEXT, score)
            )
        return holders

    def _slot(self, now: Outline) -> int | None:
        """The heading that stands where the old one stood, between the same neighbours."""
        before, after = ([section.name for section in outline] for outline in (self._outline, now))
        for _, start, stop, new_start, new_stop in SequenceMatcher(None, before, after, False).get_opcodes():
            if start <= self._index < stop and stop - start == new_stop - new_start:
                return new_start + self._index - start
        return None

    def _is_unchanged(self, now: Outline, slot: int) -> bool:
        """A heading with no text of its own is known by the sections under it."""
        for old, new in zip(self._outline[self._index :], now[slot:], strict=False):
            words = words_of(old.text)
            if words != words_of(new.text):
                return False
            if old is self.section:
                if words:
                    return bool(self._own)
            elif old.level <= self.section.level:
                return False
            elif words:
                return True
        return False


def _best(found: list[Successor]) -> Successor | None:
    if not found:
        return None
    best, *others = sorted(found, key=lambda one: (one.evidence.is_proof, one.score), reverse=True)
    if any(other.evidence.is_proof and best.score - other.score < _CLEAR_LEAD for other in others):
        return best._replace(evidence=Grounds.TIED)
    return best
