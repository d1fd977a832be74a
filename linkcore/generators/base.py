"""What the core asks of a generator, and of the project that it builds."""

import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, field

from linkcore.errors import LinkguardError
from linkcore.files import is_under, relative
from linkcore.generators.link_syntax import LinkSyntax
from linkcore.generators.versions import Versions
from linkcore.model import Place, Subject
from linkcore.settings import Settings
from linkcore.source import format_of
lazy from linkcore.generators.redirects import Read, RedirectWriter
lazy from linkcore.source.files import SourceFile


class Generator:
    """What is known of a plain folder, whose maker is unknown.

    Each generator has a subclass, listed in registry.py, that states what differs.
    """

    name = "folder"
    title = "a plain folder"  # for messages
    config_names: tuple[str, ...] = ()  # the files that mark a folder as one of its projects
    config_suffixes: tuple[str, ...] = ()  # and the endings by which a --config file is known as its own
    content_setting = "content"  # the name of the setting that gives content_dir
    theme_setting = ""  # of the one that names the theme
    url_settings: tuple[str, ...] = ()  # of those that shape pages' URLs
    redirect_settings: tuple[str, ...] = ()  # and of those that hold redirects

    link_syntax = LinkSyntax()  # how its sources and settings write links
    owns_project = False  # the project's folder is a generator's, so never the built site itself
    python_markdown = False  # rules out CommonMark's reading where the two differ
    copies_html = False  # HTML and CSS among the sources reach the site as they are
    names_pages_by_slug = False
    repeats_summaries = False  # listings repeat the start of other pages
    placeholder: re.Pattern[str] | None = None  # what it replaces in a link, and leaves there if it cannot

    def config_in(self, folder: Path) -> Path | None:
        for name in self.config_names:
            if (folder / name).is_file():
                return folder / name
        return None

    def describe(self, file: Path, config: Mapping[str, Any]) -> Description:
        """Returns the project whose config has these values, raw or as the generator has loaded them."""
        raise NotImplementedError

    def read(self, file: Path, site_dir: Path | None = None, *, may_run: bool = False) -> Description:
        """Returns all that can be known without a plugin.

        `site_dir` is given if it is not the config's own. A config that is code is run only with `may_run`.
        """
        raise NotImplementedError

    def add_edit_link(self, project: Project, link: str, source: Path) -> None:
        """Notes a page's own edit link, and those that themes derive from it."""
        raise NotImplementedError

    def keeps_written_links(self, plugin: str) -> bool:
        """Whether a plugin that acts after the pages are written is known to take no link out of them."""
        return False

    def documented_code(self, project: Project) -> list[Path]:
        """Returns the modules and packages whose docstrings the built site shows. Some may not exist."""
        return []

    def place_of_setting(self, project: Project, name: str) -> Place | None:
        """Returns where a setting stands in the config."""
        return None

    def is_draft(self, project: Project, path: str | Path, source: SourceFile) -> bool:
        """Whether a source at this absolute path would be left unpublished."""
        return False

    def is_post(self, source: SourceFile) -> bool:
        """Whether a source's page is named after its slug, and not after its path."""
        return self.names_pages_by_slug or bool(
            source.metadata.get("date") or source.metadata.get("date.created")
        )

    def page_slugs(self, post: SourceFile) -> list[str]:
        """Returns the slugs of the names that a post's page may have."""
        return post.slugs

    def as_once_configured(self, project: Project, old_config: bytes) -> Project:
        """Returns the project, with the drafts that an earlier text of its config file gave it."""
        return project

    def redirect_writer(self, project: Project, read: Read) -> RedirectWriter:
        """Returns what writes the edits by which a project keeps a URL that it has published."""
        return RedirectWriter(read)


