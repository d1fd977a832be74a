"""Tells which broken internal links a change explains. A site may have had others for years."""

import os
import re
from functools import cached_property

from linkcore import urls
from linkcore.excuses.since import Additions, Version
from linkcore.extra_files.relative import path_of_target
from linkcore.files import relative
from linkcore.locate.locator import Locator
from linkcore.locate.routes import route, slug
from linkcore.locate.typed import SourceLink, named_file
from linkcore.model import Finding
from linkcore.published.headings import anchors_in
from linkcore.source import format_of


class Blame:
    def __init__(self, additions: Additions, locator: Locator) -> None:
        self._additions, self._locator, self._layout = additions, locator, locator.layout

    def explains(self, finding: Finding) -> bool:
        """Whether the change typed or moved the link, or took away what it leads to."""
        links = self._locator.matches(finding)
        if self._additions.has(finding) or any(map(self._is_in_a_new_place, links)):
            return True
        if finding.kind == "anchor":
            return self._took_anchor(finding.target)
        return any(map(self._took_named_file, links)) or self._took_page(finding.target)

    def _is_in_a_new_place(self, link: SourceLink) -> bool:
        """Whether the link came from another file or folder, from which it led elsewhere."""
        change, text = self._additions.changes.get(link.source.path), link.occurrence.link
        if change is None or change.new not in self._additions.versions or urls.is_web(text):
            return False
        if os.path.dirname(change.old) != os.path.dirname(change.new):
            return not text.startswith(("/", "#"))
        old, new = self._additions.versions[change.new]
        return self._additions.is_certain and new.counts[text] > old.counts[text]

    def _took_anchor(self, target: str) -> bool:
        """Whether the page, or a file that it includes, has lost the heading, or code the documented name."""
        anchor = urls.decode(target.partition("#")[2])
        sources = {self._source_of(target)}
        if self._layout.built_path(target) is not None:
            sources.update(part.source.path for part in self._locator.tracer.indexes.parts(target))
        if any(slug(anchor) in self._lost_names.get(source or "", ()) for source in sources):
            return True
        return "." in anchor and slug(anchor.rpartition(".")[2]) in self._lost_code_names

    def _took_named_file(self, link: SourceLink) -> bool:
        file = named_file(link.occurrence.link, link.folder, self._layout)
        if file is None:
            return False
        if os.path.realpath(file) in self._vacated:
            return True
        source, project = self._layout.files.get(file), self._layout.project
        if source is None:
            return False
        was_left_out = project.generator.is_draft(self._additions.old_project, file, source.text)
        return project.generator.is_draft(project, file, source.text) and not was_left_out

    def _took_page(self, target: str) -> bool:
        path = self._layout.built_path(target)
        if path is None:
            return self._source_of(target) in self._vacated
        if self._has_new_urls or route(path) in self._vacated_routes:
            return True
        return slug(route(path).rpartition("/")[2]) in self._lost_page_names

    def _source_of(self, target: str) -> str | None:
        if (path := path_of_target(urls.without_fragment(target))) is not None:
            return os.path.realpath(self._layout.files.readable_folder / path)
        source = self._layout.source_of(target)
        return source and os.path.realpath(source)

    @cached_property
    def _vacated(self) -> set[str]:
        """The paths of the files that were deleted, moved or made drafts."""
        changes, versions = self._additions.changes.values(), self._additions.versions
        drafts = {path for path, (old, new) in versions.items() if old.source and not new.source}
        return drafts | {change.old for change in changes if change.status in "DR"}

    @cached_property
    def _vacated_routes(self) -> set[str]:
        content = os.path.realpath(self._layout.content_dir)
        return {route(relative(path, content)) for path in self._vacated}

    @cached_property
    def _lost_names(self) -> dict[str, set[str]]:
        """The slugs of the headings and titles that each changed file no longer has."""
        return {path: anchors_in(old) - anchors_in(new) for path, (old, new) in self._texts.items()}

    @cached_property
    def _lost_page_names(self) -> set[str]:
        """The slugs that pages' metadata and the config no longer name, such as a tag's or a redirect's."""
        config = os.path.realpath(self._layout.project.config_file or "")
        lost: set[str] = set()
        for path, (old, new) in self._texts.items():
            if format_of(path) in ("markdown", "rst"):
                lost |= _page_names(old) - _page_names(new)
            elif path == config:
                lost |= _words(old) - _words(new)
        return lost - {""}

    @cached_property
    def _lost_code_names(self) -> set[str]:
        modules = [texts for path, texts in self._texts.items() if path.endswith((".py", ".pyi"))]
        return {word for old, new in modules for word in _words(old) - _words(new)}

    @cached_property
    def _texts(self) -> dict[str, tuple[str, str]]:
        """Each changed file before and after. One that is no longer published has no text."""
        texts = {path: self._additions.texts(change) for path, change in self._additions.changes.items()}
        return texts | {
            path: (_text(old), _text(new)) for path, (old, new) in self._additions.versions.items()
        }

    @cached_property
    def _has_new_urls(self) -> bool:
        """Whether the config has changed in a setting that shapes pages' URLs."""
        project = self._layout.project
        versions = self._additions.versions.get(os.path.realpath(project.config_file or ""))
        if not (versions and self._additions.is_certain):
            return False
        line = rf"(?m)^.*\b(?:{'|'.join(project.generator.url_settings)})\b.*"
        old, new = (re.findall(line, _text(version)) for version in versions)
        return old != new


def _page_names(page: str) -> set[str]:
    """Returns the slugs in the URLs that a page's metadata makes: its own, and those of its listings."""
    stated = re.findall(r"(?mi)^:?(?:slug|save_as|url):.*", page) or re.findall(r"(?mi)^:?title:.*", page)
    listings = re.findall(r"(?mi)^:?(?:tags|category|authors?):(.*)", page)
    return anchors_in("\n".join(stated)) | {slug(name) for name in re.split("[,;]", ",".join(listings))}


def _words(code: str) -> set[str]:
    return set(map(slug, re.findall(r"[\w-]+", code)))


def _text(version: Version) -> str:
    return version.source.text if version.source else ""
