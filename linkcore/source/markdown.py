"""Links in Markdown, as Python-Markdown and its usual extensions read it."""

import re
from collections import defaultdict

from linkcore.extract import rules
from linkcore.model import Role
from linkcore.source.html import OPAQUE, HtmlScanner
from linkcore.source.includes import includes_in
from linkcore.source.markdown_blocks import HTML_BLOCK, hide_code, paragraph_end
from linkcore.source.occurrences import (
    BARE_URL,
    UNUSED,
    IgnoredRanges,
    Occurrence,
    ScannedText,
    Syntax,
    stripped,
    trim_bare,
    unescape_entities,
)

_TOKEN = re.compile(
    rf"""(?=[\\<\[\]\nhw])(?:
    \\. | (?P<gap>\n[ \t]*+(?=\n)) | (?P<open>\[) | (?P<close>\]) | (?P<comment><!--)
  | <(?P<autolink>https?://[^<>\n]*+)>
  | <(?P<tag>[A-Za-z][\w:-]*+)
     (?>(?:\s*+[\w:@.-]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]*+))?){{0,60}})\s*+/?>
  | (?<![A-Za-z0-9/@.])(?P<bare>{BARE_URL.replace("https?://", r"(?:https?://|www[.](?=[^ .]))")}))""",
    re.X,
)
_WORD = r"""(?>(?:[^\s()"\\]+|\\.|\((?>(?:[^()\n]+|\([^()\n]*+\))*)\))+)"""
_DESTINATION = re.compile(
    rf"""\(\s*+(?:
      \{{\{{[<%]\s*+(?:rel)?ref\s++"(?P<hugo>[^"\n]*+)"\s*+[>%]\}}\}}
    | <(?P<angled>[^<>\n]*+)>
    | (?P<plain>(?>{_WORD}(?:(?:[ \t]++|\n)(?!'){_WORD})*))
    )?\s*+(?:["'](?s:.{{0,500}}?)["']\s*+)?\)""",
    re.X,
)
_DEFINITION = re.compile(
    r"""\[(?!\^)(?P<label>[^\[\]]++)\]:[ \t]*+\n?[ \t]*+
    (?:<(?P<angled>[^<>\n]*+)>|(?P<plain>(?>(?:\{\{[^{}\n]*+\}\}|\S)+)))
    (?:[ \t]*+\n?[ \t]*+["'(].*["')])?[ \t]*+$""",
    re.X | re.M,
)
_ATTRIBUTE_LIST = re.compile(r"\{(?![{%]):?(?P<body>[^{}\n]++)\}")
_LISTED_ATTRIBUTE = re.compile(
    r"""(?P<name>[^\s=]++)(?:=(?:"(?P<double>[^"]*+)"|'(?P<single>[^']*+)'|(?P<bare>[^\s=]++)))?"""
)
_NO_PROSE = {"a", "code", "kbd", "pre", "samp", "tt"}
_LONGEST_LABEL = 999


def scan(text: str, python_markdown: bool, *, indented_code: bool = True) -> ScannedText:
    prose = hide_code(text, python_markdown, indented_code=indented_code)
    return scan_inline(prose, text)._replace(includes=list(includes_in(prose)))


def scan_inline(prose: str, text: str) -> ScannedText:
    """Returns the links of a text whose blocks are known. `prose` is `text` with its code hidden."""
    return _InlineScanner(prose, text).scan()


