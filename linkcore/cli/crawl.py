"""`linkguard crawl`."""

from typing import Any

import click
from msgspec.structs import replace

from linkcore.cli.options import Options, browser_option, report_options, run_options
from linkcore.errors import LinkguardError
from linkcore.run.check import crawl
from linkcore.run.discover import find_project
from linkcore.settings import is_cookie


@click.command("crawl", short_help="Check a live site.")
@click.argument("url")
@click.option(
    "--cookie",
    "cookies",
    multiple=True,
    metavar="NAME=VALUE",
    help="Sent to the site alone; may be repeated.",
)
@run_options
@report_options
@browser_option
def command(url: str, cookies: tuple[str, ...], browser: bool, **given: Any) -> None:
    """Checks the deployed or staging site at URL, staying on its origin and path."""
    options = Options(**given)
    project, settings = find_project(options.config, options.overrides())
    if not all(map(is_cookie, cookies)):
        raise LinkguardError("each --cookie must be name=value, in ASCII")
    settings = replace(
        settings, crawler=replace(settings.crawler, cookies=settings.crawler.cookies + cookies)
    )
    project = replace(project, site_dir=None, subject="crawl")
    options.finish(crawl(url, project, settings, browser=browser, quiet=options.quiet), project, settings)
