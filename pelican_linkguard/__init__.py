"""The Pelican plugin: `PLUGINS = ["pelican_linkguard"]`."""

import logging
import os
import sys
import traceback
from pathlib import Path
from typing import Any

from pelican import signals

from linkcore.api import LinkguardError, check_build, describe_pelican
from pelican_linkguard.leftovers import Leftovers

log = logging.getLogger(__name__)


class Build:
    """What one run of Pelican writes, i18n subsites included."""

    current: "Build | None" = None

    def __init__(self, settings: dict[str, Any]) -> None:
        self.output = os.path.abspath(settings["OUTPUT_PATH"])
        self.leftovers = Leftovers(self.output, settings)
        self.written: set[str] = set()
        self.drafts: set[str] = set()
        self.sources: dict[str, Path] = {}

    def add(self, path: str, source: str | None) -> str:
        name = os.path.relpath(path, self.output).replace(os.sep, "/")
        self.written.add(name)
        if source and os.path.exists(source):  # Pelican also lists static files that are only linked to
            self.sources[name] = Path(os.path.abspath(source))
        return name


def register() -> None:
    signals.all_generators_finalized.connect(begin)
    signals.content_written.connect(note_page)


def begin(generators: list[Any]) -> None:
    settings = generators[0].settings
    # A subsite is built from within the main site's build, into a folder of its own.
    if Build.current is None or Build.current.output == os.path.abspath(settings["OUTPUT_PATH"]):
        Build.current = Build(settings)
    files = [(file.save_as, file.source_path) for g in generators for file in getattr(g, "staticfiles", ())]
    files += [
        (page, os.path.join(settings["PATH"], source)) for source, page in settings["TEMPLATE_PAGES"].items()
    ]
    for page, source in files:
        Build.current.add(os.path.join(settings["OUTPUT_PATH"], page), source)
    # Receivers run in the order that they connected, and other plugins still write in `finalized`.
    signals.finalized.disconnect(finish)
    signals.finalized.connect(finish)


def note_page(path: str, context: dict[str, Any]) -> None:
    if Build.current:
        content = context.get("article") or context.get("page")
        name = Build.current.add(path, getattr(content, "source_path", None))
        if getattr(content, "status", "") == "draft":
            Build.current.drafts.add(name)


def finish(pelican: Any) -> None:
    build = Build.current
    if build is None or build.output != os.path.abspath(pelican.output_path):
        return
    Build.current = None
    arguments = _arguments()
    watching = getattr(arguments, "autoreload", False)
    file = Path(os.path.abspath(getattr(arguments, "settings", None) or "pelicanconf.py"))
    generator = describe_pelican(file, pelican.settings)
    project = generator.project
    project.site_dir, project.page_sources = Path(build.output), build.sources
    project.unchecked, project.leftovers = frozenset(build.drafts), build.leftovers.besides(build.written)
    try:
        result = check_build(generator, preview=watching, quiet=not log.isEnabledFor(logging.WARNING))
    except LinkguardError as error:
        print(f"linkguard: {error}", file=sys.stderr)
        if watching:
            return
        raise SystemExit(2) from None
    # Under --autoreload, anything raised (by --fatal too) would make Pelican rebuild in a tight loop.
    if watching:
        return
    if result.failing():
        raise SystemExit(1)
    if warnings := result.warnings():
        log.warning("linkguard: broken or doubtful links: %s", len(warnings))  # one, for --fatal to act on


def _arguments() -> Any:
    """Pelican tells plugins neither its settings file nor --autoreload, and sys.argv may be invoke's."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return next(
        (
            f.f_locals["args"]
            for f in frames
            if f.f_globals.get("__name__") == "pelican" and "args" in f.f_locals
        ),
        None,
    )
