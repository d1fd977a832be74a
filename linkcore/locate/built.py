"""What the built files tell about a link: its line, and the words around it."""

import os
import re
from collections import defaultdict
from functools import cached_property

from linkcore.extract.rules import IGNORE_FROM, IGNORE_MARK, IGNORE_NEXT
from linkcore.files import relative
from linkcore.locate.typed import SourceLink
from linkcore.site.map import SiteMap
from linkcore.source import css, format_of, html
from linkcore.source.files import SourceFile
from linkcore.source.occurrences import BARE_URL, UNUSED, Occurrence, unescape_entities

_MOST_SEARCHES = 30  # beyond these, one scan of the page costs less
_MOST_COPIES = 100  # of a link, whose surroundings are compared
_SAME_WORDS = 0.6
_INERT_PARTS = (("<!--", "-->"), *((f"<{tag}", f"</{tag}") for tag in ("script", "template", "textarea")))


class BuiltPage:
    def __init__(self, site: SiteMap, page: str) -> None:
        project = site.project
        path, name, data = "", page, site.content(page)
        if project.site_dir:
            path = str(project.site_dir / page)
            name = relative(path, project.root)
        self.exists = bool(data)
        self.file = SourceFile(path, name, data, format_of(page.partition("?")[0]))
        self._searches = 0

    def line_of(self, link: str) -> int | None:
        """Returns the first line that has the link."""
        self._searches += 1
        if self._searches <= _MOST_SEARCHES and (first := self._search(link)):
            return self.file.text.count("\n", 0, first.start) + 1
        occurrences = self._scanned_for(link)
        return self.file.line(occurrences[0].start) if occurrences else None

    def occurrences(self, link: str) -> list[Occurrence]:
        """Returns where the page has that link."""
        self._searches += 1
        is_single = self._searches <= _MOST_SEARCHES and self.file.text.count(f'="{link}"') == 1
        if is_single and (only := self._search(link)):
            return [only]
        return self._scanned_for(link)

    def _scanned_for(self, link: str) -> list[Occurrence]:
        alike = self._occurrences.get(_skeleton(link), [])
        return [occurrence for occurrence in alike if occurrence.link == link.strip()] or alike

    def _search(self, link: str) -> Occurrence | None:
        """Returns the first copy of the link, where that is plain without reading the markup."""
        quoted, text = f'="{link}"', self.file.text
        start = text.find(quoted)
        if start < 0 or not text.endswith(("href", "src"), 0, start):
            return None
        if text.find(quoted, start + 1) >= 0 and not _is_in_a_live_tag(text, start):
            return None
        return Occurrence(start + 2, start + 2 + len(link), link, "html")

    @cached_property
    def _occurrences(self) -> dict[str, list[Occurrence]]:
        occurrences = defaultdict(list)
        for occurrence in self._scan():
            occurrences[_skeleton(occurrence.link)].append(occurrence)
        return occurrences

    def _scan(self) -> list[Occurrence]:
        file = self.file
        if file.form == "css":
            return list(css.scan(file.text))
        if file.form == "strings":  # a web manifest
            return file.scan.occurrences
        if file.form == "html" or not file.text.lstrip().startswith(("<?xml", "<rss", "<feed", "<urlset")):
            return html.scan(file.text).occurrences
        # A feed holds escaped HTML, and URLs as text or in elements of its own.
        file.text = unescape_entities(file.text.replace("&#10;", " "))
        found = html.scan(re.sub(r"(?i)<title", "<_____", file.text)).occurrences
        for url in re.finditer(rf"""(?:>\s*|(?:href|url)=["'])({BARE_URL})""", file.text):
            found.append(Occurrence(*url.span(1), unescape_entities(url[1]), "value"))
        return sorted(found, key=lambda occurrence: occurrence.start)

    def links_bare(self, typed: str) -> bool:
        """Whether a URL in the prose became a link. Yes, where there is no page to ask."""
        return not self.exists or self._bare_links is None or unescape_entities(typed) in self._bare_links

    @cached_property
    def _bare_links(self) -> set[str] | None:
        if "magiclink" in self.file.text:  # it may have shortened the text
            return None
        return set(map(unescape_entities, re.findall(r">((?:https?://|www\.)[^<>]*)</a>", self.file.text)))

    def quoted(self, link: str, rivals: list[SourceLink]) -> list[SourceLink]:
        """Returns the rivals whose words the page repeats around that link."""
        if not rivals:
            return []
        shown = []
        for copy in self.occurrences(link)[:_MOST_COPIES]:
            text = self.file.text
            shown.append(_words(text[max(copy.start - 400, 0) : copy.start], text[copy.end : copy.end + 400]))
        quoted = []
        for rival in rivals:
            typed = _words_around(rival)
            if typed and any(len(typed & words) >= _SAME_WORDS * len(typed) for words in shown):
                quoted.append(rival)
        return quoted


class BuiltPages(dict[str, BuiltPage]):
    """Reads each page when it is first asked for."""

    def __init__(self, site: SiteMap) -> None:
        self.site = site

    def __missing__(self, page: str) -> BuiltPage:
        return self.setdefault(page, BuiltPage(self.site, page))


def _is_in_a_live_tag(text: str, offset: int) -> bool:
    """Whether an offset is surely in a tag, and not in a sample, a comment, a script or an ignored part."""
    if text.rfind("<", 0, offset) < text.rfind(">", 0, offset):
        return False
    if any(text.rfind(start, 0, offset) > text.rfind(end, 0, offset) for start, end in _INERT_PARTS):
        return False
    return not any(mark in text for mark in (IGNORE_MARK, IGNORE_NEXT, IGNORE_FROM))


def file_name_of(page: str) -> str:
    """Returns the file system's name for a page, whose own name is UTF-8 whatever the locale."""
    return os.fsdecode(page.encode(errors="surrogateescape"))


def _words_around(link: SourceLink) -> set[str]:
    """Returns the words of a link's paragraph that are near it, or near the use of a definition."""
    text, occurrence = link.source.text, link.occurrence
    start, end = occurrence.start, occurrence.end
    if occurrence.used_at is not None and occurrence.used_at != UNUSED:
        start = end = occurrence.used_at
    before = text[max(start - 60, 0) : start].rpartition("\n\n")[2]
    after = text[end : end + 30].partition("\n\n")[0]
    return _words(before, after)


def _words(before: str, after: str) -> set[str]:
    return set(re.findall(r"\w+", f"{before} {after}".lower()))


def _skeleton(link: str) -> str:
    """Returns what is left of a link whatever the page's encoding and line breaks."""
    if link.isascii() and link.isprintable() and " " not in link:
        return link
    return re.sub(r"[^!-~]", "", link)
