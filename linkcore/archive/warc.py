"""Writes the WARC files of one run. A file that was there before is never touched."""

import contextlib
import io
import itertools
import os
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from http.client import responses
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from linkcore import urls
from linkcore.archive.config import WarcOptions
from linkcore.browser.traffic import Headers, RecordedExchange
from linkcore.errors import LinkguardError

_CREDENTIALS = {"cookie", "set-cookie", "authorization", "proxy-authorization"}
# Bodies are stored whole and decompressed, so the headers that said otherwise would be false.
_FRAMING = {"content-encoding", "transfer-encoding", "content-length"}


class _Head(StatusAndHeaders):  # type: ignore[misc]
    def to_ascii_bytes(self, filter_func: object = None) -> bytes:
        """Returns the head as UTF-8.

        The original would percent-encode a whole value that is not ASCII, which breaks a Location.
        """
        return f"{self.to_str()}\r\n".encode(errors="replace")


def write_info(file: BinaryIO, name: str, options: WarcOptions) -> None:
    fields = {
        "software": f"linkguard {version('site-linkguard')}",
        "format": "WARC File Format 1.0",
        "isPartOf": " ".join(options.is_part_of.split()),
        "description": " ".join(options.info_description.split()),
    }
    writer = WARCWriter(file, gzip=name.endswith(".gz"))
    writer.write_record(writer.create_warcinfo_record(name, fields))


def write_exchanges(
    file: BinaryIO, name: str, exchanges: Iterable[RecordedExchange], options: WarcOptions
) -> None:
    """Writes a request and a response record for each, without credentials unless they are wanted."""
    writer = WARCWriter(file, gzip=name.endswith(".gz"))
    dropped = _FRAMING if options.keep_credentials else _FRAMING | _CREDENTIALS

    def record(kind: str, url: str, line: str, headers: Headers, body: bytes, more: dict[str, str]) -> object:
        kept = [(key, value) for key, value in headers if key.lower() not in dropped]
        if body or kind == "response":
            kept.append(("Content-Length", str(len(body))))
        protocol, _, rest = line.partition(" ")
        head = _Head(rest, kept, protocol)
        return writer.create_warc_record(
            url, kind, io.BytesIO(body), len(body), warc_headers_dict=more, http_headers=head
        )

    for exchange in exchanges:
        url = urls.without_user(exchange.url)
        asked = f"{exchange.method} {url.removeprefix(urls.origin(url))} HTTP/1.1"
        sent = [("Host", urls.authority(url)), *exchange.request_headers]
        reason = exchange.reason or responses.get(exchange.status, "Unknown")  # HTTP/2 gives none
        more = {"WARC-Date": f"{exchange.date:%Y-%m-%dT%H:%M:%SZ}"}
        if exchange.body is None:
            more["WARC-Truncated"] = "unspecified"
        answered = f"HTTP/1.1 {exchange.status} {reason}"
        writer.write_request_response_pair(
            record("request", url, asked, sent, exchange.request_body, {}),
            record("response", url, answered, exchange.headers, exchange.body or b"", more),
        )


class WarcFiles:
    def __init__(self, options: WarcOptions, first_url: str) -> None:
        self._options = options
        self._first_url = first_url
        self._by_url = options.naming.lower() == "url"
        self._shared: Path | None = None
        self._folder = Path(os.path.expanduser(options.output))
        folder = (self._folder / options.naming).parent
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise LinkguardError(f"cannot write to {folder}")

    def write(self, url: str, exchanges: Sequence[RecordedExchange]) -> Path:
        """Adds all of one page's records or none of them, so that the file is readable between any two."""
        if self._by_url and not self._options.append:
            path = self._create(url)
        else:
            path = self._shared = self._shared or self._create(self._first_url)
        size = path.stat().st_size
        block = io.BytesIO()
        if not size:
            write_info(block, path.name, self._options)
        write_exchanges(block, path.name, exchanges, self._options)
        try:
            with path.open("ab") as file:
                file.write(block.getbuffer())
        except OSError as error:
            if size:
                os.truncate(path, size)
            else:
                path.unlink()
            raise LinkguardError(f"cannot write {path}: {error.strerror}") from None
        return path

    def _create(self, url: str) -> Path:
        name = self._options.naming
        if self._by_url:
            name = f"{_slug(url)}-{datetime.now(UTC):%Y%m%d%H%M%S}"
        ending = ".warc.gz" if self._options.gzip or name.endswith(".gz") else ".warc"
        stem = name.removesuffix(".gz").removesuffix(".warc")
        for n in itertools.count(1):
            path = self._folder / (f"{stem}{ending}" if n == 1 else f"{stem}-{n}{ending}")
            with contextlib.suppress(FileExistsError):
                path.touch(exist_ok=False)
                break
        return path


def _slug(url: str) -> str:
    """Returns a name for the URL's file that is valid on every file system, and holds no secret."""
    text = urls.redact(urls.without_user(url)).partition("://")[2]
    return re.sub(r"[^A-Za-z0-9.-]+", "_", text)[:120].strip("_.-")
