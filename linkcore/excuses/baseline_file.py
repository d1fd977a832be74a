"""The baseline's file: its format, and every version of it."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from linkcore import urls
from linkcore.classes import Kind
from linkcore.errors import LinkguardError
from linkcore.files import require_inside, write_atomically

VERSION = 3  # version 2 lacks the last field of an entry, and version 1 the last four
GENERATED = "generated"  # the context of a link that is typed in no source


class Entry(Struct, frozen=True, order=True, omit_defaults=True):
    file: str
    url: str  # as typed, and masked
    kind: Kind = field(name="class")
    target: str = ""  # absolute if outbound, else relative to site_url
    outbound: bool = False
    masked: str = ""  # a digest, which tells apart URLs that differ only in their secrets
    context: str = ""  # a digest of the title and the line, by which a renamed file is known
    pages: int = 0  # how many pages a theme's link is broken on, if they are few
    config: str = ""  # the config file of the build that has the fault, where the project has several


class _Header(Struct):
    version: int


class _Document(Struct):
    entries: list[Entry]


def read_entries(path: Path) -> list[Entry]:
    """Returns a baseline's entries, or none if there is no file. Raises LinkguardError if it is damaged."""
    try:
        entries = _parse(path.read_text(encoding="utf-8-sig"), path)
    except FileNotFoundError:
        return []
    except OSError as error:
        raise LinkguardError(f"cannot read the baseline {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise LinkguardError(f"the baseline {path} is not UTF-8; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise LinkguardError(
            f"the baseline {path} is damaged ({error}); restore it, or delete it and run `linkguard baseline`"
        ) from None
    return list(map(_masked_as_today, entries))


def _parse(text: str, path: Path) -> list[Entry]:
    if re.search(r"^(?:<{7}|={7}|>{7})", text, re.M):
        raise LinkguardError(
            f"the baseline {path} has merge-conflict markers; take either side, then run `linkguard baseline`"
        )
    document = json.loads(text)
    version = msgspec.convert(document, _Header).version
    if version > VERSION:
        raise LinkguardError(
            f"the baseline {path} has version {version}, and this release reads up to {VERSION}; "
            "upgrade linkguard"
        )
    return msgspec.convert(document, _Document).entries


def _masked_as_today(entry: Entry) -> Entry:
    """Returns an entry masked by today's rules, since an earlier release knew fewer shapes of key."""
    return replace(entry, url=urls.redact(entry.url), target=urls.redact(entry.target))


def write_entries(path: Path, entries: Iterable[Entry], root: Path) -> None:
    entries = sorted(entries)
    version = VERSION if any(entry.config for entry in entries) else 2  # the oldest that can hold them
    lines = [json.dumps(msgspec.to_builtins(entry), ensure_ascii=False) for entry in entries]
    listed = ",".join(f"\n    {line}" for line in lines)
    text = f'{{\n  "version": {version},\n  "entries": [{listed}\n  ]\n}}\n'
    try:
        require_inside(path, root)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text.encode(errors="backslashreplace"))  # \udcff is JSON's escape too
    except OSError as error:
        raise LinkguardError(f"cannot write the baseline {path}: {error.strerror}") from None
