"""All that a run asks of the sources. Each part is imported when first needed."""

import os
import re
from functools import cached_property
from typing import TYPE_CHECKING

from linkcore.errors import LinkguardError
from linkcore.model import Finding, Problem, Project
from linkcore.settings import Settings
from linkcore.sources.files import Files, relative
from linkcore.sources.layout import Layout

if TYPE_CHECKING:
    from linkcore.sources.locate import Locator


class Sources:
    """Make it at the start of a run: a file that changes after that is never written."""

    def __init__(self, project: Project, settings: Settings) -> None:
        self._files = Files(project)
        self._layout = Layout(project, settings)

    def locate(self, problems: list[Problem]) -> list[Finding]:
        """One finding for each place to edit, sorted by file and line."""
        return self._locator.locate(problems) if problems else []

    def links(self) -> dict[str, list[str]]:
        """Each content file, with its distinct absolute http(s) links."""
        root, settings = self._layout.project.root, self._layout.settings
        links = {}
        for path in filter(os.path.isfile, self._layout.unbuilt_sources()):
            name = relative(path, root)
            if settings.ignores_page(name):
                continue
            source = self._files.get(path)
            if source is None:
                why = self._files.failures[path]
                raise LinkguardError(f"cannot read {name}: {why}; `ignore_pages` leaves a file out")
            whole = (
                s.link for s in source.scan.spots if source.text[s.start : s.start + 4].lower() == "http"
            )
            links[source.name] = list(dict.fromkeys(filter(_is_checkable, whole)))
        if not links:
            wanted = (
                f"`content` ({', '.join(settings.content)})" if settings.content else "*.md, *.rst or *.html"
            )
            raise LinkguardError(f"no file in {self._layout.project.content_dir or root} matches {wanted}")
        return links

    @cached_property
    def _locator(self) -> "Locator":
        from linkcore.sources.locate import Locator

        return Locator(self._files, self._layout)


def _is_checkable(link: str) -> bool:
    """A template's link is not known until it is built."""
    return bool(re.match(r"(?i)https?://.", link)) and not re.search(r"\{[{%]|\$\{", link)
