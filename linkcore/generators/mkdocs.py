"""MkDocs, with ProperDocs and Zensical, which read its config."""

import contextlib
import os
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace

from linkcore import urls
from linkcore.errors import LinkguardError
from linkcore.generators import mkdocs_plugins
from linkcore.generators.base import Description, Generator, Project
from linkcore.generators.configs import (
    extension_names,
    first_place,
    is_excluded,
    normal,
    reporting_wrong_types,
    site_url_from,
)
from linkcore.generators.mkdocs_config import lineage, options_by_name, read_config
from linkcore.generators.mkdocs_links import MkDocsLinks
from linkcore.generators.versions import versions_at
from linkcore.model import Place
from linkcore.source import is_prose
from linkcore.source.folders import names_under
lazy from linkcore.generators.mkdocs_redirects import MkDocsRedirectWriter
lazy from linkcore.generators.redirects import Read, RedirectWriter
lazy from linkcore.source.files import SourceFile

_DEFAULT_EDIT_URIS = {
    "github.com": "edit/master/docs/",
    "gitlab.com": "edit/master/docs/",
    "bitbucket.org": "src/default/docs/",
}


class MkDocs(Generator):
    name = "mkdocs"
    title = "MkDocs"
    config_names = ("mkdocs.yml", "mkdocs.yaml", "properdocs.yml", "properdocs.yaml")
    config_suffixes = (".yml", ".yaml")
    content_setting = "docs_dir"
    theme_setting = "theme"
    url_settings = ("use_directory_urls", "post_url_format")
    redirect_settings = ("redirect_maps",)

    link_syntax = MkDocsLinks()
    owns_project = True
    python_markdown = True
    copies_html = True

    def describe(self, file: Path, config: Mapping[str, Any]) -> Description:
        """Returns the project that a loaded config describes."""
        root = file.parent
        if mkdocs_plugins.is_mikes_copy(file):
            file = self.config_in(root) or file
        docs = normal(root / (config.get("docs_dir") or "docs"))
        plugins = options_by_name(config.get("plugins"))
        extensions = config.get("mdx_configs") or options_by_name(config.get("markdown_extensions"))
        bases = [_expanded(base, root, docs) for base in _extension_paths(extensions, "base_path")]
        site_url = site_url_from(config.get("site_url"))
        namesakes = root.glob(f"{file.stem}?*{file.suffix}")  # such as mkdocs.insiders.yml
        project = Project(
            root=root,
            generator=self,
            config_file=file,
            has_other_configs=file.name not in self.config_names or any(namesakes),
            site_dir=normal(root / (config.get("site_dir") or "site")),
            content_dir=docs,
            shared_sources=lineage(file),
            scripts=[normal(root / name) for name in mkdocs_plugins.scripts(config, plugins)],
            include_dirs=[*bases, root, docs],
            code_dirs=[normal(root / folder) for folder in mkdocs_plugins.code_folders(plugins)],
            excluded_sources=_excluded_sources(config),
            markdown_extensions=extension_names(options_by_name(config.get("markdown_extensions"))),
            site_name=str(config.get("site_name") or ""),
            site_url=site_url,
            repo_url=str(config.get("repo_url") or ""),
            edit_setting=next(filter(config.get, ("edit_uri_template", "edit_uri")), "repo_url"),
            versions=mkdocs_plugins.mike_versions(config, plugins, site_url),
            has_plugin="linkguard" in plugins and bool(plugins["linkguard"].get("enabled", True)),
            source_makers=mkdocs_plugins.source_makers(config, plugins),
            listing_pattern=mkdocs_plugins.blog_listings(plugins),
        )
        for name in _extension_paths(extensions, "auto_append"):
            project.shared_sources += [base / name for base in (*bases, root)]
        if custom_dir := _custom_dir(config.get("theme")):
            overrides = normal(root / custom_dir)
            project.shared_sources.append(overrides)
            if overrides.is_relative_to(docs):
                # MkDocs copies these to the site as they are, where no reader is sent.
                project.unchecked = frozenset(
                    name for name in names_under(overrides, docs) if name.endswith(".html")
                )
        project.unchecked |= mkdocs_plugins.print_pages(plugins)
        return Description(project, f"{file.name}, plugin linkguard")

    def read(self, file: Path, site_dir: Path | None = None, *, may_run: bool = False) -> Description:
        """Reads the config without running MkDocs, and works out the edit links that a build would make."""
        config = read_config(file)
        with reporting_wrong_types(file):
            description = self.describe(file, config)
            project = description.project
            project.site_dir = site_dir or project.site_dir
            _adopt_built_version(project)
            assert project.content_dir
            if template := _edit_template(config):
                for page in filter(is_prose, names_under(project.content_dir, project.content_dir)):
                    link = _edit_link(project.repo_url, template, page)
                    self.add_edit_link(project, link, project.content_dir / page)
            options = options_by_name(config.get("plugins")).get("linkguard", {})
            ours = {name: value for name, value in options.items() if name != "enabled"}
        return description._replace(options=ours)

    def add_edit_link(self, project: Project, link: str, source: Path) -> None:
        if url := urls.resolve(link):
            project.edit_links[url] = source
            # Material's "view source" button is the edit link with one word changed.
            project.edit_links[re.sub("/(?:edit|blob)/", "/raw/", url, count=1)] = source

    def keeps_written_links(self, plugin: str) -> bool:
        return mkdocs_plugins.keeps_written_links(plugin)

    def documented_code(self, project: Project) -> list[Path]:
        if not project.code_dirs or project.site_dir is None:
            return []
        paths = []
        for package in sorted(mkdocs_plugins.documented_packages(project.site_dir)):
            for folder in project.code_dirs:
                paths += [folder / package, folder / f"{package}.py"]
        return paths

    def place_of_setting(self, project: Project, name: str) -> Place | None:
        assert project.config_file
        return first_place(rf" *{name} *:", lineage(project.config_file), project.root)

    def is_draft(self, project: Project, path: str | Path, source: SourceFile) -> bool:
        if is_excluded(project, path):
            return True
        has_blog = bool(project.listing_pattern)
        return has_blog and source.metadata.value("draft").lower() in ("true", "yes")

    def as_once_configured(self, project: Project, old_config: bytes) -> Project:
        assert project.config_file
        try:
            with reporting_wrong_types(project.config_file):
                config = read_config(project.config_file, text=old_config)
                return replace(project, excluded_sources=_excluded_sources(config))
        except LinkguardError:  # the change may be what mends it
            return project

    def redirect_writer(self, project: Project, read: Read) -> RedirectWriter:
        return MkDocsRedirectWriter(project, read)


