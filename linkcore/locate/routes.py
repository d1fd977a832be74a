"""Infers which source a page was made from, where no generator says."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from linkcore.files import is_under, relative
from linkcore.source import DOCUMENTS, format_of
from linkcore.source.files import Files, SourceFile

_METADATA_SIZE = 2000  # characters


def route(path: str) -> str:
    """What a source and its page have in common: `A/index.md`, `a.html` and `a/` all give `a`."""
    stem = os.path.splitext(path)[0] if format_of(path) in DOCUMENTS else path
    return re.sub(r"(?:^|/)(?:_?index|readme)$", "", stem.lower()).strip("/").replace(" ", "-")


def slug(name: str) -> str:
    """The letters and digits of a name: what every way of making a slug keeps."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).lower())


class Routes:
    def __init__(self, sources: list[str], content_dir: str, files: Files) -> None:
        self.sources = sources
        self.content_dir = content_dir
        self.files = files

    def source_of(self, page: str) -> str | None:
        """None unless one source fits better than all others."""
        copied = os.path.normpath(os.path.join(self.content_dir, page))
        is_copy = self.files.project.generator.copies_html and format_of(page) in ("html", "css")
        if is_copy and is_under(copied, self.content_dir) and os.path.isfile(copied):
            return copied
        parts = route(page).split("/")
        by_path = self._with_ending(parts)
        # A generator that names its pages by slug copies only other files by name.
        if by_path and (
            not self.files.project.generator.names_pages_by_slug or format_of(by_path) in ("html", "css")
        ):
            return by_path
        return self._with_slug(parts[-1])

    def _with_ending(self, parts: list[str]) -> str | None:
        for skipped in range(len(parts)):
            if candidates := self._by_ending.get("/".join(parts[skipped:])):
                nearest = min(candidates)
                return candidates[nearest][0] if len(candidates[nearest]) == 1 else None
        return None

    def _with_slug(self, name: str) -> str | None:
        candidates = self._by_slug.get(slug(name), set()) if name else set()
        return next(iter(candidates)) if len(candidates) == 1 else None

    @cached_property
    def _by_ending(self) -> dict[str, dict[int, list[str]]]:
        """The sources whose route has that ending, by how many folders come before it."""
        endings: defaultdict[str, dict[int, list[str]]] = defaultdict(dict)
        for path in self.sources:
            start = self.content_dir if is_under(path, self.content_dir) else self.files.project.root
            parts = route(relative(path, start)).split("/")
            for depth in range(len(parts)):
                endings["/".join(parts[depth:])].setdefault(depth, []).append(path)
        return endings

    @cached_property
    def _by_slug(self) -> dict[str, set[str]]:
        slugs = defaultdict(set)
        for path in self.sources:
            for name in self._names(path):
                slugs[slug(name)].add(path)
        return slugs

    def _names(self, path: str) -> Iterator[str]:
        """What a blog may have named the page after."""
        source = self.files.get(path) if format_of(path) in ("markdown", "rst") else None
        if source is None:
            return
        output_key = self.files.project.generator.link_syntax.output_key
        if output_key and (output := field(source, output_key)):
            yield route(output["value"]).rpartition("/")[2]
        else:
            yield from default_names(source)


def field(source: SourceFile, key: str) -> re.Match[str] | None:
    """A `Key: value` or `:key: value` line of the metadata, if its group `value` is not empty."""
    line = re.compile(rf"""(?im)^:?{key}:[ \t]*+["']?(?P<value>\S.*?)["']?[ \t]*$""")
    return line.search(source.text, 0, _METADATA_SIZE)


def default_names(source: SourceFile) -> Iterator[str]:
    """What a page's slug may be made from."""
    if stated := field(source, "slug"):
        yield route(stated["value"]).rpartition("/")[2]
        return
    yield os.path.splitext(os.path.basename(source.name))[0]
    if title := re.search(r"(?im)^:?title:(.+)|^# (.+)|^(.+)\n[=#*~^-]+$", source.text[:_METADATA_SIZE]):
        yield title[title.lastindex or 0]
