"""Pure: a document in, its links and anchors out."""

from collections.abc import Collection
from typing import NamedTuple


class Document(NamedTuple):
    """Each URL is as the document has it, entities decoded, and is listed once."""

    links: Collection[str] = ()  # a fragment names an anchor in the target
    assets: Collection[str] = ()  # a fragment is for a theme's CSS or a player to read
    symbols: Collection[str] = ()  # SVG `use`: a fragment names an element, in an image too
    anchors: Collection[str] = ()
    base: str | None = None
    refresh: str | None = None  # where the page sends its reader


class LimitError(ValueError):
    """The document is past a stated limit of size or nesting."""
