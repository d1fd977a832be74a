"""What a plugin knew about its build, kept so that the command sees the same project, and its age.

Each record has a name of its own, because CI unpacks an earlier run's cache over the folder.
"""

import contextlib
import os
import time
from collections.abc import Set
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from linkcore import log
from linkcore.files import leads_out, make_state_dir, require_inside
from linkcore.generators.base import Description, Generator, Project
from linkcore.settings import Settings, check_table
from linkcore.site.inputs import Checksums, Inputs, checksum_of_pages
from linkcore.source import format_of, is_prose

_VERSION = 3
_NAMES = "build-*.json"
# The plugin's options that decide a verdict. The others are left out, since some hold secrets.
_KEPT_OPTIONS = {
    *("site_url", "content", "date_key", "extra_files", "clean_urls", "hosting", "external_links"),
    *("ignore", "ignore_unless", "ignore_pages", "fail_on", "severity", "baseline"),
}


class _Record(msgspec.Struct):
    version: int
    project: Project  # its paths start at the root, so that the project can be moved
    options: dict[str, Any]
    inputs: Checksums
    rewritten_links: set[str]  # see RecordedSources
    pages_checksum: int
    written_ns: int  # of one page; any later build or copy changes it


class LastBuild(NamedTuple):
    project: Project
    options: dict[str, Any]


class RecordedSources(NamedTuple):
    """What hooks and plugins did in one build. Names are paths from the site's folder of sources."""

    generated: Set[str]
    rewritten: Set[str]  # they are no sources, and yet the links to them did not reach the site as typed


def record_build(description: Description, settings: Settings) -> None:
    """Writes what the build saw in place of earlier records. A failure is only logged."""
    project = description.project
    assert project.site_dir
    options = check_table(description.options or {}, Settings)
    folder = settings.state_dir(project.root)
    file = folder / _NAMES.replace("*", str(time.time_ns()))
    inputs = Inputs(project, settings)

    def encode(value: Path | Generator) -> str:
        return value.name if isinstance(value, Generator) else inputs.name_of(value)

    try:
        require_inside(file, project.root)
        make_state_dir(folder)
        _delete(list(folder.glob(_NAMES)))
        record = _Record(
            version=_VERSION,
            project=project,
            options={name: value for name, value in options.items() if name in _KEPT_OPTIONS},
            inputs=inputs.checksums(),
            rewritten_links=inputs.rewritten_links() if project.source_makers else set(),
            pages_checksum=checksum_of_pages(project.site_dir, _pages(project)),
            written_ns=_written_ns(project),
        )
        data = msgspec.json.encode(record, enc_hook=encode)
        with file.open("xb") as stream:  # a half-written one is passed over, as is any that is damaged
            stream.write(data)
    except (OSError, UnicodeError) as error:  # the command can do without it
        log.debug("the build is not recorded: %s", error)


def last_build(project: Project, settings: Settings, site_dir: Path | None = None) -> LastBuild | None:
    """Returns the newest recorded build that is still in its folder, or in `site_dir` if given."""
    files = _newest_first(project, settings)
    for position, file in enumerate(files):
        record = _read(file, project)
        if record is None:
            continue
        built = replace(record.project, site_dir=site_dir or record.project.site_dir)
        built.source_makers = project.source_makers  # today's, for a check of sources with no build
        assert built.site_dir
        if checksum_of_pages(built.site_dir, _pages(built)) != record.pages_checksum:
            log.debug("%s is of another build than the one in %s", file.name, built.site_dir)
            continue
        if not leads_out(file, project.root):
            _delete(files[position + 1 :])  # or a CI cache would gain one with each run
        changed = {*built.changed_sources, *_changed_sources(record, built, settings, project.has_plugin)}
        built.changed_sources = tuple(sorted(changed))
        log.debug("using %s; changed since: %s", file.name, ", ".join(built.changed_sources) or "nothing")
        return LastBuild(built, record.options)
    return None


def recorded_sources(project: Project, settings: Settings) -> RecordedSources | None:
    """Returns what hooks and plugins did to the sources of the last build, wherever its site now is.

    None if no build on record had the same hooks and plugins.
    """
    for file in _newest_first(project, settings):
        record = _read(file, project)
        if record is None or not set(project.source_makers) <= set(record.project.source_makers):
            continue
        if not Inputs(record.project, settings).have_scripts_changed(record.inputs):
            return RecordedSources(record.project.generated_sources, record.rewritten_links)
    return None


def _newest_first(project: Project, settings: Settings) -> list[Path]:
    return sorted(settings.state_dir(project.root).glob(_NAMES), reverse=True)


def _read(file: Path, project: Project) -> _Record | None:
    """Returns a record, or None if it is damaged or is not this project's."""

    def decode(shape: type, text: str) -> Path | Generator:
        if shape is Path:
            return Path(os.path.normpath(os.path.join(project.root, text)))
        if text != project.generator.name:
            raise ValueError(f"it is {text}'s")
        return project.generator

    try:
        require_inside(file, project.root)
        record = msgspec.json.decode(file.read_bytes(), type=_Record, dec_hook=decode)
    except (OSError, ValueError, TypeError) as error:
        log.debug("%s is passed over: %s", file.name, error)
        return None
    is_usable = record.version == _VERSION and record.project.root == project.root and record.project.site_dir
    return record if is_usable else None


def _changed_sources(record: _Record, built: Project, settings: Settings, has_plugin: bool) -> list[str]:
    inputs = Inputs(built, settings)
    changed = inputs.changed_since(record.inputs)
    if has_plugin or _written_ns(built) == record.written_ns:
        return changed
    # The plugin is off, so the site may be no copy, but a later build that came out the same. Only
    # a change that would have shown in the pages tells the two apart.
    documents = {
        inputs.name_of(built.page_sources[page]) for page in _pages(built) if page in built.page_sources
    }
    return [name for name in changed if name in documents or is_prose(name)]


def _pages(project: Project) -> list[str]:
    """Returns the built files by which a build is known."""
    pages = []
    for page, source in project.page_sources.items():
        if page.endswith(".html") or format_of(os.fspath(source)) in ("markdown", "rst"):
            pages.append(page)
    return pages or ["index.html"]


def _written_ns(project: Project) -> int:
    try:
        return os.stat(f"{project.site_dir}/{_pages(project)[0]}").st_mtime_ns
    except OSError:
        return 0


def _delete(files: list[Path]) -> None:
    for file in files:
        with contextlib.suppress(OSError):
            file.unlink()