class Project(Struct, kw_only=True):
    """Where a site and its sources are. Paths are absolute; pages are paths from the site's root."""

    root: Path  # settings' paths are relative to it
    subject: Subject = "build"  # what this run checks
    generator: Generator = field(default_factory=Generator)
    config_file: Path | None = None  # the generator's, if there is a generator
    has_other_configs: bool = False  # another config file builds the site differently
    site_dir: Path | None = None  # the built site, if the run has one to read
    content_dir: Path | None = None  # the folder of the pages' sources, if one is known
    shared_sources: list[Path] = []  # files or folders that feed many pages: config, theme overrides
    scripts: list[Path] = []  # code and data that the build runs or reads, where no link is sought
    include_dirs: list[Path] = []  # where the paths of included snippets start
    code_dirs: list[Path] = []  # and where the packages are whose docstrings pages may show
    excluded_sources: tuple[str, ...] = ()  # lines as in .gitignore, from content_dir; use is_draft
    has_plugin: bool = False  # the config surely turns ours on, so that each build is recorded
    source_makers: tuple[str, ...] = ()  # hooks and plugins that may add sources to those in content_dir
    drafts_by_default: bool = False  # a source that states no status is a draft
    markdown_extensions: tuple[str, ...] = ()  # by their short names, such as attr_list

    site_name: str = ""
    site_url: str = ""  # the one that the generator builds for; Settings.site_url may overrule it
    preview_url: str = ""  # a development server's address, which the build has in place of the site's
    repo_url: str = ""
    versions: Versions | None = None  # if the site is deployed in several
    edit_links: dict[str, Path] = {}  # pages' own edit and view-source URLs, 404 until merged: the source
    edit_setting: str = ""  # the name of the setting that shapes them; see place_of_setting

    # Only a plugin, or its record, knows these.
    has_source_map: bool = False  # page_sources is whole, so a page that it lacks has no one source
    page_sources: dict[str, Path] = {}  # built file: the source that it was made from
    leftovers: frozenset[str] = frozenset()  # pages in site_dir that this build did not write
    changed_sources: tuple[str, ...] = ()  # from root: edited, added or deleted since site_dir was built
    generated_sources: frozenset[str] = frozenset()  # those that plugins added, named from content_dir
    unpublished: dict[str, list[Path]] = {}  # sources of no page, by the path that links to them get
    hidden: frozenset[str] = frozenset()  # pages that are published, but listed nowhere
    listings: frozenset[str] = frozenset()  # use is_listing

    listing_pattern: str = ""  # a regular expression for the paths that the config gives to listings
    draft_pattern: str = ""  # and one for those that it gives to drafts
    unchecked: frozenset[str] = frozenset()  # pages that may be linked to, but are not for readers: drafts
    notes: list[str] = []  # for the report: what could not be learned about the project

    @property
    def is_built_in_place(self) -> bool:
        """Whether the site is built into the project's own folder, as `pelican -o .` does."""
        return bool(self.site_dir and self.generator.owns_project and _is_within(self.root, self.site_dir))

    def is_checked(self, page: str, source: str, settings: Settings) -> bool:
        """Whether a page's links are checked. Its name, or its source's path, is empty if unknown."""
        names = [page, source and relative(source, self.root)]
        return page not in self.unchecked and not any(map(settings.ignores_page, filter(None, names)))

    def is_built_file(self, path: str | Path) -> bool:
        """Whether a file is a part of the built site. That may share its folder with the sources."""
        if self.site_dir is None or not _is_within(path, self.site_dir):
            return False
        if not self.is_built_in_place:
            return True
        is_markup = format_of(os.fspath(path)) in ("html", "css") or os.fspath(path).endswith(".xml")
        sources = [
            folder for folder in (self.content_dir, *self.shared_sources) if folder and folder != self.root
        ]
        return is_markup and not any(_is_within(path, folder) for folder in sources)

    def is_listing(self, page: str) -> bool:
        """Whether a page, of this build or an earlier one, only lists others: an index, tag or archive."""
        if page in self.listings:
            return True
        if page in self.page_sources or not self.listing_pattern:
            return False
        return re.fullmatch(self.listing_pattern, page) is not None

    def is_draft_page(self, page: str) -> bool:
        """Whether a page, of this build or an earlier one, is not for readers."""
        if page in self.unchecked:
            return True
        return bool(self.draft_pattern and re.fullmatch(self.draft_pattern, page))

    def as_deployed(self, url: str, site_url: str) -> str:
        """Returns the URL with the site's own address in place of the preview server's, if it has that."""
        is_on_preview = (
            self.preview_url and self.subject == "build" and f"{url}/".startswith(self.preview_url)
        )
        return site_url + url[len(self.preview_url) :] if is_on_preview else url

    def require_fresh_build(self, advice: str = "build again") -> None:
        """Raises LinkguardError if the sources have changed since the build.

        A verdict on an old build says nothing of today's sources.
        """
        if not self.changed_sources:
            return
        first, *others = self.changed_sources
        changed = f"{first} and {len(others)} more have" if others else f"{first} has"
        raise LinkguardError(f"the built site is older than its sources: {changed} changed; {advice}")


def _is_within(path: str | Path, folder: Path) -> bool:
    """Whether a path, as the project names it or past its symlinks, is in a folder."""
    return is_under(os.fspath(path), folder) or is_under(os.fspath(path), _real(folder))


_real = cache(os.path.realpath)


class Description(NamedTuple):
    """What a generator's config says."""

    project: Project
    options_origin: str = ""  # where linkguard's own settings stand in it, for messages
    options: object = None  # their values, not yet checked
    unread: tuple[str, ...] = ()  # names of values that only running the config would give
    options_unread: bool = False  # linkguard's own are among them
