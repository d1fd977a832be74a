"""Finds the links and includes of a whole text, with the scanner for its format."""

from linkcore.source import css, markdown, values
from linkcore.source.metadata import Metadata
from linkcore.source.occurrences import Occurrence, ScannedText, blank, in_order
lazy from linkcore.source import docstrings, notebooks, plain_text, rst, templates


def scan(text: str, form: str, python_markdown: bool, metadata: Metadata) -> ScannedText:
    """Scans a text whose `form` is a format, "docstrings" for Python code, or "text" for anything else."""
    match form:
        case "css":
            return in_order(css.scan(text))
        case "yaml":
            return in_order(values.in_yaml(text))
        case "strings":
            return in_order(values.in_strings(text))
        case "rst":
            return rst.scan(text, metadata)
        case "notebook":
            return notebooks.scan(text)
        case "docstrings":
            return docstrings.scan(text)
        case "text":
            return plain_text.scan(text)
    in_head, body = _split_metadata(text, metadata)
    scanned = templates.scan(body) if form in ("html", "template") else markdown.scan(body, python_markdown)
    if not in_head:
        return scanned
    return scanned._replace(occurrences=in_order(in_head + scanned.occurrences).occurrences)


def _split_metadata(text: str, metadata: Metadata) -> tuple[list[Occurrence], str]:
    """Returns the links in the metadata, and the text with those hidden."""
    if metadata.fence == "+++":
        occurrences = list(values.in_strings(metadata.head))
    elif metadata.yaml_values is not None:
        occurrences = values.in_scalars(text, metadata.yaml_values)
    else:  # in `Key: value` lines, values such as the summary are Markdown, so they stay in the body
        occurrences = list(values.in_fields(text, metadata.line_values))
        return occurrences, values.without(text, occurrences)
    return occurrences, blank(text[: metadata.end]) + text[metadata.end :]
