"""Which section of today is an old one, by its text. Pure."""

from collections.abc import Iterable, Set
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from linkcore.extract.outline import Section, sections_of
from linkcore.moves.likeness import MatchEvidence, phrases_of, share, words_of
from linkcore.source.files import SourceFile
from linkcore.source.headings import name_of_title

_MOST = 0.5
_CLEAR_LEAD = 0.2
# Phrases. Fewer, such as "Coming soon", may be under another title by chance.
_ENOUGH_ON_ITS_PAGE = 3
_ENOUGH_ELSEWHERE = 8


class Outline:
    """A page or a source as its sections, indexed so that seeking all of them takes linear time."""

    def __init__(self, sections: list[Section]) -> None:
        self.sections = sections
        self.names = [name_of_title(section.title) for section in sections]
        self._slots: dict[Outline, dict[int, int]] = {}

    @classmethod
    def of_page(cls, page: bytes | None) -> Outline:
        return cls(sections_of(page) if page else [])

    @classmethod
    def of_source(cls, source: SourceFile) -> Outline:
        """Returns the outline that has one section for each of the source's headings."""
        ends = [*(heading.start for heading in source.headings), len(source.text)][1:]
        pairs = zip(source.headings, ends, strict=True)
        return cls([Section(h.level, h.words, source.text[h.end : end], h.stated_id) for h, end in pairs])

    @cached_property
    def phrases(self) -> list[set[str]]:
        """The phrases of each section."""
        return [phrases_of(section.text) for section in self.sections]

    @cached_property
    def by_phrase(self) -> dict[str, list[int]]:
        """The positions of the sections that have each phrase."""
        return _positions(self.phrases)

    @cached_property
    def by_name(self) -> dict[str, list[int]]:
        pairs = zip(self.sections, self.names, strict=True)
        return _positions([name] if section.level else [] for section, name in pairs)

    @cached_property
    def by_anchor(self) -> dict[str, list[int]]:
        return _positions(filter(None, (section.anchor, *section.kept_anchors)) for section in self.sections)

    def counterpart(self, position: int, other: Outline) -> int | None:
        """Returns where a section is in the page's other form, which is its source or its built page."""
        anchor = self.sections[position].anchor
        for candidate in other.by_anchor.get(anchor, ()):
            if other.sections[candidate].anchor == anchor:
                return candidate
        own, namesakes = (outline.by_name.get(self.names[position], []) for outline in (self, other))
        if position in own and len(own) == len(namesakes):
            return namesakes[own.index(position)]
        linkable = [each for each in namesakes if other.sections[each].anchor]  # a theme may repeat the title
        return linkable[0] if len(own) == len(linkable) == 1 else None

    def slots_in(self, later: Outline) -> dict[int, int]:
        """Returns for each heading the one of a later outline that stands between the same neighbours."""
        if later not in self._slots:
            slots = self._slots[later] = {}
            matcher = SequenceMatcher(None, self.names, later.names, autojunk=False)
            for _, start, stop, new_start, new_stop in matcher.get_opcodes():
                if stop - start == new_stop - new_start:
                    slots.update(zip(range(start, stop), range(new_start, new_stop), strict=True))
        return self._slots[later]


def _positions(keys_by_section: Iterable[Iterable[str]]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, keys in enumerate(keys_by_section):
        for key in keys:
            positions.setdefault(key, []).append(position)
    return positions


class Successor(NamedTuple):
    page: str
    position: int  # in that page's outline
    evidence: MatchEvidence
    score: float = 1.0


class OldSection:
    """One section of a page as it used to be."""

    def __init__(self, outline: Outline, index: int) -> None:
        self._outline, self._index = outline, index
        self.section, self._name = outline.sections[index], outline.names[index]
        self._phrases = outline.phrases[index]
        # Sections on macOS and on iOS may differ in a few words, and those decide.
        self._own = {phrase for phrase in self._phrases if len(outline.by_phrase[phrase]) == 1}

    def on_its_page(self, page: str, now: Outline) -> Successor | None:
        """Returns the section that it has become in today's outline of its own page."""
        slot = self._outline.slots_in(now).get(self._index)
        if slot is not None and self._is_unchanged(now, slot):
            return Successor(page, slot, MatchEvidence.OWN_TEXT)
        found = []
        for successor in self._holders(page, now):
            name = now.names[successor.position]
            if name != self._name and name in self._outline.by_name:
                successor = successor._replace(evidence=MatchEvidence.MERGED)
            elif self._is_too_short(name, _ENOUGH_ON_ITS_PAGE):
                successor = successor._replace(evidence=MatchEvidence.BOILERPLATE)
            found.append(successor)
        if not found and slot is not None:
            return Successor(page, slot, MatchEvidence.PLACE)
        return _best(found)

    def on_other_pages(self, outlines: dict[str, Outline]) -> Successor | None:
        """Returns the section of these pages that it has become."""
        found = []
        for page, outline in outlines.items():
            for successor in self._holders(page, outline):
                if self._is_too_short(outline.names[successor.position], _ENOUGH_ELSEWHERE):
                    successor = successor._replace(evidence=MatchEvidence.BOILERPLATE)
                found.append(successor)
        return _best(found)

    def is_among(self, phrases: Set[str]) -> bool:
        """Whether most of its own text is among these phrases."""
        return share(self._own, phrases) >= _MOST

    def _is_too_short(self, new_name: str, enough: int) -> bool:
        return new_name != self._name and len(self._own) < enough

    def _holders(self, page: str, outline: Outline) -> list[Successor]:
        """Returns the sections that have most of the old text."""
        holders = []
        for position in sorted({n for phrase in self._own for n in outline.by_phrase.get(phrase, ())}):
            phrases = outline.phrases[position]
            score = share(self._own, phrases)
            if not outline.sections[position].level or score < _MOST or share(self._phrases, phrases) < _MOST:
                continue
            is_a_part = share(phrases, self._phrases) < _MOST / 2 and outline.names[position] != self._name
            evidence = MatchEvidence.MERGED if is_a_part else MatchEvidence.OWN_TEXT
            holders.append(Successor(page, position, evidence, score))
        return holders

    def _is_unchanged(self, now: Outline, slot: int) -> bool:
        """Whether that slot has the same text. A heading with no text is known by the sections under it."""
        for old, new in zip(self._outline.sections[self._index :], now.sections[slot:], strict=False):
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
        return best._replace(evidence=MatchEvidence.TIED)
    return best
