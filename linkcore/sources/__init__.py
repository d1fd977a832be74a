"""Finds a link in its source; plans and writes edits. `Sources` is the way in."""

from linkcore.sources.facade import Sources

__all__ = ["Sources"]