def _adopt_built_version(project: Project) -> None:
    """Gives the project the version and the URL that its built site has.

    After `mike deploy`, the site in the folder is one version's, with a URL that the config lacks.
    """
    versions = project.versions
    if project.site_dir is None or versions is None or not versions.root_url:
        return
    if version := mkdocs_plugins.version_built(project.site_dir, versions.root_url):
        project.site_url = f"{versions.root_url}{quote(version)}/"
        project.versions = versions_at(project.site_url, version, versions.aliases)


def _excluded_sources(config: Mapping[str, Any]) -> tuple[str, ...]:
    lines = [".*", "/templates/"]  # MkDocs' own
    for name in ("exclude_docs", "draft_docs"):
        value = config.get(name) or ""
        if isinstance(value, str):
            lines += value.splitlines()
        else:  # MkDocs has compiled it
            lines += [each.pattern for each in value.patterns if each.pattern]
    return tuple(lines)


def _custom_dir(theme: Any) -> str | None:
    custom_dir: str | None = getattr(theme, "custom_dir", None)
    return theme.get("custom_dir") if isinstance(theme, dict) else custom_dir


def _extension_paths(extensions: Mapping[str, Any], option: str) -> list[str]:
    """Returns the Markdown extensions' values of an option that is a path or a list of them."""
    paths = []
    for options in extensions.values():
        value = options.get(option) if isinstance(options, dict) else None
        values = value if isinstance(value, list) else [value]
        for path in filter(None, values):
            # MkDocs makes an object of a `!relative` path, which raises if it is relative to each page.
            with contextlib.suppress(Exception):
                paths.append(os.fspath(path))
    return paths


def _expanded(path: str, root: Path, docs: Path) -> Path:
    return normal(root / path.replace("$config_dir", str(root)).replace("$docs_dir", str(docs)))


def _edit_template(config: Mapping[str, Any]) -> str:
    """Returns what `edit_uri_template`, `edit_uri` or their default comes to.

    Empty if pages have no edit link.
    """
    if template := config.get("edit_uri_template"):
        return str(template)
    folder = config.get("edit_uri")
    if folder is None:
        repository = urls.resolve(str(config.get("repo_url") or ""))
        folder = _DEFAULT_EDIT_URIS.get(urls.hostname(repository)) if repository else None
    return f"{folder.removesuffix('/')}/{{path}}" if folder else ""


def _edit_link(repo_url: str, template: str, page: str) -> str:
    link = template
    for name, value in (("path", page), ("path_noext", posixpath.splitext(page)[0])):
        link = link.replace(f"{{{name}}}", value).replace(f"{{{name}!q}}", quote(value, safe=""))
    if not repo_url:
        return link
    if not link.startswith(("?", "#")):
        repo_url = repo_url.removesuffix("/") + "/"
    return urls.resolve(link, repo_url) or ""
