"""`linkguard baseline`."""

from typing import Any

import click

from linkcore.cli.options import Options, echo, site_options
from linkcore.report import printable
from linkcore.report.wording import count, remarks
from linkcore.run.check import accept


@click.command("baseline", short_help="Accept today's findings.")
@site_options
def command(**given: Any) -> None:
    """Accepts today's findings, so that only new rot fails. Commit the file that it writes."""
    options = Options(**given)
    project, settings = options.project()
    accepted, kept, result = accept(project, settings, quiet=options.quiet)
    also = f", and keeps {kept:,} that this run could not see" if kept else ""
    lines = [*remarks(result), f"{settings.baseline} accepts {count(accepted, 'finding')}{also}. Commit it."]
    echo("".join(f"{printable(line)}\n" for line in lines))
