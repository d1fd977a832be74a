"""`linkguard schema`."""

import json

import click
import msgspec

from linkcore.cli.options import echo
from linkcore.settings import Settings


@click.command("schema", short_help="Print the settings' JSON Schema.")
def command() -> None:
    """Prints the JSON Schema of the settings, for an editor to complete and check them with."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Settings)}
    echo(json.dumps(schema, indent=2) + "\n")
