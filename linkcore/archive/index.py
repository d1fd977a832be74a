"""The list of good captures in a folder of WARCs: one JSON object a line, only ever appended to."""

import contextlib
import os
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from linkcore import urls
from linkcore.classes import GONE
from linkcore.files import in_project
from linkcore.model import Capture, Finding

INDEX = "captures.jsonl"


class _Entry(msgspec.Struct):
    url: str
    warc: str
    time: str  # ISO 8601 in UTC, so that the text sorts


def key_of(link: str) -> str:
    """Returns a link as the index lists it. The index is committed, so it holds no secret."""
    return urls.redact(urls.without_user(urls.page_of(link)))


def captures(folder: Path) -> dict[str, Capture]:
    """Returns each page's newest capture whose WARC is still there. Damaged lines are passed over."""
    try:
        lines = (folder / INDEX).read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
        present = set(os.listdir(folder))
    except OSError:
        return {}
    decoder = msgspec.json.Decoder(_Entry)
    entries = []
    for line in lines:
        with contextlib.suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            entries.append(decoder.decode(line))
    entries.sort(key=lambda entry: entry.time)  # a merge of two branches leaves any order
    newest = {}
    for entry in entries:
        if entry.warc in present:  # an earlier release masked fewer kinds of key
            newest[urls.redact(entry.url)] = Capture(entry.warc, entry.time[:10])
    return newest


def add_capture(warc: Path, url: str, time: datetime) -> None:
    line = msgspec.json.encode(_Entry(key_of(url), warc.name, f"{time:%Y-%m-%dT%H:%M:%SZ}")) + b"\n"
    with (warc.parent / INDEX).open("a+b") as index:
        index.seek(max(index.tell() - 1, 0))
        if index.read(1) not in (b"", b"\n"):  # a run was killed in mid-line
            line = b"\n" + line
        index.write(line)


def with_captures(findings: list[Finding], root: Path, folder: str) -> list[Finding]:
    """Names the WARC that holds a page that is now gone."""
    path = in_project(root, folder)
    if not os.path.isdir(path):
        return findings
    known = captures(path)

    def with_capture(finding: Finding) -> Finding:
        is_gone = finding.outbound and finding.kind in GONE
        if is_gone and (capture := known.get(key_of(finding.target))):
            return replace(finding, capture=replace(capture, warc=f"{folder}/{capture.warc}"))
        return finding

    return list(map(with_capture, findings))
