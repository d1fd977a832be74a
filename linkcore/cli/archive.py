"""`linkguard archive`."""

import signal
from pathlib import Path

import click

from linkcore.browser.installed import require
from linkcore.cli.options import PATH, config_option
from linkcore.run.discover import discover, find_project
lazy from linkcore.run.archive import archive_outbound, archive_seeds


@click.command("archive", short_help="Capture pages to WARC files with a browser.")
@click.argument("path", metavar="CONFIG | --outbound [DIR]", required=False, type=PATH)
@click.option("--outbound", is_flag=True, help="Capture the site's live outbound links that have no capture.")
@config_option
@click.option("--quiet", "-q", is_flag=True, help="Show only the pages that failed.")
def command(path: Path | None, outbound: bool, config: Path | None, quiet: bool) -> None:
    """Captures pages to WARC files with a browser.

    CONFIG is a JSON file in Squidwarc's format; the least is {"seeds": ["https://example.org/"]}.

    Exit status: 0 all pages were captured, 1 some failed, 2 linkguard itself failed.
    """
    require("playwright", "warcio")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a cancelled CI job ends as on Ctrl-C
    if outbound:
        tally = archive_outbound(*discover(path, config, {}), quiet=quiet)
    elif path:
        _, settings = find_project(config, {})
        tally = archive_seeds(path, settings, quiet=quiet)
    else:
        raise click.UsageError("give a CONFIG file, or --outbound")
    if not quiet:
        click.echo(f"{tally.captured} captured, {tally.failed} failed")
    raise SystemExit(1 if tally.failed else 0)
