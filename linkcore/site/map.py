"""The one map of a site: what each URL leads to on its host, and which source made each file."""

import os
from collections.abc import Collection, Container, Iterable, Mapping
from functools import cached_property, lru_cache

from linkcore import urls
from linkcore.extract import LimitError
from linkcore.files import relative
from linkcore.generators.base import Project
from linkcore.hosting.find import find_hosting
from linkcore.hosting.routing import End, Hosting
from linkcore.hosting.rules import Effect
from linkcore.settings import Settings
from linkcore.site.documents import read_page
from linkcore.site.files import SiteFiles
from linkcore.site.scan import SEPARATOR, LinkIndex
from linkcore.site.sources import ProjectSources, Routes
from linkcore.source import format_of, is_prose
from linkcore.source.files import Part, SourceFiles
from linkcore.source.names import page_for
from linkcore.verdict.lookup import (
    Absent,
    Asset,
    Elsewhere,
    InternalCode,
    Page,
    Redirect,
    Target,
    Unknown,
    pages_on_the_way,
)


class SiteMap:
    """Answers which file a URL means, which URLs a file has, which source made it, and where redirects end.

    A page is a built file's path from the site's root, or its URL in a crawl. A source is an absolute path. A
    run with no built folder has a map too, which has no files.
    """

    def __init__(self, project: Project, settings: Settings, earlier: SourceFiles | None = None) -> None:
        self.project, self.settings = project, settings
        self.url = settings.site_url or urls.NO_SITE
        self.sources = ProjectSources(project, settings, earlier)
        self.served: Mapping[str, bytes] = {}  # a crawl's pages, which stand in for the built files
        self.file_named = lru_cache(1024)(self._describe)

    @cached_property
    def hosting(self) -> Hosting:
        return find_hosting(self.project, self.settings)

    @cached_property
    def files(self) -> SiteFiles:
        return SiteFiles(self.project.site_dir, self.hosting, self.project.leftovers)

    @cached_property
    def index(self) -> LinkIndex:
        """What the pages define and use, which `read_site` fills in."""
        return LinkIndex()

    # From a URL to a file

    def path_of(self, url: str) -> str | None:
        """Returns the decoded path of a URL below the site's root, or None if it lies elsewhere."""
        return urls.path_below(self.url if self.project.site_dir else self.root_of(url), url)

    def spellings(self, path: str) -> tuple[str, ...]:
        """Returns the files that a path may mean, in the order in which the host tries them."""
        return self.hosting.platform.spellings(path)

    def file_at(self, url: str) -> str | None:
        """Returns the file that the host would serve at a URL, were there no redirects."""
        return self.files.file_at(url)

    def file_among(self, url: str, files: Container[str]) -> str | None:
        """Returns the one of these files, such as those of an earlier build, that a URL would mean."""
        path = self.path_of(url)
        return None if path is None else next((name for name in self.spellings(path) if name in files), None)

    def lookup(self, url: str) -> Target:
        """Returns what a reader of the URL gets, once the host's rules have been followed."""
        if self.path_of(url) is None:
            return Elsewhere()
        end = self.hosting.follow(url, self.files.file_at)
        if end.effect is None:
            return self.file_named(end.file) if end.file else self._absent(url)
        return Redirect(end.url, self._end_of_rules(url, end))

    def landing_page(self, page: str) -> str | None:
        """Returns the page on which a reader of a built one lands, behind any redirect pages.

        It is None if those lead to no page, or put a fragment of their own in place of the reader's.
        """
        start = self.file_named(page)
        if not isinstance(start, Page):
            return page
        for reached in pages_on_the_way(self, start):
            if reached.refresh is None or "#" in reached.refresh:
                return None if reached.refresh else reached.name
        return None

    # From a file to its URLs

    def url_of(self, page: str) -> str:
        """Returns the URL that spells out a file's whole name."""
        return page if urls.is_web(page) else urls.page_url(page, self.url)

    def address_of(self, page: str) -> str:
        """Returns the URL by which readers know a file, which for a folder's index is the folder's."""
        return self.url_of(urls.address_of(page))

    def root_of(self, page: str) -> str:
        """Returns the root of a page's site, which a crawl with no site_url takes from the page."""
        return urls.origin(page) + "/" if urls.is_web(page) and not self.settings.site_url else self.url

    # Between files and their sources

    def source_of(self, page: str) -> str | None:
        """Returns the source of a built file or a URL, by the generator's word or else by their paths."""
        path = self.path_of(page) if urls.is_web(page) else page
        if path is None:
            return None
        known = self.project.page_sources
        if path not in known:
            path = self.file_at(self.url_of(page)) or self.file_among(self.url_of(page), known) or path
        if path in known:
            return os.path.normpath(known[path])
        if self.project.has_source_map and not path.endswith(".css"):
            return None  # the generator made it from no one file
        return self._routes.source_of(path)

    def parts_of(self, page: str) -> list[Part]:
        """Returns a page's own source and then all that it includes, or nothing if no source is known."""
        source = self.source_of(page)
        return self.sources.parts(source) if source and format_of(source) else []

    def page_of(self, source: str) -> str | None:
        """Returns the built file that was made from a source."""
        if page := self.pages_by_source.get(source):
            return page
        by_path = (page for page in self.pages_by_path(source) if page in self.files.names)
        return next(by_path, None) or self._inferred_pages.get(source)

    def pages_by_path(self, source: str) -> list[str]:
        """Returns the pages that a source's path would give: with folders for URLs, and without."""
        name = relative(source, self.sources.content_dir)
        return [page_for(name, folder_urls=True), page_for(name, folder_urls=False)]

    @cached_property
    def pages_by_source(self) -> dict[str, str]:
        return {
            os.path.normpath(source): page for page, source in reversed(self.project.page_sources.items())
        }

    def is_left_out(self, source: str) -> bool:
        """Whether the generator is known to have made no page of a document."""
        return is_prose(source) and self.project.has_source_map and source not in self.pages_by_source

    # What the files hold

    def anchors_of(self, page: str) -> Collection[str] | None:
        """Returns all of a page's anchors, or None for a file that was not read as a page."""
        anchors = self.index.anchors.get(page)
        return None if anchors is None else set(anchors.split(SEPARATOR))

    def content_pages(self) -> list[str]:
        """Returns the pages that have content of their own, unlike listings and drafts."""
        project = self.project
        pages = [page for page in project.page_sources or self.files.pages if page.endswith(".html")]
        return sorted(
            page for page in pages if page not in project.unchecked and not project.is_listing(page)
        )

    def paths(self) -> Iterable[str]:
        return self.files.names

    def pages(self) -> Iterable[str]:
        return self.files.pages

    def sheets(self) -> Iterable[str]:
        """Returns the style sheets that pages load. Themes ship many more, which no browser ever loads."""
        return [name for name in self.index.reached if name.endswith(".css") and self.files.is_inside(name)]

    def content(self, name: str) -> bytes:
        """Returns a file's bytes, which are empty if it cannot be read."""
        try:
            return self.files.read(name) if self.files.is_inside(name) else self.served.get(name, b"")
        except OSError, LimitError:
            return b""

    @cached_property
    def _routes(self) -> Routes:
        return Routes(self.sources)

    @cached_property
    def _inferred_pages(self) -> dict[str | None, str]:
        return {} if self.pages_by_source else {self.source_of(page): page for page in self.content_pages()}

    def _end_of_rules(self, url: str, end: End) -> Page | Asset | Absent | Elsewhere | Unknown:
        """Returns what a reader gets where the host's rules for a URL end."""
        rule = f"the rule at {end.rule.place}" if end.rule else "the host"
        if end.effect is Effect.UNKNOWN:
            return Unknown("left to a rule or service of the host")
        if end.effect is Effect.LOOP:
            return Absent(f"{rule} redirects it in a loop", InternalCode.RULE_LOOP)
        if end.effect is Effect.FALLBACK and end.file:
            reason = f"{self._absent(url).reason}, and only the catch-all of {rule} answers"
            return Absent(reason, InternalCode.CATCH_ALL)
        if end.effect in (Effect.GONE, Effect.FALLBACK):
            return self._hidden(url, f"{rule} answers with an error") or self._absent(url)
        if end.file:
            return self.file_named(end.file)
        if self.path_of(end.url) is None:
            return Elsewhere()
        dead_end = f"{rule} sends it on, and {self._absent(end.url).reason}"
        return self._hidden(url, dead_end) or Absent(dead_end)

    def _hidden(self, url: str, why: str) -> Absent | None:
        file = self.files.file_at(url)
        return Absent(f"{file} is built, but {why}", InternalCode.HIDDEN_BY_RULE) if file else None

    def _absent(self, url: str) -> Absent:
        path = self.path_of(url) or ""
        reason = f"the build has no {path or urls.INDEX_PAGE}"
        if self.file_among(url, self.project.leftovers):
            return Absent(f"{reason}: that page is left over from an earlier build", InternalCode.LEFT_OVER)
        return Absent(reason)

    def _describe(self, name: str) -> Page | Asset:
        if name not in self.index.anchors:
            return Asset(name, self._symbols(name) if name.endswith(".svg") else None)
        refresh = self.index.refreshes.get(name)
        return Page(name, self.url_of(name), self.anchors_of(name), refresh.url if refresh else None)

    def _symbols(self, image: str) -> Collection[str] | None:
        content = self.content(image)
        try:
            return set(read_page(content).anchors) if content else None
        except LimitError:
            return None  # the image is there; only its symbols go unchecked
