"""Where the links of an HTML text stand. What counts as a link is `extract.rules`' to say."""

import re
from collections.abc import Iterator

from linkcore.extract import rules
from linkcore.source import css
from linkcore.source.occurrences import (
    IgnoredRanges,
    Occurrence,
    ScannedText,
    embedded,
    stripped,
    unescape_entities,
)

_RAW_TEXT = {"script", "style", "textarea", "title", "xmp", "iframe", "noembed", "noframes"}
OPAQUE = _RAW_TEXT | {"template"}  # what they hold is not part of the page
_VOID = {"area", "base", "br", "embed", "frame", "hr", "img", "input", "link", "meta", "source", "track"}
_END_TAG_OPTIONAL = {"p", "dt", "dd", "td", "th", "li"}

_REST_OF_TAG = r"""(?P<name>[^\s/>]++)(?>(?:[^>=]+|=\s*+(?:"[^"]*+"|'[^']*+')?)*)>?"""
_COMMENT = r"<!--(?:-?>|(?P<comment>.*?)(?:--!?>|\Z))"
_ANY_TAG = rf"(?si){_COMMENT}|<(?=[a-z]){_REST_OF_TAG}"
# There is no use in stopping at <p> or <b>.
_TAG = re.compile(rf"(?si){_COMMENT}|<(?=[a-z][^\s/<>]*+[\s/]|{'|'.join(sorted(OPAQUE))}){_REST_OF_TAG}")
_ATTRIBUTE = re.compile(
    r"""(?P<name>[^\s/=>"']+)(?:\s*+=\s*+(?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?P<bare>[^\s>]*)))?"""
)
_WORTH_READING_ON_ANY_TAG = re.compile(rf"url\(|image-set\(|{rules.IGNORE_MARK}", re.I)


def scan(text: str) -> ScannedText:
    scanner = HtmlScanner(text, IgnoredRanges())
    scanner.read(0, len(text))
    return scanner.ignored.sort_out(scanner.occurrences)


class HtmlScanner:
    """Reads the stretches of a text that are HTML. Markdown and rST have some too."""

    def __init__(self, text: str, ignored: IgnoredRanges) -> None:
        self.text = text
        self.ignored = ignored
        self.occurrences: list[Occurrence] = []
        self._end = len(text)  # of the stretch that is being read

    def read(self, position: int, end: int) -> None:
        self._end = end
        while tag := _TAG.search(self.text, position, end):
            if tag["name"]:
                position = self.read_element(tag["name"], *tag.span())
                continue
            position = tag.end()
            directive = rules.directive_of(tag["comment"] or "")
            if directive == rules.IGNORE_NEXT:
                self.ignore_next_element(*tag.span())
            elif directive:
                self.ignored.switch(directive, position)

    def read_element(self, name: str, start: int, end: int) -> int:
        """Reads the start tag at that span, and returns where markup goes on."""
        text, name = self.text, name.lower()
        if name in rules.LINK_TAGS or _WORTH_READING_ON_ANY_TAG.search(text, start, end):
            self._read_attributes(name, start, end)
        if name == "template":
            return self._element_end(name, end)
        if name not in _RAW_TEXT or text.endswith("/>", start, end):
            return end
        close = re.compile(f"</{name}", re.I).search(text, end, self._end)
        stop = close.start() if close else self._end
        if name == "style":
            self.occurrences += embedded(css.scan(text[end:stop]), end)
        elif name == "script":
            for first, last in rules.script_spans(text[end:stop]):
                link = text[end + first : end + last]
                self.occurrences.append(
                    Occurrence(end + first, end + last, link, "value", "'", role="metadata")
                )
        return stop

    def ignore_next_element(self, start: int, position: int) -> None:
        """Marks the element that follows the comment between those offsets to be left alone."""
        if self.ignored.covers(position):
            return
        if opener := _opener_of_paragraph(self.text, start, position):
            self.ignored.add(position, self._element_end(opener, position))
            return
        for tag in re.compile(_ANY_TAG).finditer(self.text, position, self._end):
            if tag["name"] and tag["name"].lower() not in ("html", "head", "body", "br"):
                self.ignored.add(position, self._element_end(tag["name"].lower(), tag.end()))
                return
        self.ignored.add(position, self._end)  # which holds no element, and need not be searched again

    def _read_attributes(self, tag: str, start: int, end: int) -> None:
        found: dict[str, re.Match[str]] = {}
        for attribute in _ATTRIBUTE.finditer(self.text, start + 1 + len(tag), end):
            found.setdefault(attribute["name"].lower(), attribute)
        values = {name: _value(attribute) for name, attribute in found.items()}
        if rules.is_marked_ignored(values) and not self.ignored.covers(start):
            self.ignored.add(start, self._element_end(tag, end))
        for rule in rules.link_attributes(tag, values):
            if values.get(rule.name):
                self.occurrences += self._links(found[rule.name], rule)
        if values.get("style"):
            self.occurrences += _in_style(found["style"])

    def _links(self, attribute: re.Match[str], rule: rules.LinkAttribute) -> Iterator[Occurrence]:
        quoting = attribute.lastgroup or "name"
        offset = attribute.start(quoting)
        unsafe = "" if quoting == "double" else "'"
        value = _with_plain_quotes(attribute[quoting])
        if "{{" in value:  # the spaces and commas of a template's expression part no links
            value = re.sub(r"\{\{[^{}]*\}\}", lambda expression: "x" * len(expression[0]), value)
        for first, last in rule.spans(value):
            start, end = stripped(self.text, offset + first, offset + last)
            link = unescape_entities(self.text[start:end])
            yield Occurrence(start, end, link, "html", unsafe, role=rule.usage.role)

    def _element_end(self, name: str, start: int) -> int:
        """Returns where the element ends whose start tag ends at `start`."""
        if name in _VOID or self.text.endswith("/>", 0, start):
            return start
        depth = 1
        for tag in re.compile(rf"<(/?)({re.escape(name)}|[ou]l)(?=[\s>])", re.I).finditer(
            self.text, start, self._end
        ):
            step = -1 if tag[1] else 1
            is_namesake = tag[2].lower() == name
            if name not in _END_TAG_OPTIONAL:
                depth += step if is_namesake else 0
            elif not is_namesake:  # a list within it, or the end of the one around it
                depth += step
            elif depth == 1:
                depth = 0
            if not depth:
                return tag.start()
        return self._end


def _opener_of_paragraph(text: str, start: int, end: int) -> str | None:
    """Returns the name of the element whose first line is just the comment at that span."""
    opener = re.search(r"(?i)<(p|li|dd|td)(?:\s[^<>]*)?>\s*$", text[max(start - 200, 0) : start])
    if opener and re.compile(r"[ \t]*+\n\s*+(?!</)").match(text, end):
        return opener[1].lower()
    return None


def _value(attribute: re.Match[str]) -> str:
    return attribute["double"] or attribute["single"] or attribute["bare"] or ""


def _with_plain_quotes(value: str) -> str:
    """Decodes quotes, and keeps every offset."""
    if "&" not in value:
        return value
    return re.sub(r"&quot;|&#3[49];", lambda entity: "'".center(len(entity[0])), value)


def _in_style(attribute: re.Match[str]) -> Iterator[Occurrence]:
    found = css.scan(_with_plain_quotes(_value(attribute)))
    for occurrence in embedded(found, attribute.start(attribute.lastgroup or "name"), "'()"):
        yield occurrence._replace(link=unescape_entities(occurrence.link), syntax="html")
