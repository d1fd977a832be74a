"""The file in which a site lists its own URLs, for the next build. It is a stored format."""

import zlib

import msgspec
from msgspec import Struct

from linkcore.extract.limits import MAX_BYTES

FILE = "linkguard-inventory.json.gz"  # no dot-file, which some deployments drop
VERSION = 1
_GZIP = 31  # zlib's header then has no name and no time


class Inventory(Struct, kw_only=True):
    """Names are those of built files, from the site's root."""

    version: int = VERSION
    pages: dict[str, list[str]] = {}  # page: the anchors that it promises, in their order
    redirects: list[str] = []
    downloads: list[str] = []


class _Header(Struct):
    version: int


def encode(inventory: Inventory) -> bytes:
    packed = zlib.compress(msgspec.json.encode(inventory, order="deterministic"), wbits=_GZIP)
    return packed[:9] + b"\xff" + packed[10:]  # that byte names the operating system


def decode(data: bytes) -> Inventory:
    """Raises ValueError, with the reason."""
    try:
        if data.startswith(b"\x1f\x8b"):  # a host may have sent it as an encoding, which is undone by now
            data = zlib.decompressobj(_GZIP).decompress(data, MAX_BYTES)
        version = msgspec.json.decode(data, type=_Header).version
        if version > VERSION:
            raise ValueError(f"it has version {version}, and this release reads up to {VERSION}")
        return msgspec.json.decode(data, type=Inventory)
    except zlib.error, msgspec.DecodeError, RecursionError:
        raise ValueError("it is damaged, or is some other file") from None
