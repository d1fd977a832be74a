"""The links and anchors of an HTML page, as a browser's parser finds them."""

from collections import defaultdict

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from linkcore.extract import Document, LimitError, rules
from linkcore.extract.css import css_links
from linkcore.extract.limits import check_markup, looks_harmless
from linkcore.extract.rules import IGNORE_FROM, IGNORE_MARK, IGNORE_NEXT, Usage, directive_of

# Each selector is tried on each element until one decides, so the commonest elements are ruled out first.
_COMMON = "span,a,p,code,li,div,td:not([background]),em,dd,dt,tr,ul,strong,pre"
_OTHER_TAGS = ",".join(sorted(rules.LINK_TAGS - {"a"} | {"base", "style"}))
_OTHER_ELEMENTS = f":not({_COMMON}):is({_OTHER_TAGS}),[style*='(']"
_WITHOUT_EVENTS = LexborDocumentOptions.WO_EVENTS.value  # they only copy elements within the page

_MARKED = f"[{IGNORE_MARK}], .{IGNORE_MARK}"
_MARK_BYTES = IGNORE_MARK.encode()
_PARAGRAPHS = ("p", "li", "dd", "td")


def keep_parser_memory() -> None:
    """Makes the parsing of many pages a sixth quicker.

    After each page, glibc returns the parser's memory to the system, and then faults it in again. Once it has
    freed a large block, it keeps that much at hand (see M_MMAP_THRESHOLD in mallopt(3)).
    """
    bytes(24 << 20)


def parse(page: bytes | str, *, is_built: bool = False) -> LexborHTMLParser:
    """Parses a page, or raises LimitError if that would take minutes or gigabytes.

    A stranger's page is examined whole for that. Of the site's own build, samples are enough.
    """
    content = page if isinstance(page, bytes) else page.encode(errors="replace")
    if not looks_harmless(content, by_samples=is_built):
        check_markup(content)
    try:
        return _parse(content, find_encoding=isinstance(page, bytes))
    except UnicodeError:  # it names a codec of Python's, such as utf-32, which browsers ignore
        return _parse(content, find_encoding=False)


def parse_or_empty(page: bytes, *, is_built: bool = False) -> LexborHTMLParser:
    """Parses a page, and takes one that is past the parser's limits for empty."""
    try:
        return parse(page, is_built=is_built)
    except LimitError:
        return parse(b"")


def _parse(page: bytes, *, find_encoding: bool) -> LexborHTMLParser:
    try:
        return LexborHTMLParser(page, options=_WITHOUT_EVENTS, encoding=find_encoding)
    except SelectolaxError:  # any text is HTML, so nothing else can fail
        raise LimitError("the parser ran out of memory") from None


def extract(tree: LexborHTMLParser, with_ids: list[LexborNode] | None = None) -> Document:
    """Returns a page's links and anchors.

    `with_ids` are the elements that have an id, if the caller has them.
    """
    if with_ids is None:
        with_ids = tree.css("[id]")
    anchors = [node.id or "" for node in with_ids]
    ignored = ignored_elements(tree)
    found = _Collector()
    hyperlinks = found.links[Usage.LINK]
    for node in tree.tags("a"):  # nearly all links, so they go without the table
        attributes = node.attributes
        if "name" in attributes:
            anchors.append(attributes["name"] or "")
        link = attributes.get("href") or attributes.get("xlink:href")
        if link and not (ignored and node.mem_id in ignored):
            hyperlinks[link] = None
    for node in tree.css(_OTHER_ELEMENTS):
        if not (ignored and node.mem_id in ignored) or node.tag == "base":
            found.add_element(node)
    return Document(dict(found.links), anchors, found.base, found.refresh, found.manifest)


class _Collector:
    def __init__(self) -> None:
        self.links: defaultdict[Usage, dict[str, None]] = defaultdict(dict)
        self.base: str | None = None
        self.refresh: str | None = None
        self.manifest: str | None = None

    def add_element(self, node: LexborNode) -> None:
        tag, attributes = node.tag or "", node.attributes
        for attribute in rules.link_attributes(tag, attributes):
            value = attributes.get(attribute.name)
            if value and attribute.spans is rules.whole_value:
                self.links[attribute.usage][value] = None
            elif value:
                self._add_spans(attribute, value)
        if style := attributes.get("style"):
            self._add_css(style)
        if tag == "style":
            self._add_css(node.text())
        elif tag == "script" and "src" not in attributes:
            self._add_script(node.text())
        elif tag == "base" and self.base is None:
            self.base = attributes.get("href")
        elif tag == "link" and self.manifest is None and attributes.get("rel") == "manifest":
            self.manifest = attributes.get("href")

    def _add_spans(self, attribute: rules.LinkAttribute, value: str) -> None:
        for start, end in attribute.spans(value):
            if attribute is rules.REFRESH:
                if self.refresh is not None:  # a browser obeys only the first
                    return
                self.refresh = value[start:end]
            self.links[attribute.usage][value[start:end]] = None

    def _add_css(self, css: str) -> None:
        for url, usage in css_links(css):
            self.links[usage][url] = None

    def _add_script(self, script: str) -> None:
        for start, end in rules.script_spans(script):
            self.links[Usage.UNSEEN][script[start:end]] = None


def ignored_elements(tree: LexborHTMLParser) -> set[int]:
    """Returns the `mem_id` of each element whose links the author has asked us to leave alone."""
    ignored: set[int] = set()
    if _MARK_BYTES in tree.raw_html:
        for element in tree.css(_MARKED):
            _add_with_content(element, ignored)
    if b"linkguard-" in tree.raw_html:
        _obey_comments(tree, ignored)
    return ignored


def _add_with_content(element: LexborNode, ignored: set[int]) -> None:
    if element.mem_id not in ignored:
        ignored.update(node.mem_id for node in element.traverse())


def _obey_comments(tree: LexborHTMLParser, ignored: set[int]) -> None:
    """Adds to `ignored` the elements that the page's comments tell us to leave alone."""
    document = tree.root and tree.root.parent  # a comment may stand before <html>
    if document is None:
        return
    switched_off: list[int] = []  # these are ignored without their content, which may switch us on again
    is_off = ignores_next = False
    for node in document.traverse():
        if node.is_comment_node:
            directive = directive_of(node.comment_content or "")
            if directive == IGNORE_NEXT and (paragraph := _paragraph_opened_by(node)):
                _add_with_content(paragraph, ignored)
            elif directive == IGNORE_NEXT:
                ignores_next = True
            elif directive:
                is_off = directive == IGNORE_FROM
        elif ignores_next and node.tag not in ("html", "head", "body", "br"):
            _add_with_content(node, ignored)
            ignores_next = False
        elif is_off:
            switched_off.append(node.mem_id)
    ignored.update(switched_off)


def _paragraph_opened_by(comment: LexborNode) -> LexborNode | None:
    """Returns the paragraph whose first line is just this comment.

    Markdown may put a comment that has a line to itself inside the paragraph that follows it.
    """
    paragraph, before, after = comment.parent, comment.prev, comment.next
    if paragraph is None or paragraph.tag not in _PARAGRAPHS or after is None:
        return None
    is_first = before is None or (before.is_empty_text_node and before.prev is None)
    ends_its_line = (after.text_content or "").lstrip(" \t").startswith("\n")
    if is_first and ends_its_line and (after.next or not after.is_empty_text_node):
        return paragraph
    return None
