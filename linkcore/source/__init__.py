"""Pure scanners: a source's text in, the exact span of each link out.

The parsers of these formats keep no offsets, and a fix must leave every other byte alone.
Each scanner takes text whose lines end in `\\n`, and is imported when first needed.
"""

import os

from linkcore.source.occurrences import ScannedText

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
    """The name of the file's format, or "" for one that has no scanner."""
    return FORMATS.get(os.path.splitext(path)[1].lower(), "")


def scan(text: str, form: str, python_markdown: bool = False) -> ScannedText:
    """`form` is a format, "docstrings" for Python code, or "text" for anything else.

    `python_markdown` rules out CommonMark's reading where the two differ.
    """
    from linkcore.source import documents

    return documents.scan(text, form, python_markdown)
