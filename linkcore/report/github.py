"""Workflow commands, which GitHub Actions shows as annotations, and the job summary."""

import os

from linkcore.escaping import printable
from linkcore.model import Finding, Result
from linkcore.report import markdown, wording
from linkcore.report.view import View, folder_in_repository, path_in_repository, worth_listing
from linkcore.report.wording import most_unchecked, summary_line

SUMMARY_BYTES = 1024 * 1024  # GitHub drops a step's whole summary beyond this
_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(result: Result, view: View) -> str:
    asides = [*wording.remarks(result), summary_line(result)]
    return _annotations(result, view) + "".join(f"{printable(line)}\n" for line in asides)


def announce(result: Result, view: View) -> str:
    commands = _annotations(result, view)
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(path, "ab") as summary:
                if report := markdown.within(SUMMARY_BYTES - summary.tell() - 1, result, view):
                    summary.write(b"\n" + report.encode())
        except OSError as error:
            # As in a container that inherits the variable and not the file. The check itself stands.
            commands += _command("warning", {}, [f"cannot write the job summary: {error.strerror}"])
    return commands


def _annotations(result: Result, view: View) -> str:
    folder = folder_in_repository(view.root)
    listed = worth_listing(result, view)
    commands = [_annotation(f, folder) for f in listed["error"] + listed["warning"] + listed["notice"]]
    if most_unchecked(result):
        commands.insert(0, _command("warning", {"title": "linkguard"}, [summary_line(result)]))
    return "".join(commands)


def _annotation(finding: Finding, folder: str) -> str:
    lines = [finding.typed, *wording.explanation(finding)]
    properties = {}
    if path := path_in_repository(finding, folder):
        properties["file"] = path
        if finding.line:
            properties["line"] = str(finding.line)
    else:
        lines.append(f"found on: {finding.file}")
    properties["title"] = f"linkguard: {finding.kind}"
    return _command(finding.severity, properties, lines)


def _command(name: str, properties: dict[str, str], lines: list[str]) -> str:
    fields = ",".join(f"{key}={printable(value).translate(_PROPERTY)}" for key, value in properties.items())
    head = f"{name} {fields}".rstrip()
    message = "\n".join(map(printable, lines)).translate(_MESSAGE)
    return f"::{head}::{message}\n"
