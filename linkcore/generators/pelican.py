"""Pelican."""

import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

lazy from unidecode import unidecode

from linkcore import urls
from linkcore.generators.base import Description, Generator, Project
from linkcore.generators.configs import (
    extension_names,
    first_place,
    is_excluded,
    normal,
    reporting_wrong_types,
    site_url_from,
    template_pattern,
)
from linkcore.generators.pelican_config import read_plain_values, run_config
from linkcore.generators.pelican_links import PelicanLinks
from linkcore.model import Place
from linkcore.source import is_prose
from linkcore.source.folders import names_under
from linkcore.source.names import page_slug, slug
lazy from linkcore.generators.pelican_redirects import PelicanRedirectWriter
lazy from linkcore.generators.redirects import Read, RedirectWriter
lazy from linkcore.source.files import SourceFile, SourceFiles

_OPTIONS = "LINKGUARD"
_NEEDED = ("PATH", "SITEURL", _OPTIONS)
_UNPUBLISHED = ("draft", "skip")
_FINAL_STEPS_THAT_KEEP_LINKS = {"pelican_linkguard", "sitemap", "minify", "image_process"}

# The settings that say where each kind of page is saved, with Pelican's defaults.
_CONTENT = {"ARTICLE_SAVE_AS": "{slug}.html", "PAGE_SAVE_AS": "pages/{slug}.html"}
_DRAFTS = {
    "DRAFT_SAVE_AS": "drafts/{slug}.html",
    "DRAFT_LANG_SAVE_AS": "drafts/{slug}-{lang}.html",
    "DRAFT_PAGE_SAVE_AS": "drafts/pages/{slug}.html",
    "DRAFT_PAGE_LANG_SAVE_AS": "drafts/pages/{slug}-{lang}.html",
}
_LISTINGS = {
    "CATEGORY_SAVE_AS": "category/{slug}.html",
    "TAG_SAVE_AS": "tag/{slug}.html",
    "AUTHOR_SAVE_AS": "author/{slug}.html",
    "YEAR_ARCHIVE_SAVE_AS": "",
    "MONTH_ARCHIVE_SAVE_AS": "",
    "DAY_ARCHIVE_SAVE_AS": "",
}
_DIRECT_TEMPLATES = ("index", "tags", "categories", "authors", "archives")
_PAGINATION_PATTERNS = ((2, "{name}{number}{extension}", "{name}{number}{extension}"),)


