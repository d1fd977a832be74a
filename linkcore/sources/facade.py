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
    from datetime import date

    from linkcore.sources.git import Git
    from linkcore.sources.locate import Locator
    from linkcore.sources.plan import Plan


class Sources:
    """Make it at the start of a run: a file that changes after that is never written."""

    def __init__(self, project: Project, settings: Settings) -> None:
        self._files = Files(project)
        self._layout = Layout(self._files, settings)

    def add_served(self, bodies: dict[str, bytes]) -> None:
        """A crawl's pages by their URLs, which stand in for the built files."""
        self._files.served |= bodies

    def locate(self, problems: list[Problem]) -> list[Finding]:
        """One finding for each place to edit, sorted by file and line."""
        if not problems:
            return []
        if self._layout.has_sources():
            findings = self._locator.locate(problems)
        else:
            from linkcore.sources.built import BuiltPages
            from linkcore.sources.findings import in_built_files

            links = ((problem, use) for problem in problems for use in problem.uses)
            findings = in_built_files(links, BuiltPages(self._files), self._layout)
        return sorted(findings, key=lambda f: (f.file, f.line or 0, f.typed, f.kind))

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

    def with_renames(self, findings: list[Finding]) -> list[Finding]:
        """Adds a sure fix where git shows the one file that a missing one became."""
        from linkcore.sources.renames import Renames

        return list(map(Renames(self._git, self._locator).mend, findings))

    def date_of(self, file: str) -> "date | None":
        """The date in the file's metadata, else the day git first saw it. Raises a ValueError if unclear."""
        from linkcore.sources.dates import DateError, stated_date

        source = self._files.get(os.path.normpath(self._layout.project.root / file))
        if source is None:
            return None
        if stated := stated_date(source, self._layout.settings.date_key):
            return stated
        past = self._git.pasts.get(source.path)
        if past and past.born and past.born == self._git.horizon:
            raise DateError(
                f"{file} has no date, and this clone is too shallow to tell its age; fetch all history"
            )
        return past.born if past else None

    def require_ref(self, ref: str) -> None:
        """Raises a LinkguardError unless `added_since` can compare with it."""
        self._git.merge_base(ref)

    def added_since(self, ref: str, findings: list[Finding]) -> list[Finding]:
        """Excuses the outbound findings whose links were there at the merge base with `ref`."""
        from linkcore.sources.since import excuse_old_links

        return excuse_old_links(ref, findings, self._git, self._locator)

    def plan(self, findings: list[Finding]) -> "Plan":
        """The edits for findings that `locate` gave; their `file`, `line` and `typed` must be unchanged."""
        from linkcore.sources.plan import Plan

        return Plan(findings, self._locator)

    @cached_property
    def _git(self) -> "Git":
        from linkcore.sources.git import Git

        return Git(self._layout.project.root)

    @cached_property
    def _locator(self) -> "Locator":
        from linkcore.sources.locate import Locator

        return Locator(self._layout)


def _is_checkable(link: str) -> bool:
    """A template's link is not known until it is built."""
    return bool(re.match(r"(?i)https?://.", link)) and not re.search(r"\{[{%]|\$\{", link)
