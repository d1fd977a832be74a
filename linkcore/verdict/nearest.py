"""Finds the name that a typo was meant to be, in time that does not grow with the site."""

import unicodedata
from bisect import bisect
from collections.abc import Iterable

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
        """The names that differ only in letter case or Unicode normal form."""
        return self._spellings.get(_folded(name), [])

    def nearest(self, name: str, typos: int) -> str | None:
        from rapidfuzz.distance import OSA

        # A near miss shares its start or its end with the right name, so it sorts close to it.
        name = _folded(name)
        candidates = _around(self._by_start, name) + [n[::-1] for n in _around(self._by_end, name[::-1])]
        distances = ((OSA.distance(name, other, score_cutoff=typos), other) for other in candidates)
        distance, best = min(distances, default=(typos + 1, ""))
        return self._spellings[best][0] if distance <= typos else None


def _around(names: list[str], name: str) -> list[str]:
    at = bisect(names, name)
    return names[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