class Pelican(Generator):
    name = "pelican"
    title = "Pelican"
    config_names = ("pelicanconf.py",)
    config_suffixes = (".py",)
    content_setting = "PATH"
    theme_setting = "THEME"
    url_settings = (
        "ARTICLE_SAVE_AS",
        "ARTICLE_URL",
        "PAGE_SAVE_AS",
        "PAGE_URL",
        "SLUGIFY_SOURCE",
        "PATH_METADATA",
    )

    link_syntax = PelicanLinks()
    owns_project = True
    python_markdown = True
    copies_html = True
    names_pages_by_slug = True
    repeats_summaries = True
    placeholder = re.compile(r"[{|](?:filename|static|attach|author|category|index|tag)[}|]")

    def describe(self, file: Path, config: Mapping[str, Any]) -> Description:
        """Returns the project that loaded settings describe."""
        root = file.parent
        content = normal(root / config.get("PATH", "."))
        theme = root / config.get("THEME", "notmyidea")
        overrides = [root / folder for folder in config.get("THEME_TEMPLATES_OVERRIDES", ())]
        shared = [file, root / "pelicanconf.py", *overrides, theme / "templates", theme / "static"]
        site_url = site_url_from(config.get("SITEURL"))
        project = Project(
            root=root,
            generator=self,
            config_file=file,
            has_other_configs=file.name not in self.config_names or (root / "publishconf.py").is_file(),
            site_dir=normal(root / config.get("OUTPUT_PATH", "output")),
            content_dir=content,
            shared_sources=list(filter(_is_the_projects_own, dict.fromkeys(shared))),
            include_dirs=[content, root],
            excluded_sources=_excluded_sources(config),
            has_plugin=_has_plugin(config),
            drafts_by_default=_default_status(config) in _UNPUBLISHED,
            markdown_extensions=_markdown_extensions(config),
            site_name=str(config.get("SITENAME") or ""),
            site_url=site_url,
            preview_url=site_url if site_url and urls.hostname(site_url) in urls.THIS_MACHINE else "",
            listing_pattern=_listing_pattern(config),
            draft_pattern="|".join(map(template_pattern, _distinct_templates(config, _DRAFTS))),
        )
        return Description(project, f"{file.name}, {_OPTIONS}", config.get(_OPTIONS))

    def page_slugs(self, post: SourceFile) -> list[str]:
        if output := post.metadata.value(self.link_syntax.output_key):
            return [page_slug(output)]
        slugs = list(post.slugs)
        if not post.metadata.get("slug") and not post.title.isascii():
            with suppress(ImportError):  # it comes with Pelican, which the command does not need
                slugs.append(slug(unidecode(post.title)))
        language = slug(post.metadata.value("lang"))  # a translation's page ends in it
        return [*slugs, *(name + language for name in slugs if language)]

    def read(self, file: Path, site_dir: Path | None = None, *, may_run: bool = False) -> Description:
        """Reads the config.

        Unless it may be run, only plain values count, and the rest are named as unread.
        """
        computed: set[str] = set()
        if may_run:
            config = run_config(file)
        else:
            config, computed = read_plain_values(file)
        with reporting_wrong_types(file):
            description = self.describe(file, config)
            project = description.project
            project.site_dir = site_dir or project.site_dir
            assert project.site_dir
            project.unchecked = _drafts_in(project.site_dir, config)
            project.unpublished = {"": _drafts_without_url(project, config)}
            project.has_plugin &= "PLUGINS" not in computed
        unread = tuple(name for name in _NEEDED if name in computed)
        return description._replace(unread=unread, options_unread=_OPTIONS in unread)

    def place_of_setting(self, project: Project, name: str) -> Place | None:
        return first_place(rf"{name} *=", project.shared_sources, project.root)

    def keeps_written_links(self, plugin: str) -> bool:
        is_known = not _FINAL_STEPS_THAT_KEEP_LINKS.isdisjoint(plugin.split("."))
        return is_known or plugin == "pelican.generators"

    def is_draft(self, project: Project, path: str | Path, source: SourceFile) -> bool:
        if is_excluded(project, path):
            return True
        if status := source.metadata.value("status"):
            return status.lower() in _UNPUBLISHED
        return project.drafts_by_default

    def redirect_writer(self, project: Project, read: Read) -> RedirectWriter:
        return PelicanRedirectWriter(read)


def _has_plugin(config: Mapping[str, Any]) -> bool:
    plugins = config.get("PLUGINS")
    if plugins is None:  # Pelican loads all that are installed
        return config.get(_OPTIONS) is not None
    return any(str(plugin).endswith("linkguard") for plugin in plugins)


def _excluded_sources(config: Mapping[str, Any]) -> tuple[str, ...]:
    """Returns the lines, as in .gitignore, for the files of which Pelican makes no page."""
    lines = []
    folders = [*config.get("ARTICLE_PATHS", [""]), *config.get("PAGE_PATHS", ["pages"])]
    folders = [posixpath.normpath(folder) for folder in folders]
    if "." not in folders:
        lines += ["*", *(f"!/{folder}" for folder in folders), *(f"!/{folder}/**" for folder in folders)]
    excluded = {*config.get("ARTICLE_EXCLUDES", ()), *config.get("PAGE_EXCLUDES", ())}
    # Pelican adds each kind's folders to the other kind's exclusions.
    lines += sorted(f"/{name}/**" for name in map(posixpath.normpath, excluded) if name not in folders)
    for folder, metadata in config.get("EXTRA_PATH_METADATA", {}).items():
        if metadata.get("status") in _UNPUBLISHED:
            lines += [f"/{posixpath.normpath(folder)}", f"/{posixpath.normpath(folder)}/**"]
    return (*lines, *config.get("IGNORE_FILES", [".*"]))


def _default_status(config: Mapping[str, Any]) -> str:
    defaults = {name.lower(): value for name, value in dict(config.get("DEFAULT_METADATA", {})).items()}
    return str(defaults.get("status", "")).lower()


