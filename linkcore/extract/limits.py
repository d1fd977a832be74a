"""The limits on one document, set far above real sites."""

import re

from linkcore.extract import LimitError

MAX_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 20_000  # the HTML parser's time grows with the square of the depth

_SAMPLE_EVERY, _SAMPLE = 32_768, 2048
# Void elements, and those whose end tag is optional, do not deepen a page.
_NESTING_TAG = re.compile(
    rb"(?i)<(/?)(?!(?:a|area|base|br|col|dd|dt|embed|hr|img|input|li|link|meta|option|p|param|source|td|th"
    rb"|tr|track|wbr)[\s/>])[a-z][^<>]*+(?<!/)>"
)


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise LimitError(f"it is larger than the limit of {MAX_BYTES >> 20} MB")


def check_nesting(page: bytes) -> None:
    # Counting every tag would cost more than parsing, so first look for a stretch that only opens.
    samples = (page[at : at + _SAMPLE] for at in range(_SAMPLE_EVERY, len(page), _SAMPLE_EVERY))
    if all(sample.count(b"<") - 2 * sample.count(b"</") < 30 for sample in samples):
        return
    depth = 0
    for tag in _NESTING_TAG.finditer(page):
        depth = max(0, depth - 1) if tag[1] else depth + 1
        if depth > MAX_DEPTH:
            raise LimitError(f"its elements nest deeper than the limit of {MAX_DEPTH:,}")
