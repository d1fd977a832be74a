"""The web links that a source text has by itself, with no build."""

import re

from linkcore.generators.base import Generator
from linkcore.generators.link_syntax import Odds
from linkcore.locate.files import SourceFile


def web_links(source: SourceFile, generator: Generator) -> list[str]:
    """All that a reader of the source would take for links, each once."""
    links = []
    for occurrence in source.scan.occurrences:
        if occurrence.is_setting and generator.link_syntax.use_of(occurrence.keys).odds is Odds.NEVER:
            continue
        is_whole = source.text[occurrence.start : occurrence.start + 4].lower() == "http"
        if is_whole and _is_checkable(occurrence.link):
            links.append(occurrence.link)
    return list(dict.fromkeys(links))


def _is_checkable(link: str) -> bool:
    """A template's link is not known until it is built."""
    return bool(re.match(r"(?i)https?://.", link)) and not re.search(r"\{[{%]|\$\{", link)
