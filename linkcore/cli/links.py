"""`linkguard links`."""

from pathlib import Path
from typing import Any

import click

from linkcore import urls
from linkcore.backlinks import Listing, list_links
from linkcore.cli.options import PATH, Options, config_option, debug_option, echo
from linkcore.escaping import printable, to_json
from linkcore.model import Finding
from linkcore.report.view import folder_within, place
from linkcore.report.wording import count


@click.command("links", short_help="Show who links to a page, a heading, a URL or a host.")
@click.argument("target", required=False)
@click.option(
    "--site-dir", "folder", type=PATH, metavar="DIR", help="The built site, if not the generator's."
)
@config_option
@click.option("--site-url", metavar="URL", help="Where the site is deployed.")
@click.option("--quiet", "-q", is_flag=True, help="Show no progress.")
@debug_option
@click.option("--format", type=click.Choice(["text", "json"]), default="text", help="By default text.")
def command(target: str | None, **given: Any) -> None:
    """Lists each line that links to TARGET, in the built site's sources and in `extra_files`.

    TARGET is a source file or a folder, FILE#HEADING, a URL or a host. With none, every link is listed.
    """
    options = Options(**given)
    project, settings = options.project()
    listing = list_links(project, settings, target, quiet=options.quiet)
    if options.format == "json":
        echo(_as_json(listing), format="json")
    else:
        echo(_as_text(listing, folder_within(project.root, Path.cwd())))


def _as_text(listing: Listing, folder: str) -> str:
    lines = [f"{place(link, folder)}: {link.typed}" for link in listing.typed]
    for link in listing.generated:
        lines.append(f"(generated, on {count(len(link.pages), 'page')}): {_shown(link.target)}")
    return "".join(f"{printable(line)}\n" for line in lines) or "No link leads there.\n"


def _as_json(listing: Listing) -> str:
    links = [_record(link) for link in listing.typed]
    links += [_record(link) | {"file": None, "line": None, "typed": None} for link in listing.generated]
    return to_json(links, indent=2) + "\n"


def _record(link: Finding) -> dict[str, object]:
    return {
        "file": link.file,
        "line": link.line,
        "typed": link.typed,
        "target": _shown(link.target),
        "outbound": link.outbound,
        "pages": link.pages,
    }


def _shown(target: str) -> str:
    """Returns a target as it is listed, which for a site with no address is only its path."""
    return target.removeprefix(urls.NO_SITE.removesuffix("/"))
