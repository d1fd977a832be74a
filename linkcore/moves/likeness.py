"""Whether a text is an older one in a new place, and on what evidence. Pure."""

import os
import re
from collections.abc import Iterable, Set
from enum import Enum
from functools import cached_property

from linkcore.source import format_of
from linkcore.source.files import SourceFile
from linkcore.source.names import is_index

_PHRASE_LENGTH = 3  # words
_MOST = 0.5
# Scripts that put no space between words count each character as one.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[^\W_]+")
# A move changes where links lead, and readers see none of these.
_UNSEEN = re.compile(
    r"(?sm) <!--.{0,5000}?--> | \]\([^()\n]*\) | ^\ *\[[^\]\n]+\]:[^\n]* | </?[a-zA-Z][^<>]*>", re.X
)
_SENTENCE_END = re.compile(r"\n|[.!?。] ")


class MatchEvidence(Enum):
    """Why one page or section is taken for another. The value ends a sentence about the two."""

    IDENTICAL = "they are the same, byte for byte"
    OWN_TEXT = "they share most of their own text"
    BOILERPLATE = "the text that they share may be only boilerplate"
    NAME = "only the name is the same"
    PLACE = "only its place on the page is the same"
    MERGED = "its text is now part of something else"
    COPY = "that page had the same text before, so nothing has moved there"
    TIED = "another fits just as well"

    @property
    def is_proof(self) -> bool:
        return self in (MatchEvidence.IDENTICAL, MatchEvidence.OWN_TEXT)

    @property
    def doubt(self) -> str:
        """Why a fix that rests on it is only a guess; empty if it is proof."""
        return "" if self.is_proof else self.value


def weaker(first: MatchEvidence, second: MatchEvidence) -> MatchEvidence:
    """Returns what two steps prove together."""
    return second if first.is_proof else first


def words_of(text: str) -> list[str]:
    return _WORD.findall(_UNSEEN.sub(" ", text).casefold())


def phrases_of(text: str) -> set[str]:
    """Returns each run of a few words in a text. A shorter text is one phrase."""
    words = words_of(text)
    if 0 < len(words) < _PHRASE_LENGTH:
        return {" ".join(words)}
    return {" ".join(words[n : n + _PHRASE_LENGTH]) for n in range(len(words) - _PHRASE_LENGTH + 1)}


def share(phrases: Set[str], within: Set[str]) -> float:
    """Returns the part of `phrases` that `within` has too."""
    return len(phrases & within) / len(phrases) if phrases else 0.0


def telling_name(path: str) -> str:
    """Returns a file's name without its ending, or nothing for a name that any folder may have."""
    name = os.path.splitext(os.path.basename(path))[0].casefold()
    return "" if is_index(path) or name == "__init__" else name


class Prose:
    """A document, ready to be compared."""

    def __init__(self, name: str, title: str, body: str, headings: Iterable[str] = ()) -> None:
        self.name = name
        self.title = words_of(title)
        self._body = _UNSEEN.sub(" ", body)
        self._headings = {tuple(words_of(heading)) for heading in headings}

    @classmethod
    def of_file(cls, path: str, data: bytes) -> Prose:
        source = SourceFile(path, path, data, format_of(path), python_markdown=True)
        start = end = 0
        if field := source.metadata.get("title"):
            start, end = source.line_starts[source.line(field.start) - 1], field.end
        elif source.headings:
            start, end = source.headings[0].start, source.headings[0].end
        headings = (heading.title + heading.attributes for heading in source.headings)
        return cls(telling_name(path), source.title, source.text[:start] + source.text[end:], headings)

    @cached_property
    def phrases(self) -> set[str]:
        return {phrase for part in re.split(r"\n\s*\n", self._body) for phrase in phrases_of(part)}

    def has_each_sentence_of(self, other: Prose, boilerplate: Set[str]) -> bool:
        """Whether this text keeps most of each sentence of the other. Its headings and boilerplate may go."""
        words = set(words_of(self._body))
        lines = [line for line in other._body.split("\n") if tuple(words_of(line)) not in other._headings]
        for sentence in _SENTENCE_END.split("\n".join(lines)):
            own_words, phrases = words_of(sentence), phrases_of(sentence)
            if own_words == other.title or share(phrases, boilerplate) >= _MOST:
                continue
            if len(own_words) < _PHRASE_LENGTH:
                if not words.issuperset(own_words):
                    return False
            elif share(phrases, self.phrases) < _MOST:
                return False
        return True


def compare(old: Prose, new: Prose, boilerplate: Set[str]) -> MatchEvidence | None:
    """Returns the evidence that the new text is the old one.

    `boilerplate` holds the phrases that other documents have. None if nothing connects the two.
    """
    same_name = bool(old.name) and old.name == new.name
    same_title = bool(old.title) and old.title == new.title
    own = old.phrases - boilerplate
    if share(own, new.phrases) >= _MOST:
        # Pages made from one pattern share a name too, as aws/setup.md and gcp/setup.md do.
        if same_title or (same_name and not (old.title and new.title)):
            return MatchEvidence.OWN_TEXT
        if not same_name and share(new.phrases - boilerplate, own) < _MOST / 2:
            return MatchEvidence.MERGED
        # Boilerplate that no third document has shows in this way: what was the page's own is gone.
        return (
            MatchEvidence.OWN_TEXT
            if new.has_each_sentence_of(old, boilerplate)
            else MatchEvidence.BOILERPLATE
        )
    if not own and same_title and old.phrases <= new.phrases:
        return MatchEvidence.OWN_TEXT  # the title is all that it has of its own
    if share(old.phrases, new.phrases) >= _MOST:
        return MatchEvidence.OWN_TEXT if same_name and same_title else MatchEvidence.BOILERPLATE
    return MatchEvidence.NAME if same_name else None
