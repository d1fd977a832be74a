"""The options that several commands share, and the way that they end."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import click

from linkcore import log
from linkcore.classes import RANK
from linkcore.errors import LinkguardError
from linkcore.generators.base import Project
from linkcore.model import Result
from linkcore.report import (
    FORMATS,
    announce,
    console,
    format_for,
    printable,
    render,
    summary_line,
    write_report,
    write_reports,
)
from linkcore.run.discover import discover, discover_sources
from linkcore.settings import Settings

Decorator = Callable[[Callable[..., None]], Callable[..., None]]
PATH = click.Path(path_type=Path)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


config_option = click.option(
    "--config", type=PATH, metavar="FILE", help="Settings (TOML), or the generator's own config file."
)


def _start_log(context: click.Context, parameter: click.Parameter, is_on: bool) -> None:
    if is_on:
        log.send_to(lambda line: click.echo(f"linkguard: debug: {line}", err=True))


debug_option = click.option(
    "--debug",
    is_flag=True,
    expose_value=False,
    callback=_start_log,
    help="Log each request, cache decision and rule, on stderr.",
)
run_options = _together(
    config_option,
    click.option("--site-url", metavar="URL", help="Where the site is deployed."),
    click.option("--offline", is_flag=True, help="Check no outbound links."),
    click.option("--quiet", "-q", is_flag=True, help="Show no progress."),
    debug_option,
)
sources_option = click.option("--sources", is_flag=True, help="Use no build: check what the sources show.")
site_options = _together(
    click.argument("folder", metavar="[DIR]", required=False, type=PATH), sources_option, run_options
)
report_options = _together(
    click.option("--fail-on", type=click.Choice(list(RANK)), help="The least severity that fails the run."),
    click.option("--since", metavar="REF", help="Let only outbound links added since this git ref fail."),
    click.option(
        "--format", type=click.Choice(FORMATS), help="By default text, or by the ending of --output."
    ),
    click.option("--output", "-o", metavar="FILE", help="Write the report to a file."),
    click.option("--verbose", "-v", is_flag=True, help="List every notice, and what the baseline accepts."),
)
browser_option = click.option("--browser", is_flag=True, help="Run pages' scripts in Chromium.")


class Options(NamedTuple):
    folder: Path | None = None
    sources: bool = False
    config: Path | None = None
    site_url: str | None = None
    offline: bool = False
    quiet: bool = False
    fail_on: str | None = None
    since: str | None = None
    format: str | None = None
    output: str | None = None
    verbose: bool = False

    def overrides(self) -> dict[str, Any]:
        given = {
            "site_url": self.site_url,
            "offline": self.offline,
            "fail_on": self.fail_on,
            "since": self.since,
        }
        return {key: value for key, value in given.items() if value not in (None, False)}

    def project(self) -> tuple[Project, Settings]:
        return (discover_sources if self.sources else discover)(self.folder, self.config, self.overrides())

    @property
    def file(self) -> str | None:
        return None if self.output == "-" else self.output

    @property
    def report_format(self) -> str:
        try:
            return self.format or format_for(self.file or "")
        except LinkguardError:
            return "text"

    @property
    def is_brief(self) -> bool:
        """Whether the only report is the short one, which counts many notices and does not list them."""
        return self.report_format == "text" and not self.file and not self.verbose

    def finish(
        self, result: Result, project: Project, settings: Settings, *, broke: bool = False
    ) -> NoReturn:
        """Writes the reports, and exits with the run's status."""
        write_reports(result, settings.reports, project.root)
        if self.file:
            write_report(result, Path(self.file), self.report_format, project.root)
        else:
            self._print_report(result, project.root)
        is_worth_saying = not self.quiet or result.coverage.mostly_unchecked
        if (self.file or self.report_format != "text") and is_worth_saying:
            lines = [*map(printable, result.notes), summary_line(result)]
            console.write_text("".join(f"{line}\n" for line in lines), sys.stderr)
        self._print_annotations(announce(result, project.root))
        sys.exit(_exit_status(result, broke))

    def _print_report(self, result: Result, root: Path) -> None:
        colour = console.has_colour(sys.stdout)
        report = render(result, self.report_format, root=root, colour=colour, verbose=self.verbose)
        echo(report, format=self.report_format)

    def _print_annotations(self, commands: str) -> None:
        if self.file or self.report_format == "text":
            console.write_utf8(commands, sys.stdout)
        elif self.report_format != "github":
            # Actions reads commands on stderr too, and stdout stays a valid report.
            console.write_utf8(commands, sys.stderr)


def _exit_status(result: Result, broke: bool) -> int:
    if result.interrupted:
        return 130
    if broke:
        return 2
    if result.failing():
        return 1
    return 0


def echo(text: str, *, format: str = "text") -> None:
    """Prints to stdout: text in the terminal's encoding, and other formats in UTF-8."""
    if format == "text":
        console.write_text(text, sys.stdout)
    else:
        console.write_utf8(text, sys.stdout)
