"""Web addresses in any text, source code included."""

import re

from linkcore.source.occurrences import Occurrence, ScannedText, trim_bare

_URL = re.compile(r"""https?://(?>(?:[^\s<>"'`|\\()\[\]{}。，、；！？“”]+|\([^\s<>"'()]*\))+)""")
# Within an address: printf's and Ruby's fields, a variable, a route's parameter, a pattern or an ellipsis.
_FIELD = re.compile(r"%(?![0-9A-Fa-f]{2})|\$|/:[A-Za-z]|\*|\.\.\.|…|@[A-Z_]+@")
# After an address: a field or a pattern, or a string that is joined to it.
_CONTINUATION = re.compile(
    r"""(?x)
      \{ | <(?!/|br\b)[\w%?] | \[[^\s\]]*+\](?![(\[])       # {name}, <name>, [name]
    | \\[(.\n]                                            # Swift's field, a pattern, a wrapped line
    | ["'`] (?: \s*+\+ | \$ | [ \t]*+\.[ \t]*+\$ )         # "..." + name
    | ["'] [\s\\]*+ [rRfF]?["'] [\w{#/-]++ (?!["']\s*+[:=])  # "..." "more", but not a key
    """
)


def scan(text: str) -> ScannedText:
    """Leaves out each address that is only the start of one, or a template for many."""
    occurrences = []
    for found in _URL.finditer(text):
        url = trim_bare(found[0])
        if _FIELD.search(url) or found[0].endswith(("...", "…", "/*")):
            continue
        if _CONTINUATION.match(text, found.end()):
            continue
        occurrences.append(Occurrence(found.start(), found.start() + len(url), url, "bare", "'*()"))
    return ScannedText(occurrences, [], [])
