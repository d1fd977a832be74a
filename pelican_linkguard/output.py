"""What a run of Pelican writes, and from which sources."""

import os
from pathlib import Path
from typing import Any

from pelican_linkguard.leftovers import Leftovers

_LISTING_TEMPLATES = ("index", "tags", "categories", "authors", "archives")
_LISTING_SUBJECTS = ("tag", "category", "author", "period")


class Output:
    """Made before the run writes anything. Pages are named from the output folder."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.folder: str = os.path.abspath(settings["OUTPUT_PATH"])
        self.sources: dict[str, Path] = {}
        self.drafts: set[str] = set()
        self.hidden: set[str] = set()
        self.listings: set[str] = set()
        self.unpublished: dict[str, list[Path]] = {}
        self._overriding: set[str] = set()  # pages that may take the place of one that is written before
        self._written: set[str] = set()
        self._earlier = Leftovers(self.folder, settings)

    def is_of(self, settings: dict[str, Any]) -> bool:
        """False for a subsite's settings."""
        return bool(os.path.abspath(settings["OUTPUT_PATH"]) == self.folder)

    def add_copies(self, generators: list[Any], settings: dict[str, Any]) -> None:
        """Static files and TEMPLATE_PAGES, whose sources no signal names."""
        sources = {page: source for source, page in settings["TEMPLATE_PAGES"].items()}
        for generator in generators:
            for file in getattr(generator, "staticfiles", ()):
                sources[file.save_as] = file.source_path
        for page, source in sources.items():
            path = os.path.join(settings["OUTPUT_PATH"], page)
            self._overriding.add(self._add(path, os.path.join(settings["PATH"], source)))

    def add_content(self, context: dict[str, Any]) -> None:
        """Notes the articles and pages that choose their own file, and those that links cannot reach."""
        for content in filter(None, context["generated_content"].values()):
            if hasattr(content, "override_save_as"):
                self._overriding.add(self._name_of(os.path.join(context["OUTPUT_PATH"], content.save_as)))
            if not content.save_as or (content.status == "draft" and not content.url):
                self.unpublished.setdefault(content.url, []).append(
                    Path(os.path.abspath(content.source_path))
                )

    def add_page(self, path: str, context: dict[str, Any]) -> None:
        content = context.get("article") or context.get("page")
        page = self._add(path, getattr(content, "source_path", None))
        status = getattr(content, "status", None)
        if status == "draft":
            self.drafts.add(page)
        elif status == "hidden":
            self.hidden.add(page)
        elif content is None and _is_listing(context):
            self.listings.add(page)

    def is_final(self, path: str) -> bool:
        """Whether a page that has just been written is for readers, and will not be overwritten."""
        page = self._name_of(path)
        return page not in self.drafts and page not in self._overriding

    def _name_of(self, path: str) -> str:
        return os.path.abspath(path).removeprefix(self.folder + os.sep).replace(os.sep, "/")

    def leftovers(self) -> frozenset[str]:
        return self._earlier.besides(self._written)

    def _add(self, path: str, source: str | None) -> str:
        page = self._name_of(path)
        self._written.add(page)
        if source and os.path.exists(source):  # Pelican also lists static files that are only linked to
            self.sources[page] = Path(os.path.abspath(source))
        return page


def _is_listing(context: dict[str, Any]) -> bool:
    if "articles_page" in context or context.get("page_name") in _LISTING_TEMPLATES:
        return True
    return any(subject in context for subject in _LISTING_SUBJECTS)
