"""Puts a run's findings to the baseline, or into it."""

import os
import re
import zlib
from functools import cached_property

from msgspec.structs import replace

from linkcore import urls
from linkcore.baseline.file import GENERATED, Entry, read_entries, write_entries
from linkcore.baseline.matching import compare
from linkcore.files import in_project
from linkcore.markup import format_of
from linkcore.model import Finding
from linkcore.run.annotate import redacted
from linkcore.run.context import Run
from linkcore.run.mended import IsSeen, config_of
lazy from linkcore.git.renames import Renames

_FEW_PAGES = 10
_TITLE = re.compile(r"(?mi)^(?:# |:?title:).{1,200}")  # many pages start with the same metadata


class Baseline:
    """Give it findings that are not yet redacted."""

    def __init__(self, run: Run) -> None:
        self._run, self._root = run, run.project.root
        self._path = in_project(self._root, run.settings.baseline)

    @cached_property
    def _accepted(self) -> list[Entry]:
        return read_entries(self._path)

    def excuse(self, findings: list[Finding], is_seen: IsSeen) -> tuple[list[Finding], list[str]]:
        """The findings with the accepted ones excused, and a line for each entry that is mended."""
        entries = list(map(self._entry, findings))
        accepted, gone = compare(self._accepted, entries, self)
        excused = []
        for finding, entry in zip(findings, entries, strict=True):
            excused.append(replace(finding, excused="baseline") if entry in accepted else finding)
        mended = [f"{entry.file}: {entry.url} ({entry.kind})" for entry in gone if is_seen(entry)]
        return excused, list(dict.fromkeys(mended))

    def accept(self, findings: list[Finding], is_seen: IsSeen, site_pages: int) -> int:
        """Writes the file. Old entries that the run could not judge stay in it; returns their number."""
        current = sorted(set(map(self._entry, findings)))
        entries = {entry for entry in compare(self._accepted, current, self).gone if not is_seen(entry)}
        kept = len(entries)
        # A fault that two configs show stays with the first, so that the file does not go back and forth.
        configs = {
            (entry.file, entry.url): entry.config for entry in self._accepted if self._has_config(entry)
        }
        for entry in current:
            entry = replace(entry, config=configs.get((entry.file, entry.url), config_of(self._run.project)))
            # A link that is on most pages will be on each new one too, which is no news.
            is_rare = entry.pages <= _FEW_PAGES and 2 * entry.pages <= site_pages
            entries.add(entry if is_rare else replace(entry, pages=0))
        write_entries(self._path, entries, self._root)
        return kept

    def _has_config(self, entry: Entry) -> bool:
        return (self._root / entry.config).is_file()

    def exists(self, file: str) -> bool:
        return os.path.exists(self._root / file)

    def is_built(self, file: str) -> bool:
        project = self._run.project
        return (
            project.is_built_file(os.path.normpath(self._root / file))
            if project.site_dir
            else urls.is_web(file)
        )

    def was_renamed(self, old: str, new: str) -> bool:
        rename = self._renames.successor(os.path.realpath(self._root / old))
        return rename is not None and rename.new == os.path.realpath(self._root / new)

    @cached_property
    def _renames(self) -> Renames:
        return Renames(self._run.git, os.path.realpath(self._root))

    def _entry(self, finding: Finding) -> Entry:
        shown, site_url = redacted(finding), self._run.settings.site_url or urls.NO_SITE
        context = self._context(finding)
        is_shared = context == GENERATED or format_of(finding.file) not in ("markdown", "rst")
        return Entry(
            file=shown.file,
            url=shown.typed,
            kind=finding.kind,
            target=shown.target if finding.outbound else shown.target.removeprefix(site_url),
            outbound=finding.outbound,
            # So short that it cannot confirm a guess at the secret.
            masked=_digest(finding.typed)[:4] if shown.typed != finding.typed else "",
            context=context,
            pages=len(finding.pages) if is_shared else 0,
        )

    def _context(self, finding: Finding) -> str:
        if finding.line is None or finding.built_at or self.is_built(finding.file):
            return GENERATED
        source = self._run.sources.files.get(os.path.normpath(self._root / finding.file))
        if source is None or finding.line > len(source.line_starts):
            return _digest(finding.file)  # nothing shows that another file is this one
        title = _TITLE.search(source.text) or re.search(r"\w.{0,200}", source.text)
        start = source.line_starts[finding.line - 1]
        line = source.text[start : start + 200].partition("\n")[0]
        return _digest(urls.redact(f"{title[0].strip() if title else ''} {line.strip()}"))


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
