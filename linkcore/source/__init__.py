"""The one model of a source file: its links, headings, metadata and includes, each with its span.

The parsers of these formats keep no offsets, and a fix must leave every other byte alone.
`SourceFile` in files.py is the way in. Each reader takes text whose lines end in `\\n`.
"""

import os

PROSE = ("markdown", "rst")
DOCUMENTS = ("markdown", "rst", "html", "notebook")

FORMATS = {
    **dict.fromkeys((".md", ".markdown", ".mdown", ".mkdn", ".mkd", ".mdx"), "markdown"),
    **dict.fromkeys((".rst", ".rest"), "rst"),
    **dict.fromkeys((".html", ".htm", ".xhtml", ".svg"), "html"),
    **dict.fromkeys((".jinja", ".jinja2", ".j2", ".njk", ".liquid"), "template"),
    **dict.fromkeys((".yml", ".yaml"), "yaml"),
    **dict.fromkeys((".toml", ".py", ".json", ".webmanifest"), "strings"),
    ".ipynb": "notebook",
    ".css": "css",
}


def format_of(path: str) -> str:
    """Returns the name of the file's format, or "" for one that has no scanner."""
    return FORMATS.get(os.path.splitext(path)[1].lower(), "")


def is_prose(path: str) -> bool:
    """Whether the file's name is that of Markdown or reStructuredText."""
    return format_of(path) in PROSE


def is_document(path: str) -> bool:
    """Whether a generator may make a page of a file with this name."""
    return format_of(path) in DOCUMENTS and not path.endswith(".svg")
