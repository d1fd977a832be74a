"""Reads a built folder, has its internal links judged, and sets the outbound ones aside."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from linkcore import log, urls
from linkcore.errors import LinkguardError
from linkcore.extract import Document, LimitError
from linkcore.extract.rules import Usage
from linkcore.files import relative
from linkcore.generators.base import Project
from linkcore.links import Links
from linkcore.model import Use, Verdict
from linkcore.progress import Progress
from linkcore.settings import Settings
from linkcore.site.documents import EarlyDocuments, read_page
from linkcore.site.files import SiteFiles
from linkcore.site.map import SiteMap
from linkcore.site.scan import SEPARATOR, Scanner
from linkcore.site.workers import scan_pages
from linkcore.verdict.lookup import InternalCode, Link, Page, served_by
lazy from linkcore.extract.feeds import addresses_in, extract_feed, extract_manifest, extract_sitemap, is_feed
lazy from linkcore.hosting.faults import faulty_rules

NO_SITE_URL = (
    "there is no site_url, so links that name this site's own address, as in a sitemap or a feed, "
    "are not checked against the build, and nor is a sub-path"
)

_XML_ENDINGS = (".xml", ".atom", ".rss", ".rdf")


def read_site(
    site: SiteMap,
    progress: Progress,
    *,
    outline: bool = False,
    early: EarlyDocuments | None = None,
) -> Links:
    """Reads the built folder into the map, and returns its links with the internal ones judged.

    With `outline`, the map also learns each page's headings and hyperlinks.
    """
    require_build(site)
    files, project, settings = site.files, site.project, site.settings
    scanner = Scanner(files, _unchecked(files, project, settings), outline)
    site.index = scanner.index
    scan_pages(
        scanner, scanner.take_early(files.pages, early) if early else files.pages, progress, project.root
    )
    _read_sheets(site, scanner, early)
    read_metadata(scanner)

    links = Links(settings, site, project)
    links.pages = sum(page not in scanner.unchecked for page in files.pages)
    links.ok = len(site.index.reached)
    _add_notes(site, project, links)
    for name, why in site.index.unread.items():
        reason = f"the links in this file cannot be checked: {why}"
        verdict = Verdict("invalid", reason, code=InternalCode.UNREADABLE)
        links.add_problem(urls.page_url(name, site.url), verdict, [Use(name, name)])
    if project.site_url != settings.site_url:
        _excuse_error_pages(site, links)
    for link, pages in site.index.unsettled.items():
        if pages:
            links.add(link, sorted(pages))
    _judge_fragments(site, links)
    _judge_redirects(site, links, scanner)
    return links


def require_build(site: SiteMap) -> None:
    folder = site.project.site_dir
    assert folder
    if not folder.is_dir():
        fault = "is not a folder" if folder.exists() else "does not exist; build the site first"
        raise LinkguardError(f"{folder} {fault}")
    if not site.files.pages:
        raise LinkguardError(f"{folder} has no HTML pages; name the folder of the built site")


def all_links(files: SiteFiles) -> Iterator[tuple[str, Use]]:
    """Yields every link of every page, with its absolute URL. Those that do not parse are left out."""
    for page in files.pages:
        try:
            document = read_page(files.read(page))
        except OSError, LimitError:
            continue
        base = document.base_url(urls.page_url(page, files.url))
        for usage, found in document.links.items():
            for link in found:
                if target := urls.resolve(link, base):
                    yield target, Use(page, link, usage.role)


def _unchecked(files: SiteFiles, project: Project, settings: Settings) -> frozenset[str]:
    unchecked = project.unchecked | _projects_own(files, project)
    if not settings.ignore_pages:
        return unchecked
    ignored = set(filter(settings.ignores_page, files.names))
    for page, source in project.page_sources.items():
        if settings.ignores_page(relative(source, project.root)):
            ignored.add(page)
    if ignored.issuperset(files.pages):
        raise LinkguardError("`ignore_pages` leaves no page to check")
    return unchecked | ignored


def _projects_own(files: SiteFiles, project: Project) -> set[str]:
    """Returns the templates, sources and packages' files of a project that is built into its own folder."""
    assert project.site_dir
    if not project.is_built_in_place:
        return set()
    own = {page for page in files.pages if re.search(r"(?:^|/)(?:\.|site-packages/|node_modules/)", page)}
    own.update(page for page in files.pages if not project.is_built_file(project.site_dir / page))
    return own - project.page_sources.keys()


