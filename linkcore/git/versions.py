"""The links of one source file, as it was at a commit or as it is now."""

import os
from collections import Counter

from linkcore.locate.files import SourceFile


class Version:
    def __init__(self, source: SourceFile | None) -> None:
        """None for a file that is not there, or not published."""
        self.source = source
        self.counts: Counter[str] = Counter()
        self.lines: Counter[tuple[str, int]] = Counter()  # by link and the text of its line
        self.includes: Counter[str] = Counter()  # by file name
        if source is None:
            return
        self._line_hashes = [hash(line.strip()) for line in source.text.split("\n")]
        occurrences = source.scan.occurrences
        # A file that uses none of its definitions holds them for others.
        has_prose = any(occurrence.used_at != -1 for occurrence in occurrences)
        for occurrence in occurrences:
            if occurrence.used_at != -1 or not has_prose:
                self.counts[occurrence.link] += 1
                self.lines[occurrence.link, self.line_at(occurrence.start)] += 1
        self.includes.update(os.path.basename(include.path) for include in source.includes)

    def line_at(self, offset: int) -> int:
        return self._line_hashes[self.source.line(offset) - 1] if self.source else 0
