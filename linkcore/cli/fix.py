"""`linkguard fix`."""

import os
import sys
from typing import Any

import click

from linkcore.classes import DEFAULT_SEVERITY, Kind
from linkcore.cli.options import Options, echo, report_options, site_options
from linkcore.escaping import printable
from linkcore.model import Finding
from linkcore.run.fix import fix

_CHOICES = "[y]es, [n]o (the default) or [q]uit asking"
_ANSWERS = {"y": "y", "yes": "y", "n": "n", "no": "n", "": "n", "q": "q", "quit": "q"}


@click.command("fix", short_help="Mend links in the sources.")
@site_options
@click.option("--apply", is_flag=True, help="Write the edits.")
@click.option("--interactive", "-i", is_flag=True, help="Ask about each guess, then write the edits.")
@click.option(
    "--only",
    multiple=True,
    type=click.Choice(list(DEFAULT_SEVERITY)),
    metavar="CLASS",
    help="Only findings of this class; may be repeated.",
)
@report_options
def command(apply: bool, interactive: bool, only: tuple[Kind, ...], **given: Any) -> None:
    """Checks as `check` does, and shows the edits that would mend the sources as a diff."""
    options = Options(**given)
    project, settings = options.project()
    apply = apply or interactive
    review = review_guesses if interactive else None
    result, diff, failed = fix(project, settings, only, apply=apply, quiet=options.quiet, review=review)
    if diff and (options.file or options.report_format == "text"):
        _show(diff)
    if diff and not apply:
        result.notes.append("Nothing was written. `linkguard fix --apply` writes these edits.")
    fixes = [finding.fix for finding in result.findings if finding.fix]
    if not (interactive or failed) and any(offered.guess for offered in fixes):
        result.notes.append("Guesses are not written. `linkguard fix --interactive` asks about each.")
    if project.site_dir and any(offered.applied for offered in fixes):
        result.notes.append("Build the site again before the next check or fix.")
    options.finish(result, project, settings, broke=failed)


def _show(diff: str) -> None:
    """Prints a diff, escaped unless it goes to a pipe.

    A pipe gets the exact bytes, for `git apply`. A terminal or a CI log would obey some of them.
    """
    if sys.stdout.isatty() or os.environ.get("GITHUB_ACTIONS") == "true":
        diff = "".join(f"{printable(line.expandtabs())}\n" for line in diff.splitlines())
    echo(diff, format="diff")


def review_guesses(guesses: list[Finding]) -> set[int]:
    """Asks about each guess, and returns the positions of those that the user accepts."""
    accepted = set()
    for number, finding in enumerate(guesses):
        click.echo(f"\nGuess {number + 1} of {len(guesses)}", err=True)
        click.echo("\n".join(map(printable, _description(finding))), err=True)
        answer = _ask()
        if answer == "q":
            break
        if answer == "y":
            accepted.add(number)
    click.echo(err=True)
    return accepted


def _description(finding: Finding) -> list[str]:
    assert finding.fix, "a guess is a fix"
    place = f"{finding.file}:{finding.line}" if finding.line else finding.file
    return [
        f"{place}: [{finding.kind}] {finding.reason}",
        f"  - {finding.typed}",
        f"  + {finding.fix.advice or finding.fix.url}",
        f"  a guess, because {finding.fix.doubt}",
    ]


def _ask() -> str:
    while True:
        click.echo(f"Write it? {_CHOICES}: ", nl=False, err=True)
        line = sys.stdin.buffer.readline() if sys.stdin else b""
        if not line:
            click.echo("\nThe input has ended, so the remaining guesses are not written.", err=True)
            return "q"
        if answer := _ANSWERS.get(line.decode(errors="replace").strip().lower()):
            return answer