class _InlineScanner:
    """Finds the links in prose. Each method that reads a token returns the position at which to go on."""

    def __init__(self, prose: str, text: str) -> None:
        self.prose = prose
        self.text = text
        self.ignored = IgnoredRanges()
        self.html = HtmlScanner(prose, self.ignored)
        self.closers = _Closers(prose)
        self.occurrences: list[Occurrence] = []
        self.definitions: list[tuple[str, Occurrence]] = []
        self.uses: defaultdict[str, list[int]] = defaultdict(list)  # by label
        self.image_labels: set[str] = set()
        self.brackets: list[int] = []  # the open ones
        self.image_text_end = -1  # of the last `![text]` that a `[label]` may follow
        self.quiet_until = 0  # the end of an element whose text is no Markdown
        self.ignores_next_link = False

    def scan(self) -> ScannedText:
        position = 0
        while token := _TOKEN.search(self.prose, position):
            position = self._read(token)
        for label, definition in self.definitions:
            uses = self.uses[label] or [UNUSED]
            role: Role = "media" if label in self.image_labels else "link"
            self.occurrences.append(definition._replace(used_at=uses[0], role=role))
        self.ignored.add_definitions(self.definitions, self.uses)
        return self.ignored.sort_out(self.occurrences + self.html.occurrences)

    def _read(self, token: re.Match[str]) -> int:
        """Takes in one token, and returns the offset at which to go on."""
        kind = token.lastgroup
        start, end = token.span()
        if kind == "comment":
            return self._comment(start, end)
        if kind == "tag":
            return self._tag(token["tag"].lower(), start, end)
        if start < self.quiet_until:
            return end
        if kind == "open":
            return self._open_bracket(start)
        if kind == "close" and self.brackets:
            return self._close_bracket(self.brackets.pop(), start)
        if kind == "gap":
            self.brackets.clear()
            self.ignores_next_link = False
        elif kind == "autolink":
            link = unescape_entities(token[kind])
            self.occurrences.append(Occurrence(*token.span(kind), link, "autolink", role="link"))
            return self._after_link(start, end, "a")
        elif kind == "bare":
            typed = trim_bare(token[kind])
            link = unescape_entities(typed if typed.startswith("http") else f"http://{typed}")
            self.occurrences.append(Occurrence(start, start + len(typed), link, "bare", "'*()", role="link"))
            if not self.brackets:
                self._obey_inline_comment(start, end)
        return end

    def _comment(self, start: int, inside: int) -> int:
        end = self.closers.after("-->", inside)
        if end is None:
            return inside
        directive = rules.directive_of(self.prose[inside:end])
        if directive == rules.IGNORE_NEXT:
            self._ignore_next(start, end)
        elif directive:
            self.ignored.switch(directive, end)
        return end

    def _ignore_next(self, start: int, end: int) -> None:
        """Obeys a comment that marks what follows.

        At the start of a line the comment is for the next block; within one, for the next link.
        """
        if self.ignored.covers(end):
            return
        is_inline = bool(self.prose[max(start - 40, 0) : start].rpartition("\n")[2].strip())
        tag = re.compile(r"\s*+<([A-Za-z][\w-]*+)[\s/>]").match(self.prose, end)
        if tag and (is_inline or HTML_BLOCK.match(self.prose, tag.start(1) - 1, tag.end())):
            self.html.ignore_next_element(start, end)
        elif is_inline:
            self.ignores_next_link = True
        else:
            self.ignored.add(end, paragraph_end(self.text, end))

    def _obey_inline_comment(self, start: int, end: int) -> None:
        if self.ignores_next_link:
            self.ignored.add(start, end)
            self.ignores_next_link = False

    def _tag(self, name: str, start: int, end: int) -> int:
        if name in _NO_PROSE:
            self.quiet_until = max(self.quiet_until, self.closers.after(f"</{name}", end) or 0)
        if not self.closers.allows(name, end):
            return end
        self._obey_inline_comment(start, end)
        return self.html.read_element(name, start, end)

    def _open_bracket(self, start: int) -> int:
        definition = _DEFINITION.match(self.prose, start)
        if definition and _starts_line(self.prose, start):
            label = _label(self.text, *definition.span("label"))
            self.definitions.append((label, _destination(definition, "link")))
            return definition.end()
        self.brackets.append(start)
        return start + 1

    def _close_bracket(self, opener: int, closer: int) -> int:
        """Takes in the link or label that a `]` ends, and returns the offset at which to go on."""
        end = closer + 1
        is_image = self.prose.endswith("!", 0, opener) or opener == self.image_text_end
        destination = _DESTINATION.match(self.prose, end)
        label_follows = self.prose.startswith("[", end)
        if destination or label_follows:
            self._forget_bare_urls(opener)
        if destination:
            self.occurrences.append(_destination(destination, "media" if is_image else "link"))
            end = destination.end()
        elif closer - opener <= _LONGEST_LABEL:
            label = _label(self.text, opener + 1, closer)
            self.uses[label].append(closer)
            if is_image:
                self.image_labels.add(label)
                self.image_text_end = end
            if label_follows and not self.prose.startswith("[]", end):
                return end
        return self._after_link(opener, end, "img" if is_image else "a")

    def _forget_bare_urls(self, start: int) -> None:
        """Drops the bare URLs after an offset, which have turned out to be a link's text."""
        found = self.occurrences
        while found and found[-1].start > start and found[-1].syntax == "bare":
            found.pop()

    def _after_link(self, start: int, end: int, tag: str) -> int:
        """Reads the attribute list that may follow the link at that span."""
        if not self.brackets:
            self._obey_inline_comment(start, end)
        attribute_list = _ATTRIBUTE_LIST.match(self.prose, end)
        if attribute_list is None:
            return end
        attributes = {
            attribute["name"]: attribute
            for attribute in _LISTED_ATTRIBUTE.finditer(self.prose, *attribute_list.span("body"))
        }
        if rules.IGNORE_MARK in attributes or f".{rules.IGNORE_MARK}" in attributes:
            self.ignored.add(start, attribute_list.end())
        for rule in rules.link_attributes(tag, {}):
            if rule.name in attributes:
                self.occurrences += _in_attribute(attributes[rule.name], rule)
        return attribute_list.end()


