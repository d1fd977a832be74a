"""The generators that linkguard knows. The rest of the core reaches them only through this list."""

import re
from pathlib import Path
from typing import NamedTuple

from linkcore.generators import mkdocs_links, pelican_links
from linkcore.generators.base import Generator
from linkcore.generators.link_syntax import Placeholder, PlaceholderKind
from linkcore.generators.mkdocs import MkDocs
from linkcore.generators.pelican import Pelican

GENERATORS: tuple[Generator, ...] = (MkDocs(), Pelican())

LISTINGS = pelican_links.LISTINGS

_JEKYLL_AND_HUGO = ("site.url", "site.baseurl", ".Site.BaseURL")
_ROOT_VARIABLES = (*mkdocs_links.ROOT_VARIABLES, *pelican_links.ROOT_VARIABLES, *_JEKYLL_AND_HUGO)
_ROOT = rf"\{{\{{-?\s*(?:{'|'.join(map(re.escape, _ROOT_VARIABLES))})\s*-?\}}\}}/?"


class ConfigFile(NamedTuple):
    generator: Generator
    file: Path


class LeftoverPlaceholder(NamedTuple):
    generator: Generator
    text: str


def generator_named(name: str) -> Generator:
    return next(generator for generator in GENERATORS if generator.name == name)


def config_in(folder: Path) -> ConfigFile | None:
    for generator in GENERATORS:
        if file := generator.config_in(folder):
            return ConfigFile(generator, file)
    return None


def config_at(file: Path) -> ConfigFile | None:
    """Returns the config file with its generator, or None if its ending is no generator's."""
    for generator in GENERATORS:
        if file.suffix.lower() in generator.config_suffixes:
            return ConfigFile(generator, file)
    return None


def usual_configs() -> str:
    """Returns the usual names of config files, as a message lists them."""
    return " or ".join(generator.config_names[0] for generator in GENERATORS)


def leftover_placeholder(link: str) -> LeftoverPlaceholder | None:
    """Returns a placeholder of any generator in the link, since a plain folder does not say what made it."""
    for generator in GENERATORS:
        if generator.placeholder and (found := generator.placeholder.search(link)):
            return LeftoverPlaceholder(generator, found[0])
    return None


def placeholder_of(link: str) -> Placeholder | None:
    """Returns the placeholder that a link starts with."""
    if not link.startswith(("{", "|", "%")):
        return None
    if placeholder := pelican_links.placeholder_of(link):
        return placeholder
    root = re.match(_ROOT, link)
    return Placeholder(root[0], PlaceholderKind.ROOT) if root else None
