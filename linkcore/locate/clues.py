"""The line of a page's source that a generated link most likely comes from."""

import re
from functools import cached_property
from typing import NamedTuple

from linkcore import urls
from linkcore.locate.typed import is_absolute, split_link
from linkcore.source.files import SourceFile
from linkcore.source.names import page_slug
from linkcore.source.occurrences import Occurrence

_EXPRESSION = r"\{\{(?:(?!\{\{).)*?\}\}"
_FORMAT_FIELD = r"\{[^{}]*\}|%(?:\(\w+\))?s"

SHORTEST_CLUE = 4  # characters
_MACRO_MARKS = ("{{", "{%", ' exec="', "::: ")  # of templates, code that is run, and directives


class LinkPattern(NamedTuple):
    source: SourceFile
    line: int
    fixed: list[str]  # the parts around its blanks

    @property
    def weight(self) -> int:
        """How much it says about a link that fits."""
        return len(re.sub(r"\W|html$|^https?", "", "".join(self.fixed)))

    def fits(self, link: str) -> bool:
        if not link.startswith(self.fixed[0]) or not link.endswith(self.fixed[-1]):
            return False
        position = 0
        for part in self.fixed:
            position = link.find(part, position)
            if position < 0:
                return False
            position += len(part)
        return True


def patterns_in(sources: list[SourceFile]) -> list[LinkPattern]:
    """Returns the links with blanks in these sources, the most telling first."""
    patterns = []
    for source in sources:
        if not re.search(r"\{|%[(s]", source.text):
            continue
        for occurrence in source.scan.occurrences:
            pattern = LinkPattern(source, source.line(occurrence.start), _fixed_parts(occurrence))
            if len(pattern.fixed) > 1:
                patterns.append(pattern)
    return sorted(patterns, key=lambda pattern: pattern.weight, reverse=True)


def _fixed_parts(occurrence: Occurrence) -> list[str]:
    link = occurrence.link
    if occurrence.is_setting and is_absolute(link):
        return re.split(_FORMAT_FIELD, link)
    if "{{" not in link.removeprefix(split_link(link).prefix):  # the site's root is known, and no blank
        return [link]
    return re.split(_EXPRESSION, link)


class Clue(NamedTuple):
    line: int | None
    why: str  # for the message


class SourceClues:
    def __init__(self, source: SourceFile) -> None:
        self.source = source

    def heading(self, link: str) -> Clue | None:
        """Returns the heading that a table of contents means, which the page may name otherwise."""
        headings = self.source.headings if link.startswith("#") else None
        position = headings.position_of(urls.decode(link[1:])) if headings else None
        if headings is None or position is None:
            return None
        heading, why = headings[position], "the table of contents has it for this heading"
        first = next(iter(headings.named(heading.name)), position)
        if first < position and not heading.stated_id:
            why += f", which repeats the one on line {self.source.line(headings[first].start)}; reword either"
        return Clue(self.source.line(heading.start), why)

    def whole_text(self, link: str) -> Clue | None:
        if len(link) < SHORTEST_CLUE or link not in self.source.text:
            return None
        found = re.search(rf"(?<![\w/.-]){re.escape(link)}(?![\w/-])", self.source.text)
        return found and Clue(self.source.line(found.start()), "this line has its text")

    def macro_with_part(self, link: str, *, strict: bool) -> Clue | None:
        """Returns the line of a macro that has a part of the link.

        With `strict`, only the link's last part counts, and only beside an expression.
        """
        if not self.macro_lines:
            return None
        path, _, fragment = urls.decode(link).partition("#")
        steps = [step.removesuffix(".html") for step in reversed(path.split("/")) if not step.endswith(":")]
        parts = [part for part in (fragment, *steps) if len(part) >= SHORTEST_CLUE or self._is_argument(part)]
        for part in parts[:1] if strict else parts:
            for number, line in self.macro_lines.items():
                if part not in line or (strict and "{{" not in line):
                    continue
                if re.search(rf"(?<!\w){re.escape(part)}(?!\w)", line):
                    return Clue(number, "this line has a part of it")
        return None

    def _is_argument(self, word: str) -> bool:
        """Whether a word is the argument of a macro, which is a clue however short it is."""
        argument = re.compile(rf"""[(,=]\s*["']?{re.escape(word)}["']?\s*[,)]""")
        return bool(word) and any(map(argument.search, self.macro_lines.values()))

    def listing_line(self, link: str) -> int | None:
        """Returns the line of the tag, category or author whose listing the link leads to."""
        field = self.source.metadata.listings().get(page_slug(urls.decode(split_link(link).path).rstrip("/")))
        return self.source.line(field.start) if field else None

    def likeliest_macro_line(self, link: str) -> int | None:
        """Returns the line of a link with blanks that fits, or else that of the only macro."""
        for pattern in self._patterns:
            if pattern.fits(link):
                return pattern.line
        return next(iter(self.macro_lines)) if len(self.macro_lines) == 1 else None

    @cached_property
    def _patterns(self) -> list[LinkPattern]:
        return patterns_in([self.source]) if self.macro_lines else []

    @cached_property
    def macro_lines(self) -> dict[int, str]:
        """The lines that have a macro, by their numbers."""
        if self.source.form == "notebook" or not _has_macro(self.source.text):
            return {}
        lines = enumerate(self.source.text.split("\n"), 1)
        return {number: line for number, line in lines if _has_macro(line)}


def _has_macro(text: str) -> bool:
    return any(mark in text for mark in _MACRO_MARKS)
