"""Reports. A format is a module here with `render(result, view) -> str`, and a row in ENDINGS."""

import importlib
import os
from collections.abc import Sequence
from pathlib import Path

from linkcore.errors import LinkguardError
from linkcore.escaping import printable
from linkcore.files import in_project, readable_folder, require_inside, write_atomically
from linkcore.model import Result
from linkcore.report.view import View
from linkcore.report.wording import summary_line

__all__ = [
    "FORMATS",
    "announce",
    "format_for",
    "printable",
    "render",
    "summary_line",
    "write_report",
    "write_reports",
]

ENDINGS = {
    "text": (".txt", ".log"),
    "json": (".json",),
    "jsonl": (".jsonl", ".ndjson"),
    "markdown": (".md", ".markdown"),
    "github": (),
    "gitlab": (".gitlab.json",),
    "sarif": (".sarif", ".sarif.json"),
    "junit": (".xml",),
    "html": (".html", ".htm"),
}
FORMATS = tuple(ENDINGS)


def format_for(path: str) -> str:
    formats = {ending: format for format, endings in ENDINGS.items() for ending in endings}
    for ending in sorted(formats, key=len, reverse=True):
        if path.lower().endswith(ending):
            return formats[ending]
    raise LinkguardError(f"cannot tell the format of the report {path}; end it with {', '.join(formats)}")


def render(result: Result, format: str, *, root: Path, colour: bool = False, verbose: bool = False) -> str:
    """Returns the whole report, with its last newline. It always encodes as UTF-8."""
    module = importlib.import_module(f"{__name__}.{format}")
    report: str = module.render(result, View(root, colour, verbose))
    return report


def write_reports(result: Result, paths: Sequence[str], root: Path) -> None:
    """Writes a report to each path, in the format of its ending. Paths are relative to `root`."""
    for name in paths:
        write_report(result, in_project(root, name), format_for(name), root)


def write_report(result: Result, path: Path, format: str, root: Path) -> None:
    """Writes one report. A file has room, so it leaves no finding out to be brief."""
    report = render(result, format, root=root, verbose=True)
    try:
        require_inside(path, root)
        require_inside(path, readable_folder(root))  # `--output` may name a file above the project
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, report.encode())
    except OSError as error:
        raise LinkguardError(f"cannot write the report {path}: {error.strerror}") from None


def announce(result: Result, root: Path) -> str:
    """Adds to the job summary under GitHub Actions, and returns the workflow commands to print."""
    if os.environ.get("GITHUB_ACTIONS") != "true" or os.environ.get("LINKGUARD_ANNOTATE") == "0":
        return ""
    from linkcore.report import github

    return github.announce(result, View(root))
