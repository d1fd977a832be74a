"""Finds the name that a typo was meant to be, in time that does not grow with the site."""

import unicodedata
from bisect import bisect
from collections.abc import Iterable

lazy from rapidfuzz.distance import OSA

_NEIGHBOURS = 30


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Names:
    def __init__(self, names: Iterable[str]) -> None:
        self._spellings: dict[str, list[str]] = {}
        for name in sorted(set(names)):
            self._spellings.setdefault(_folded(name), []).append(name)
        self._by_start = sorted(self._spellings)
        self._by_end = sorted(name[::-1] for name in self._spellings)

    def other_cases(self, name: str) -> list[str]:
        """Returns the names that differ only in letter case or Unicode normal form."""
        return self._spellings.get(_folded(name), [])

    def nearest(self, name: str, typos: int) -> str | None:
        """Returns the closest other name within that many typos."""
        # A near miss shares its start or its end with the right name, so it sorts close to it.
        folded = _folded(name)
        candidates = _around(self._by_start, folded)
        for backwards in _around(self._by_end, folded[::-1]):
            candidates.append(backwards[::-1])
        best, fewest = None, typos + 1
        for other in sorted(candidates):
            distance = OSA.distance(folded, other, score_cutoff=typos)
            if distance < fewest and self._spellings[other][0] != name:
                best, fewest = self._spellings[other][0], distance
        return best


def _around(names: list[str], name: str) -> list[str]:
    at = bisect(names, name)
    return names[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
