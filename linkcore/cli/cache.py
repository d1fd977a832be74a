"""`linkguard cache`."""

from pathlib import Path

import click

from linkcore.cli.options import config_option, echo
from linkcore.errors import CacheError, LinkguardError
from linkcore.net.cache import Cache
from linkcore.run.discover import find_project


@click.command("cache", short_help="Show, prune or clear the cache.")
@click.argument("action", type=click.Choice(["show", "prune", "clear"]), default="show")
@config_option
def command(action: str, config: Path | None) -> None:
    """Shows the cache, drops what has expired (prune), or empties it (clear). The history is kept."""
    project, settings = find_project(config, {})
    cache = Cache(settings, project.root)
    try:
        before = cache.store.count()
        if action == "prune":
            cache.store.prune()
        elif action == "clear":
            cache.store.clear()
        left = cache.store.count()
    except CacheError as error:
        raise LinkguardError(f"cannot use the cache at {cache.name}: {error}") from None
    cache.close()
    removed = "" if action == "show" else f", {before - left:,} removed"
    echo(f"{cache.name}: {left:,} records{removed}\n")