def _read_sheets(site: SiteMap, scanner: Scanner, early: EarlyDocuments | None) -> None:
    """Scans the style sheets that pages load, and those that these import."""
    read: set[str] = set()
    while True:
        _reach_by_detours(site)
        sheets = set(site.sheets()) - read
        if not sheets:
            return
        scanner.read(scanner.take_early(sorted(sheets), early) if early else sorted(sheets))
        read |= sheets


def _reach_by_detours(site: SiteMap) -> None:
    """Counts a sheet as loaded that is linked by http://, or through a rule of the host."""
    for link in site.index.unsettled:
        if link.target and ".css" in link.target and (found := served_by(site, link.target)):
            site.index.reached.add(found.name)


def _add_notes(site: SiteMap, project: Project, links: Links) -> None:
    if outside := sorted(site.files.outside):
        links.notes.append(f"not read, being symlinks out of the site: {', '.join(outside[:5])}")
    links.notes += site.hosting.notes
    if site.url == urls.NO_SITE and (project.generator.owns_project or _names_its_own_address(site)):
        links.notes.append(NO_SITE_URL)


def _names_its_own_address(site: SiteMap) -> bool:
    """Whether a site seems to have links to its own address, which is not known."""
    if "sitemap.xml" in site.files.names:
        return True
    return any(link.usage.role == "metadata" and "//" in link.text for link in site.index.unsettled)


def _excuse_error_pages(site: SiteMap, links: Links) -> None:
    """Drops the links of a 404 page that only lack the sub-path.

    A 404 page links from the host's root, and a generator that was not told the sub-path omits it.
    """
    sub_path = urls.path(site.url)
    if sub_path == "/":
        return
    unaware = set()
    for page in site.files.pages:
        if posixpath.basename(page) == "404.html" and sub_path.encode() not in site.content(page):
            unaware.add(page)
    excused = False
    for link, pages in site.index.unsettled.items():
        if not link.text.startswith("/") or unaware.isdisjoint(pages):
            continue
        if served_by(site, urls.resolve("." + link.text, site.url) or ""):
            pages[:] = [page for page in pages if page not in unaware]
            excused = True
    if excused:
        links.notes.append(
            f"404.html was built without the sub-path {sub_path}; give the generator site_url too"
        )


def _judge_fragments(site: SiteMap, links: Links) -> None:
    """Judges the links whose fragments their pages lack, letter for letter.

    Only these are traced back to the pages that have them.
    """
    index = site.index
    doubtful: dict[str, set[str]] = {}
    for file, fragments in index.fragments.items():
        lacking = fragments.difference(index.anchors.get(file, "").split(SEPARATOR))
        if lacking and (file in index.anchors or file.endswith(".svg")):
            doubtful[file] = lacking
        links.ok += len(fragments) - len(doubtful.get(file, ()))
    if not doubtful:
        return
    wanted: set[str] = set().union(*doubtful.values())
    found: dict[Link, list[str]] = {}
    for page, groups in sorted(index.deep_links.items()):
        for base, usage, joined in groups:
            for text in joined.split(SEPARATOR):
                fragment = text.partition("#")[2]
                if fragment not in wanted or not (target := urls.resolve(text, base)):
                    continue
                if fragment in doubtful.get(site.file_at(target) or "", ()):
                    found.setdefault(Link(text, target, usage), []).append(page)
    # Page by page, so that each is parsed again at most once.
    for link in sorted(found, key=lambda link: link.target or ""):
        links.add(link, found[link])


def _judge_redirects(site: SiteMap, links: Links, scanner: Scanner) -> None:
    for name, refresh in sorted(site.index.refreshes.items()):
        page = site.file_named(name)
        if name not in scanner.unchecked and isinstance(page, Page):
            links.add_redirect_page(page, refresh.link)
    if site.hosting.rules:
        for problem in faulty_rules(site.hosting, site.file_at, site.files.names):
            links.add_placed(problem)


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
