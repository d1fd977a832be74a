"""The MkDocs plugin: `plugins: [linkguard]`."""

import logging
import os
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import Abort
from mkdocs.plugins import BasePlugin, PluginCollection, event_priority, get_plugin_logger
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

from linkcore.api import Build, Description, LinkguardError, Mode, PageWritten, Rebuilds, generator_named

log = get_plugin_logger("linkguard")

MKDOCS = generator_named("mkdocs")
FIRST = 200
LAST = -200  # after mkdocs-static-i18n and mkdocs-redirects, which add pages of their own


class Stop(Abort):
    """Ends the build with a status of our own. MkDocs' Abort always gives 1, and writes to stdout."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(f"linkguard: {message}")
        self.exit_code = self.code = status  # type: ignore[misc]

    def show(self, *args: Any, **options: Any) -> None:
        print(self.message, file=sys.stderr)


class LinkguardPlugin(BasePlugin):  # type: ignore[type-arg, no-untyped-call]
    def __init__(self) -> None:
        self.options: dict[str, Any] = {}
        self.serving = False
        self.dirty = False
        self.docs_dir = ""
        self.depth = 0  # mkdocs-static-i18n builds each language from within the first one's build
        self.build: Build | None = None
        self.files: list[Files] = []
        self.last_page: PageWritten | None = None
        self.provisional: set[str] = set()  # the paths of pages that a later step of the build may change
        self.rebuilds = Rebuilds()
        self.preview_url = ""
        self.preview: threading.Thread | None = None
        self.deployed_url: str | None = None

    def load_config(self, options: dict[str, Any], config_file_path: str | None = None) -> Any:
        """The core checks the options, so that they mean the same wherever they stand."""
        self.options = options
        return [], []

    def on_startup(self, *, command: str, dirty: bool) -> None:
        self.serving, self.dirty = command == "serve", dirty

    @event_priority(FIRST)
    def on_config(self, config: MkDocsConfig) -> None:
        if self.depth == 0:
            self.docs_dir = config.docs_dir  # before mkdocs-monorepo-plugin points it at a temporary copy
            self.preview_url = config.site_url or ""
        if "print-site" in config.plugins:
            self._move_to_front(config.plugins)

    @event_priority(FIRST)
    def on_pre_build(self, *, config: MkDocsConfig) -> None:
        self.depth += 1
        if self.depth > 1:
            return
        self._await_preview()
        self.build, self.files, self.last_page = None, [], None
        # `serve --clean` calls itself a build, but points site_url at the server all the same.
        is_temporary = os.path.basename(config.site_dir).startswith(("mkdocs_", "properdocs_"))
        self.serving |= is_temporary and f":{config.dev_addr.port}/" in (config.site_url or "")
        mode = Mode(
            preview=self.serving,
            strict=config.strict and not self.serving,
            quiet=not log.isEnabledFor(logging.INFO),
            debug=log.isEnabledFor(logging.DEBUG),
            incremental=self.dirty,
        )
        with self._reporting_errors():
            self.build = Build(self._describe(config), mode, self.rebuilds)

    @event_priority(LAST)
    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        if self.build:
            pages = files.documentation_pages()
            self.build.sources_listed(page.abs_src_path for page in pages if page.abs_src_path)
        return files

    @event_priority(LAST)
    def on_env(self, env: Any, /, *, config: MkDocsConfig, files: Files) -> Any:
        self.files.append(files)
        self.provisional = _provisional_pages(files, config)
        return env

    def on_post_page(self, output: str, /, *, page: Page, config: MkDocsConfig) -> str:
        """MkDocs writes a page after this hook, so it is the one before that is now on disk."""
        if self.build and self.last_page:
            self.build.page_written(self.last_page)
        path, source = page.file.abs_dest_path, str(_source_of(page.file) or "")
        self.last_page = PageWritten(path, path not in self.provisional, source, page.edit_url or "")
        return output

    def on_build_error(self, *, error: Exception) -> None:
        self.depth = 0
        if self.build:
            self.build.abandon()

    @event_priority(LAST)
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        self.depth -= 1
        if self.depth > 0 or self.build is None:
            return
        description = self._describe(config)
        if self.serving:  # on a thread, so that the browser reloads without waiting for us
            self.preview = threading.Thread(target=self._preview, args=(self.build, description), daemon=True)
            self.preview.start()
            return
        with self._reporting_errors():
            outcome = self.build.finish(description, self._kept_pages(config))
        if outcome.fails:
            cause = " (--strict fails on warnings too)" if config.strict else ""
            raise Stop(f"the findings above fail the build{cause}", 1)
        if outcome.warnings:
            log.warning(f"broken or doubtful links: {outcome.warnings}")

    def on_shutdown(self) -> None:
        self._await_preview()

    def _move_to_front(self, plugins: PluginCollection) -> None:
        """mkdocs-print-site warns unless it is listed last. Our hooks go by priority, wherever we stand."""
        entries = sorted(plugins.items(), key=lambda entry: entry[1] is not self)
        # Through dict, because the collection's own methods would register each hook a second time.
        dict.clear(plugins)
        dict.update(plugins, entries)

    def _preview(self, build: Build, description: Description) -> None:
        with self._reporting_errors():
            build.finish(description)

    def _await_preview(self) -> None:
        """MkDocs is about to empty the folder that it reads."""
        if self.preview:
            self.preview.join()

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except LinkguardError as error:
            if not self.serving:
                raise Stop(str(error), 2) from None
            print(f"WARNING -  linkguard: {error}", file=sys.stderr)  # under --strict, logging would stop it

    def _describe(self, config: MkDocsConfig) -> Description:
        config_file = Path(os.path.abspath(config.config_file_path or "mkdocs.yml"))
        values = {**config, "docs_dir": self.docs_dir or config.docs_dir}
        if self.serving:  # absolute links to the deployed site are internal in a preview too
            if self.deployed_url is None:
                self.deployed_url = MKDOCS.read(config_file).project.site_url if config_file.is_file() else ""
            values["site_url"] = self.deployed_url
        description = MKDOCS.describe(config_file, values)
        project = description.project
        project.has_source_map, project.preview_url = True, self.preview_url if self.serving else ""
        generated = set()
        for file in self._built_files():
            source = _source_of(file)
            if file.is_documentation_page() and source != Path(self.docs_dir, file.src_uri):
                generated.add(file.src_uri)
            if source:
                project.page_sources[_page_of(file, config)] = source
            if file.page and file.page.edit_url:
                MKDOCS.add_edit_link(project, file.page.edit_url, source or config_file)
        project.generated_sources = frozenset(generated)
        return description._replace(options=self.options)

    def _kept_pages(self, config: MkDocsConfig) -> list[str]:
        """Under --dirty, MkDocs does not read a source that is older than its page."""
        if not self.dirty:
            return []
        kept = [file for file in self._built_files() if file.page and file.page.content is None]
        return [_page_of(file, config) for file in kept]

    def _built_files(self) -> Iterator[File]:
        is_built = InclusionLevel.is_in_serve if self.serving else InclusionLevel.is_included
        for files in self.files:
            yield from (file for file in files if is_built(file.inclusion))  # type: ignore[no-untyped-call]


def _source_of(file: File) -> Path | None:
    """None for a file that a plugin has made, or that comes with an installed theme."""
    if not file.abs_src_path or file.generated_by or "site-packages" in file.abs_src_path:
        return None
    return Path(file.abs_src_path)


def _page_of(file: File, config: MkDocsConfig) -> str:
    return file.abs_dest_path.removeprefix(os.path.join(config.site_dir, "")).replace(os.sep, "/")


def _provisional_pages(files: Files, config: MkDocsConfig) -> set[str]:
    """Returns the paths of the pages whose links may not be final when MkDocs first writes them."""
    paths = [file.abs_dest_path for file in files.documentation_pages()]
    last_steps = [name for name, plugin in config.plugins.items() if hasattr(plugin, "on_post_build")]
    if not all(map(MKDOCS.keeps_written_links, last_steps)):
        return set(paths)
    if redirects := config.plugins.get("redirects"):
        for old in redirects.config.get("redirect_maps") or ():
            paths.append(File(old, None, config.site_dir, config.use_directory_urls).abs_dest_path)
    return {path for path, writes in Counter(paths).items() if writes > 1}
