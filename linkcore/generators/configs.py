"""What reading one generator's config has in common with reading another's."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

lazy from pathspec import GitIgnoreSpec

from linkcore import urls
from linkcore.errors import LinkguardError
from linkcore.files import relative
from linkcore.generators.base import Project
from linkcore.model import Place

_EXTRA = ("abbr", "attr_list", "def_list", "fenced_code", "footnotes", "md_in_html", "tables")


def site_url_from(value: object) -> str:
    """Returns a config's URL in the form that settings give it.

    It is empty unless the value is a URL, `//host` or a bare `/path`.
    """
    if not isinstance(value, str) or value == "/" or not value.lower().startswith(("/", "http:", "https:")):
        return ""
    url = urls.resolve(value, urls.NO_SITE)
    return urls.as_folder(url) if url else ""


def normal(path: Path) -> Path:
    return Path(os.path.normpath(path))


def template_pattern(template: str) -> str:
    """Returns a regular expression for the paths that a template such as `tag/{slug}.html` can give."""
    pattern = ""
    for part in re.split(r"(\{[^{}]*\})", template):
        if not part.startswith("{"):
            pattern += re.escape(part)
        elif "%" in part:  # a date's format, which may hold folders
            digits = re.sub("%-?[YymdHMSjUW]", r"\\d+", re.escape(part[1:-1].partition(":")[2]))
            pattern += re.sub("%.", "[^/]+", digits)
        elif part in ("{number}", "{page}"):
            pattern += r"\d+"
        else:
            pattern += "[^/]+"
    return pattern


def first_place(start: str, files: list[Path], root: Path) -> Place | None:
    """Returns the first line that begins as the pattern says, and the value after that."""
    for file in files:
        try:
            text = file.read_text("utf-8-sig", "replace")
        except OSError:
            continue
        if found := re.search(rf"""(?m)^{start} *["']?([^\s"']*)""", text):
            name = relative(file, root)
            return Place(name, text.count("\n", 0, found.start()) + 1, found[1])
    return None


def extension_names(extensions: Iterable[object]) -> tuple[str, ...]:
    """Returns the short names of Python-Markdown's extensions, with those that `extra` stands for."""
    names = [name.removeprefix("markdown.extensions.") for name in extensions if isinstance(name, str)]
    if "extra" in names or "pymdownx.extra" in names:
        names += _EXTRA
    return tuple(dict.fromkeys(names))


def is_excluded(project: Project, path: str | Path) -> bool:
    folder = project.content_dir
    if folder and not Path(path).is_relative_to(folder):
        folder = folder.resolve()  # git and the sources give real paths
    if folder is None or not Path(path).is_relative_to(folder):
        return False
    name = Path(path).relative_to(folder).as_posix()
    return bool(_compiled(project.excluded_sources).match_file(name))


@cache
def _compiled(lines: tuple[str, ...]) -> Any:
    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError as error:
        raise LinkguardError(f"the generator's config excludes files by a bad pattern: {error}") from None


@contextlib.contextmanager
def reporting_wrong_types(file: Path) -> Iterator[None]:
    """Turns the errors that a config's wrong types cause into a LinkguardError.

    The generator checks its config's values; when it is not there to do so, any value can turn up.
    """
    try:
        yield
    except (TypeError, AttributeError) as error:
        raise LinkguardError(f"{file.name} has a value of the wrong type: {error}") from None
