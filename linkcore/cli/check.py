"""`linkguard check`."""

from typing import Any

import click

from linkcore.cli.options import Options, browser_option, report_options, site_options
from linkcore.run.check import check


@click.command("check", short_help="Check the links of a built site.")
@site_options
@report_options
@browser_option
def command(browser: bool, **given: Any) -> None:
    """Checks the links of the built site in DIR. In a MkDocs or Pelican project, DIR may be left out."""
    options = Options(**given)
    project, settings = options.project()
    options.finish(check(project, settings, browser=browser, quiet=options.quiet), project, settings)