class _Closers:
    """Finds closing marks, and never searches the same stretch twice."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.next: dict[str, int | None] = {}

    def after(self, mark: str, position: int) -> int | None:
        known = self.next.get(mark, 0)
        if known is not None and known <= position:
            found = re.compile(mark + r"(?:(?<=>)|(?=[\s>]))", re.I).search(self.text, position)
            known = self.next[mark] = found.end() if found else None
        return known

    def allows(self, tag: str, position: int) -> bool:
        """Whether a tag is markup.

        Prose that only mentions `<title>` or `<script>` does not hide the rest of the page.
        """
        return tag not in OPAQUE or self.after(f"</{tag}", position) is not None


def _starts_line(prose: str, position: int) -> bool:
    before = prose[max(position - 40, 0) : position].rpartition("\n")[2]
    return not before.strip(" \t-*+")


def _label(text: str, start: int, end: int) -> str:
    return " ".join(text[start:end].lower().split())


def _destination(found: re.Match[str], role: Role) -> Occurrence:
    group = found.lastgroup
    if group is None:
        return Occurrence(found.end(), found.end(), "", "markdown")
    start, end = stripped(found.string, *found.span(group))
    link = found.string[start:end]
    if "\\" in link:
        link = re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", link)
    quote_starts_title = found.re is _DESTINATION and group != "angled"
    unsafe = "'" if quote_starts_title else ""
    return Occurrence(start, end, unescape_entities(link), "markdown", unsafe, role=role)


def _in_attribute(attribute: re.Match[str], rule: rules.LinkAttribute) -> list[Occurrence]:
    quoting = attribute.lastgroup or "name"
    if quoting == "name":
        return []
    value, offset = attribute[quoting], attribute.start(quoting)
    # `href` and `src` are set before the generator looks at them, as if they stood in the parentheses.
    syntax: Syntax = "markdown" if rule.name in ("href", "src") else "html"
    occurrences = []
    for start, end in rule.spans(value):
        link = unescape_entities(value[start:end])
        occurrences.append(Occurrence(offset + start, offset + end, link, syntax, "'", role=rule.usage.role))
    return occurrences
