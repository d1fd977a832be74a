"""The debug log. It leaves `logging` alone, whose import would be a tenth of a small site's check."""

import sys
from collections.abc import Callable

from linkcore import urls
from linkcore.escaping import printable

Writer = Callable[[str], object]

_writer: Writer | None = None


def send_to(writer: Writer | None) -> None:
    """Turns the log on, or with None off."""
    global _writer
    _writer = writer


def is_on() -> bool:
    """Whether the log is on, for a caller whose arguments cost something to make."""
    return _writer is not None


def debug(message: str, *values: object) -> None:
    """Logs one line, which is formatted with % only if the log is on. Secrets in its URLs are masked."""
    if _writer is not None:
        _writer(printable(urls.redact(message % values if values else message)))


def to_stderr(line: str) -> None:
    print(f"linkguard: debug: {line}", file=sys.stderr)
