"""Pelican leaves old pages in its output folder, where a clean build would have none."""

import contextlib
import os
from typing import Any


class Leftovers:
    """Made before a build writes anything."""

    def __init__(self, output: str, settings: dict[str, Any]) -> None:
        self._output = output
        self._stamps: dict[str, tuple[int, int] | None] = {}
        self._with_assets: set[str] = set()
        kept = {*settings["OUTPUT_RETENTION"], settings["THEME_STATIC_DIR"], ".git"}
        for folder, folders, names in os.walk(output):
            prefix = folder[len(output) + 1 :].replace(os.sep, "/") + "/" * (folder != output)
            folders[:] = [name for name in folders if prefix + name not in kept]
            for name in names:
                if name.endswith((".html", ".htm")) and prefix + name not in kept:
                    self._stamps[prefix + name] = self._stamp(prefix + name)
                elif name.endswith((".css", ".js")) and prefix:
                    self._with_assets.add(_top(prefix))

    def besides(self, written: set[str]) -> frozenset[str]:
        """The pages that were there before, and that neither Pelican nor a plugin has touched since."""
        # A folder with its own styles and no page of ours is another tool's site, such as API docs.
        foreign = self._with_assets - {_top(name) for name in written}
        return frozenset(
            name
            for name, stamp in self._stamps.items()
            if name not in written and _top(name) not in foreign and self._stamp(name) == stamp
        )

    def _stamp(self, name: str) -> tuple[int, int] | None:
        with contextlib.suppress(OSError):
            status = os.stat(os.path.join(self._output, name))
            return status.st_mtime_ns, status.st_ctime_ns
        return None


def _top(name: str) -> str:
    return name.partition("/")[0]
