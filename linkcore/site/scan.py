"""Reads pages and looks their links up. A scan keeps only what one page cannot settle."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from linkcore import urls
from linkcore.extract import Document, LimitError, html
from linkcore.extract.css import sheet_urls
from linkcore.site.index import Site

SEPARATOR = "\0"  # no parsed text holds it; one joined string is far smaller than a list
_MAX_REMEMBERED = 100_000
_steps_up = re.compile(r"(?:\.\./)*").match

_Target = tuple[str | None, str | None]  # the file; or else the URL, if the link parses


class Scan:
    """What some pages define and use. Scans of different pages merge."""

    def __init__(self) -> None:
        self.anchors: dict[str, str] = {}  # page: its anchors, joined
        self.refreshes: dict[str, str] = {}  # page: the URL that it sends readers to
        self.reached: set[str] = set()  # files that links lead to
        self.fragments: defaultdict[str, set[str]] = defaultdict(set)  # file: fragments that links name
        self.deep_links: dict[str, tuple[str, str]] = {}  # page: base URL, its links with fragments joined
        self.symbols: set[str] = set()  # links of SVG `use`
        # Links that lead to no file. (URL or None, link, whether its fragment matters): pages
        self.loose: defaultdict[tuple[str | None, str, bool], list[str]] = defaultdict(list)
        self.unread: dict[str, str] = {}  # file: why

    def merge(self, other: "Scan") -> None:
        self.anchors |= other.anchors
        self.refreshes |= other.refreshes
        self.reached |= other.reached
        self.deep_links |= other.deep_links
        self.symbols |= other.symbols
        self.unread |= other.unread
        for file, fragments in other.fragments.items():
            self.fragments[file] |= fragments
        for key, pages in other.loose.items():
            self.loose[key] += pages


class Scanner:
    def __init__(self, site: Site, unchecked: Collection[str]) -> None:
        self.site = site
        self.unchecked = unchecked  # pages that only define anchors
        self.scan = Scan()
        self._nearby: defaultdict[str, dict[str, _Target]] = defaultdict(dict)  # by folder URL, then link
        self._anywhere: dict[str, _Target] = {}
        self._remembered = 0

    def read(self, names: Iterable[str]) -> None:
        for name in names:
            try:
                content = self.site.read(name)
                is_sheet = name.endswith(".css")
                document = (
                    Document(assets=sheet_urls(content)) if is_sheet else html.extract(html.parse(content))
                )
            except (OSError, LimitError) as error:
                if name not in self.unchecked:
                    self.scan.unread[name] = getattr(error, "strerror", None) or str(error)
            else:
                self._add(name, document, is_sheet)

    def _add(self, page: str, document: Document, is_sheet: bool) -> None:
        scan, base = self.scan, urls.page_url(page, self.site.url)
        if document.base:
            base = urls.resolve(document.base, base) or base
        if not is_sheet:
            scan.anchors[page] = SEPARATOR.join(document.anchors)
        if document.refresh and (refresh := urls.resolve(document.refresh, base)):
            scan.refreshes[page] = refresh
        if page in self.unchecked:
            return
        if self._remembered > _MAX_REMEMBERED:
            self._nearby.clear()
            self._remembered = 0
        # `<use href="#icon">` means this page, whatever its base.
        symbols = [link for link in document.symbols if not (document.base and link.startswith("#"))]
        scan.symbols.update(symbols)
        deep_links = self._look_up(page, base, [*document.links, *symbols], fragments_matter=True)
        self._look_up(page, base, document.assets, fragments_matter=False)
        if deep_links:
            scan.deep_links[page] = (base, SEPARATOR.join(deep_links))

    def _look_up(self, page: str, base: str, links: Iterable[str], fragments_matter: bool) -> list[str]:
        """The hot loop. Navigation repeats on every page, so neighbours share their look-ups."""
        folder = base.partition("?")[0].partition("#")[0].rpartition("/")[0]
        parent = folder.rpartition("/")[0] if folder.count("/") > 2 else folder
        in_folder, in_parent = self._nearby[folder], self._nearby[f"../{parent}"]
        on_page: dict[str, _Target] = {}
        fragments, loose, deep_links = self.scan.fragments, self.scan.loose, []
        for link in links:
            path, mark, fragment = link.partition("#")
            if mark and path[-1:] == " ":
                path += mark  # a browser trims a link, but not its path
            # An empty path, a query alone, or padding that may hide either, depends on the page itself.
            known = in_parent if path[:3] == "../" else on_page if path[:1] in "? \t\n\r\f" else in_folder
            if (target := known.get(path)) is None:
                target = known[path] = self._target(path, base, folder)
            file, url = target
            if file is None:
                if not link.startswith(urls.NO_TARGET):
                    loose[urls.resolve(link, base) if mark else url, link, fragments_matter].append(page)
            elif fragment and fragments_matter:
                fragments[file].add(fragment)
                deep_links.append(link)
        return deep_links

    def _target(self, link: str, base: str, folder: str) -> _Target:
        """Pages far apart share a look-up too, once the link is free of its page's own folder."""
        self._remembered += 1
        key = _free_of_folder(link, folder)
        if (target := self._anywhere.get(key)) is None:
            url = urls.resolve(link, base)
            path = None if url is None else self.site.path_of(url)
            file = None if path is None else self.site.file_at(path)
            if file is not None:
                self.scan.reached.add(file)
            target = (file, None) if file else (None, url)
            if key:
                self._anywhere[key] = target
        return target


def _free_of_folder(link: str, folder: str) -> str:
    """A key that links share only if they lead to one URL; empty for a link that stays in its folder."""
    if link.startswith(("https://", "http://")):
        return link
    if link[:1] == "/":
        return f"{'/'.join(folder.split('/', 3)[:3])} {link}"
    steps = _steps_up(link).end() // 3  # type: ignore[union-attr]
    if not steps or steps > folder.count("/") - 2:
        return ""
    return f"{folder.rsplit('/', steps)[0]}/./{link[3 * steps :]}"
