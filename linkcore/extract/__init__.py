"""Pure: a document in, its links and anchors out."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from linkcore import urls
from linkcore.extract.rules import Usage


class Refresh(NamedTuple):
    link: str  # as the page has it
    url: str


class Document(NamedTuple):
    """The links and anchors of a built file.

    Each URL is as the document has it, entities decoded, and is listed once for each usage.
    """

    links: Mapping[Usage, Collection[str]] = {}
    anchors: Collection[str] = ()
    base: str | None = None
    refresh: str | None = None  # where the page sends its reader
    manifest: str | None = None
    headings: Collection[str] | None = None  # the anchors that it promises to keep, if they were asked for
    is_rendered: bool = False  # a browser has run its scripts

    def base_url(self, own_url: str) -> str:
        """Returns what its relative links start from."""
        return (self.base and urls.resolve(self.base, own_url)) or own_url

    def refresh_from(self, base_url: str) -> Refresh | None:
        url = self.refresh and urls.resolve(self.refresh, base_url)
        return Refresh(self.refresh, url) if self.refresh and url else None


class LimitError(ValueError):
    """The document is past a stated limit of size or nesting."""
