"""A built folder as its host would serve it."""

from collections.abc import Collection, Iterable
from functools import lru_cache

from linkcore import urls
from linkcore.extract import LimitError
from linkcore.hosting.routing import End
from linkcore.hosting.rules import Effect
from linkcore.site.documents import read_page
from linkcore.site.files import SiteFiles
from linkcore.site.scan import SEPARATOR, LinkIndex
from linkcore.verdict.lookup import (
    Absent,
    Asset,
    Elsewhere,
    InternalCode,
    Page,
    Redirect,
    Target,
    Unknown,
    path_below,
)


class BuiltSite:
    def __init__(self, files: SiteFiles, index: LinkIndex) -> None:
        self.url = files.url
        self.files = files
        self.index = index
        self.file_named = lru_cache(1024)(self._describe)

    def lookup(self, url: str) -> Target:
        if self.path_of(url) is None:
            return Elsewhere()
        end = self.files.hosting.follow(url, self.files.file_at)
        if end.effect is None:
            return self.file_named(end.file) if end.file else self._absent(url)
        return Redirect(end.url, self._end_of_rules(url, end))

    def _end_of_rules(self, url: str, end: End) -> Page | Asset | Absent | Elsewhere | Unknown:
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
        reason = f"the build has no {path or 'index.html'}"
        if self.files.is_left_over(url):
            return Absent(f"{reason}: that page is left over from an earlier build", InternalCode.LEFT_OVER)
        return Absent(reason)

    def _describe(self, name: str) -> Page | Asset:
        if name not in self.index.anchors:
            return Asset(name, self._symbols(name) if name.endswith(".svg") else None)
        refresh = self.index.refreshes.get(name)
        anchors = set(self.index.anchors[name].split(SEPARATOR))
        return Page(name, urls.page_url(name, self.url), anchors, refresh.url if refresh else None)

    def _symbols(self, image: str) -> Collection[str] | None:
        content = self.content(image)
        try:
            return set(read_page(content).anchors) if content else None
        except LimitError:
            return None  # the image is there; only its symbols go unchecked

    def path_of(self, url: str) -> str | None:
        return path_below(self.url, url)

    def paths(self) -> Iterable[str]:
        return self.files.names

    def pages(self) -> Iterable[str]:
        return self.files.pages

    def sheets(self) -> Iterable[str]:
        """Themes ship many more, which no browser ever loads."""
        return [name for name in self.index.reached if name.endswith(".css") and self.files.is_inside(name)]

    def content(self, name: str) -> bytes:
        try:
            return self.files.read(name) if self.files.is_inside(name) else b""
        except OSError, LimitError:
            return b""
