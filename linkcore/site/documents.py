"""Makes the Document of a built page, or takes the one that was made while the site was being built."""

import os

from linkcore.extract import Document, LimitError, html
from linkcore.extract.css import extract_sheet
from linkcore.extract.limits import check_size
lazy from linkcore.extract.outline import promised_anchors

_MAX_EARLY_BYTES = 500_000_000  # of pages; their documents take a small part of that


class EarlyDocuments:
    """What was read while the site was being built. One thread may add while none takes."""

    def __init__(self, *, outline: bool = False) -> None:
        self._outline = outline
        self._documents: dict[tuple[int, int], Document] = {}
        self._bytes = 0
        html.keep_parser_memory()

    def read(self, path: str | os.PathLike[str]) -> Document | None:
        """Reads a page or a sheet and keeps its document.

        It returns None if that fails now, and the final check will say why.
        """
        try:
            content = read_file(path)
            document = self.document_of(content) or self._extract(path, content)
        except OSError, LimitError:
            return None
        self._bytes += len(content)
        if self._bytes <= _MAX_EARLY_BYTES:
            self._documents[_fingerprint(content)] = document
        return document

    def _extract(self, path: str | os.PathLike[str], content: bytes) -> Document:
        is_sheet = os.fspath(path).endswith(".css")
        return extract_sheet(content) if is_sheet else read_page(content, outline=self._outline)

    def document_of(self, content: bytes) -> Document | None:
        return self._documents.get(_fingerprint(content))


def _fingerprint(content: bytes) -> tuple[int, int]:
    """Returns a key for a file's content.

    Python's hash of bytes is SipHash, of 64 bits. It holds within one process.
    """
    return len(content), hash(content)


def read_file(path: str | bytes | os.PathLike[str]) -> bytes:
    """Returns a file's bytes, or raises OSError or LimitError."""
    with open(path, "rb", buffering=0) as file:
        check_size(os.fstat(file.fileno()).st_size)
        return file.readall()


def read_page(content: bytes, *, outline: bool = False) -> Document:
    """Returns a page's document, which depends on nothing but its bytes. It raises LimitError."""
    tree = html.parse(content, is_built=True)
    with_ids = tree.css("[id]")
    document = html.extract(tree, with_ids)
    if not outline:
        return document
    return document._replace(headings=promised_anchors(tree, with_ids))