def _markdown_extensions(config: Mapping[str, Any]) -> tuple[str, ...]:
    markdown = config.get("MARKDOWN", {"extensions": ["codehilite", "extra", "meta"]})
    return extension_names([*markdown.get("extensions", ()), *markdown.get("extension_configs", ())])


def _is_the_projects_own(path: Path) -> bool:
    return path.exists() and "site-packages" not in path.parts


def _templates(config: Mapping[str, Any], defaults: Mapping[str, str]) -> list[str]:
    """Returns the `SAVE_AS` templates of these settings.

    A kind of page is turned off by an empty value, or by False. Each i18n subsite has them too.
    """
    templates = [config.get(name, default) for name, default in defaults.items()]
    subsites = ["", *(f"{language}/" for language in config.get("I18N_SUBSITES", ()))]
    return [f"{subsite}{template}" for template in templates if template for subsite in subsites]


def _distinct_templates(config: Mapping[str, Any], defaults: Mapping[str, str]) -> list[str]:
    """Returns the templates by whose paths a page can be told from an article."""
    examples = [_example_of(template) for template in _templates(config, _CONTENT)]
    distinct = []
    for template in _templates(config, defaults):
        if not any(re.fullmatch(template_pattern(template), example) for example in examples):
            distinct.append(template)
    return distinct


def _example_of(template: str) -> str:
    dated = re.sub(r"\{\w+:([^{}]*)\}", lambda date: re.sub("%-?.", "1", date[1]), template)
    return re.sub(r"\{[^{}]*\}", "name", dated)


def _listing_pattern(config: Mapping[str, Any]) -> str:
    direct = {}
    for name in config.get("DIRECT_TEMPLATES", _DIRECT_TEMPLATES):
        if name in _DIRECT_TEMPLATES:  # a theme's own, such as a search page, lists nothing
            direct[f"{name.upper()}_SAVE_AS"] = f"{name}.html"
    first_pages = _templates(config, direct) + _distinct_templates(config, _LISTINGS)
    templates = list(first_pages)
    for _, _, save_as in config.get("PAGINATION_PATTERNS", _PAGINATION_PATTERNS):
        templates += [_further_page(first, save_as) for first in first_pages]
    return "|".join(map(template_pattern, dict.fromkeys(templates)))


def _further_page(first_page: str, template: str) -> str:
    """Returns a template of PAGINATION_PATTERNS, filled in with all but the page's number."""
    name, extension = posixpath.splitext(first_page)
    values = {
        "{save_as}": first_page,
        "{name}": name,
        "{base_name}": re.sub("(?:^|/)index$", "", name),
        "{extension}": extension,
    }
    for placeholder, value in values.items():
        template = template.replace(placeholder, value)
    return template.lstrip("/")


def _drafts_in(site_dir: Path, config: Mapping[str, Any]) -> frozenset[str]:
    drafts: set[str] = set()
    for template in _distinct_templates(config, _DRAFTS):
        folder = normal(site_dir / posixpath.dirname(template.partition("{")[0]))
        if folder.is_relative_to(site_dir):
            pages = names_under(folder, site_dir)
            drafts.update(filter(re.compile(template_pattern(template)).fullmatch, pages))
    return frozenset(drafts)


def _drafts_without_url(project: Project, config: Mapping[str, Any]) -> list[Path]:
    """Finds them by the status that they state. The plugin knows those that are drafts by their date too."""
    assert project.content_dir
    pages = tuple(f"{posixpath.normpath(folder)}/" for folder in config.get("PAGE_PATHS", ["pages"]))
    articles_lack_url, pages_lack_url = (config.get(name) == "" for name in ("DRAFT_URL", "DRAFT_PAGE_URL"))
    if not (articles_lack_url or pages_lack_url):
        return []
    drafts, sources = [], SourceFiles(project.root, python_markdown=True, include_dirs=[])
    for name in names_under(project.content_dir, project.content_dir):
        path = project.content_dir / name
        lacks_url = pages_lack_url if name.startswith(pages) else articles_lack_url
        if lacks_url and is_prose(name) and not is_excluded(project, path):
            source = sources.get(str(path))
            if source and (source.metadata.value("status").lower() or _default_status(config)) == "draft":
                drafts.append(path)
    return drafts
