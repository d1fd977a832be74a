"""Reads the files that a site keeps for programs: web manifests, sitemaps and feeds."""

import posixpath
from collections.abc import Callable, Iterable
from functools import cache

from linkcore import log, urls
from linkcore.extract import Document, LimitError
from linkcore.extract.rules import Usage
from linkcore.site.scan import Scanner
lazy from linkcore.extract.feeds import addresses_in, extract_feed, extract_manifest, extract_sitemap, is_feed

_XML_ENDINGS = (".xml", ".atom", ".rss", ".rdf")


def read_metadata(scanner: Scanner) -> None:
    """Scans the manifests, sitemaps and feeds.

    Call it after the pages, since a feed repeats their links and need not report them again.
    """
    files = scanner.files
    for name in sorted(set(filter(None, map(files.file_at, scanner.index.manifests)))):
        _read(scanner, name, _manifest)
    candidates = sorted(name for name in files.names if name.endswith((*_XML_ENDINGS, ".xml.gz")))
    if not candidates:
        return
    listed = _OwnLinks(scanner)
    for name in candidates:
        if not files.is_inside(name):
            continue
        if posixpath.basename(name).startswith("sitemap"):
            if name.endswith(".xml") or name.removesuffix(".gz") not in files.names:
                _read(scanner, name, listed.of_sitemap)
        elif is_feed(files.start_of(name)):
            _read(scanner, name, listed.of_feed)


def _read(scanner: Scanner, name: str, extract: Callable[[str, bytes], Document]) -> None:
    if name in scanner.unchecked or not scanner.files.is_inside(name):
        return
    try:
        scanner.add_links(name, extract(name, scanner.files.read(name)))
    except (OSError, LimitError) as error:
        log.debug("%s is not read: %s", name, error)


def _manifest(name: str, content: bytes) -> Document:
    return extract_manifest(content)


class _OwnLinks:
    """Keeps the links to this site that lead to no file, and that no page has."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._is_doubtful = cache(self._leads_nowhere)  # a blog's feeds repeat each other
        self._on_pages = {urls.without_fragment(link.target or "") for link in scanner.index.unsettled}

    def of_sitemap(self, name: str, content: bytes) -> Document:
        return self._doubtful(name, extract_sitemap(content).links.get(Usage.UNSEEN, ()))

    def of_feed(self, name: str, content: bytes) -> Document:
        if not self._doubtful(name, addresses_in(content)).links:
            return Document()  # parsing a blog's feeds would take longer than checking all its pages
        return self._doubtful(name, extract_feed(content).links.get(Usage.UNSEEN, ()))

    def _doubtful(self, name: str, links: Iterable[str]) -> Document:
        folder = urls.page_url(name, self._scanner.files.url).rpartition("/")[0] + "/"
        kept = [link for link in links if self._is_doubtful(link, folder)]
        return Document({Usage.UNSEEN: kept} if kept else {})

    def _leads_nowhere(self, link: str, folder: str) -> bool:
        root, file_at = self._scanner.files.url, self._scanner.plain_file_at
        if file_at(link):
            return False
        url = urls.without_fragment(urls.resolve(link, folder) or "")
        if urls.path_below(root, url) is None or url in self._on_pages or file_at(url):
            return False
        if self._scanner.files.is_left_over(url):  # then so is the feed
            return False
        # A build for a preview may name its pages from the site's root, with no slash in front.
        return not file_at(urls.resolve(link, root) or "")
