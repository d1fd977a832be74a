"""Follows a run of Pelican through its signals, and checks the site at its end."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pelican import signals

from linkcore.api import Build, Description, LinkguardError, Mode, PageWritten, Rebuilds, generator_named
from pelican_linkguard.invocation import read_invocation
from pelican_linkguard.output import Output

log = logging.getLogger("pelican_linkguard")

PELICAN = generator_named("pelican")


class PelicanRun:
    """One run, i18n subsites included."""

    current: PelicanRun | None = None
    rebuilds = Rebuilds()

    def __init__(self, settings: dict[str, Any]) -> None:
        invocation = read_invocation()
        self.config_file = Path(os.path.abspath(invocation.settings_file or "pelicanconf.py"))
        self.output = Output(settings)
        self.mode = Mode(
            preview=invocation.is_watching,
            quiet=not log.isEnabledFor(logging.WARNING),
            debug=log.isEnabledFor(logging.DEBUG),
        )
        self.build: Build | None = None
        self.has_known_steps = False  # all that may follow the writing of a page is known to keep its links
        with self._reporting_errors():
            self.build = Build(self._describe(settings), self.mode, self.rebuilds)
            self.build.sources_listed([settings["PATH"]])

    def add_page(self, path: str, context: dict[str, Any]) -> None:
        self.output.add_page(path, context)
        if self.build:
            content = context.get("article") or context.get("page")
            is_final = self.has_known_steps and self.output.is_final(path)
            source = getattr(content, "source_path", None) or ""
            self.build.page_written(PageWritten(os.path.abspath(path), is_final, source))

    def finish(self, settings: dict[str, Any]) -> None:
        if self.build is None:
            return
        description = self._describe(settings)
        project, output = description.project, self.output
        project.has_source_map, project.page_sources = True, output.sources
        project.unchecked, project.hidden = frozenset(output.drafts), frozenset(output.hidden)
        project.listings, project.leftovers = frozenset(output.listings), output.leftovers()
        if project.is_built_in_place:  # no build empties that folder, so all in it is deployed
            project.unchecked, project.leftovers = project.unchecked | project.leftovers, frozenset()
        project.unpublished = output.unpublished
        with self._reporting_errors():
            outcome = self.build.finish(description)
            if self.mode.preview:
                return
            if outcome.fails:
                raise SystemExit(1)
            if outcome.warnings:  # one line, for --fatal to act on
                log.warning("linkguard: broken or doubtful links: %s", outcome.warnings)

    def _describe(self, settings: dict[str, Any]) -> Description:
        description = PELICAN.describe(self.config_file, settings)
        description.project.site_dir = Path(self.output.folder)
        return description

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        """No error leaves a preview: livereload would exit, and --autoreload rebuild without pause."""
        try:
            yield
        except LinkguardError as error:
            print(f"linkguard: {error}", file=sys.stderr)
            if not self.mode.preview:
                raise SystemExit(2) from None
        except KeyboardInterrupt:
            if self.mode.preview:
                raise
            raise SystemExit(130) from None  # Pelican would exit with 0, and a deploy follow


def _keep_written_links(generators: list[Any]) -> bool:
    """Whether all the code that runs after a page is written is known to take no link out of it."""
    steps = [generator for generator in generators if hasattr(generator, "generate_output")]
    for signal in (signals.article_writer_finalized, signals.page_writer_finalized, signals.finalized):
        steps += signal.receivers_for(signal.ANY)
    return all(PELICAN.keeps_written_links(getattr(step, "__module__", "")) for step in steps)


def connect() -> None:
    signals.get_generators.connect(begin)  # the first signal of each run
    signals.all_generators_finalized.connect(note_copies)


def begin(pelican: Any) -> None:
    # A subsite is built from within the main site's build, into a folder of its own.
    if PelicanRun.current is None or PelicanRun.current.output.is_of(pelican.settings):
        PelicanRun.current = PelicanRun(pelican.settings)


def note_copies(generators: list[Any]) -> None:
    if PelicanRun.current:
        PelicanRun.current.output.add_copies(generators, generators[0].settings)
        PelicanRun.current.output.add_content(generators[0].context)
        PelicanRun.current.has_known_steps = _keep_written_links(generators)
    # Receivers run in the order that they connected, and other plugins still write in these two.
    for signal, receiver in (signals.content_written, note_page), (signals.finalized, finish):
        signal.disconnect(receiver)
        signal.connect(receiver)


def note_page(path: str, context: dict[str, Any]) -> None:
    if PelicanRun.current:
        PelicanRun.current.add_page(path, context)


def finish(pelican: Any) -> None:
    run = PelicanRun.current
    if run and run.output.is_of(pelican.settings):
        PelicanRun.current = None
        run.finish(pelican.settings)
