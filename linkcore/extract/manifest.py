"""The images that a web app's manifest names."""

import msgspec

from linkcore.extract import Document
from linkcore.extract.rules import Usage


class _Image(msgspec.Struct):
    src: str = ""


class _Shortcut(msgspec.Struct):
    icons: list[_Image] = []


class _Manifest(msgspec.Struct):
    icons: list[_Image] = []
    screenshots: list[_Image] = []
    shortcuts: list[_Shortcut] = []


def extract_manifest(content: bytes) -> Document:
    """One that is ill-formed has no links, as in a browser."""
    try:
        manifest = msgspec.json.decode(content.decode("utf-8-sig", "replace"), type=_Manifest)
    except msgspec.DecodeError, RecursionError:
        return Document()
    images = manifest.icons + manifest.screenshots
    for shortcut in manifest.shortcuts:
        images += shortcut.icons
    return Document({Usage.UNSEEN: dict.fromkeys(image.src for image in images if image.src)})
