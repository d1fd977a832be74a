"""Puts a run's findings to the baseline or into it, and tells which of its entries are mended."""

import os
import re
import zlib
from collections.abc import Callable
from functools import cache, cached_property

from msgspec.structs import replace

from linkcore import urls
from linkcore.classes import REMOVALS
from linkcore.context import Run
from linkcore.excuses.baseline_file import GENERATED, Entry, read_entries, write_entries
from linkcore.excuses.baseline_matching import compare
from linkcore.files import in_project, relative
from linkcore.generators.base import Project
from linkcore.links import Links
from linkcore.model import Finding, Outbound
from linkcore.source import is_prose
lazy from linkcore.moves.renames import Renames

IsSeen = Callable[[Entry], bool]

_FEW_PAGES = 10
# Stored digests were made from the line that this finds, so it is a part of the format and cannot change.
_TITLE = re.compile(r"(?mi)^(?:# |:?title:).{1,200}")


def config_of(project: Project) -> str:
    """Returns the name under which the baseline knows this build's config; empty if there is only one."""
    return project.config_file.name if project.config_file and project.has_other_configs else ""


class Visibility:
    """What one run looked at."""

    def __init__(self, run: Run, links: Links, outbound: Outbound, *, compared: bool) -> None:
        self._project, self._settings, self._site = run.project, run.settings, run.site
        self._run, self._links, self._outbound, self._compared = run, links, outbound, compared
        self._redacted_text = cache(self._read_redacted)

    def could_see(self, entry: Entry) -> bool:
        """Whether the entry's fault would be among the findings, were it still there."""
        is_build = self._project.subject == "build"
        if entry.kind not in REMOVALS and is_build and self._is_gone_from_its_source(entry):
            return True
        if not self._settings.severity_of(entry.kind) or self._is_of_another_config(entry):
            return False
        if entry.kind in REMOVALS:
            return self._compared
        if entry.url.startswith("http:") and entry.kind in ("downgrade", "suspect") and not self._is_https:
            return False
        for url in (entry.target, urls.resolve(entry.url) or "", self._site.url + entry.target):
            if url in self._was_judged:
                return self._was_judged[url]
        return is_build and self._is_page_checked(entry.file) and not self._is_off_disk(entry.file)

    def _is_of_another_config(self, entry: Entry) -> bool:
        config = self._project.config_file
        return bool(config and entry.config != config.name and (config.parent / entry.config).is_file())

    def _is_off_disk(self, file: str) -> bool:
        """Whether a sparse checkout leaves the file out."""
        path, git = os.path.realpath(self._project.root / file), self._run.git
        return not os.path.exists(path) and bool(git.off_disk) and relative(path, git.top) in git.off_disk

    @property
    def _is_https(self) -> bool:
        return self._settings.site_url.startswith("https:")

    @cached_property
    def _was_judged(self) -> dict[str, bool]:
        """Whether each redacted target that was not looked up in the build got a clear answer."""
        links, outbound = self._links, self._outbound
        clear = outbound.verdicts.keys() - outbound.unclear
        judged: dict[str, bool] = {}
        for target in [*links.outbound, *links.left_open]:
            key = urls.redact(target)
            judged[key] = target in clear and judged.get(key, True)
        return judged

    def _is_gone_from_its_source(self, entry: Entry) -> bool:
        path = os.path.normpath(self._project.root / entry.file)
        if entry.context in ("", GENERATED):  # it is typed nowhere, or the entry does not say
            return False
        if not os.path.exists(path):
            return not self._is_off_disk(entry.file)
        text = self._redacted_text(path)
        return text is not None and entry.url not in text

    def _read_redacted(self, path: str) -> str | None:
        source = self._site.sources.get(path)
        return urls.redact(source.text) if source else None

    def _is_page_checked(self, file: str) -> bool:
        """Whether the links of a source are checked in this build, which those of a draft are not."""
        project, path = self._project, os.path.normpath(self._project.root / file)
        page = self._site.pages_by_source.get(path) or relative(path, project.site_dir or project.root)
        if not project.is_checked(page, path, self._settings):
            return False
        return not (self._site.sources.is_content(os.path.realpath(path)) and self._site.is_left_out(path))


class Baseline:
    """The accepted findings of a project. Give it findings that are not yet redacted."""

    def __init__(self, run: Run) -> None:
        self._run, self._root = run, run.project.root
        self._path = in_project(self._root, run.settings.baseline)

    @cached_property
    def _accepted(self) -> list[Entry]:
        return read_entries(self._path)

    def excuse(self, findings: list[Finding], is_seen: IsSeen) -> tuple[list[Finding], list[str]]:
        """Returns the findings with the accepted ones excused, and a line for each entry that is mended."""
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
        shown, site_url = finding.redacted(), self._run.settings.site_url or urls.NO_SITE
        context = self._context(finding)
        is_shared = context == GENERATED or not is_prose(finding.file)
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
        source = self._run.site.sources.named(finding.file)
        if source is None or finding.line > len(source.line_starts):
            return _digest(finding.file)  # nothing shows that another file is this one
        title = _TITLE.search(source.text) or re.search(r"\w.{0,200}", source.text)
        start = source.line_starts[finding.line - 1]
        line = source.text[start : start + 200].partition("\n")[0]
        return _digest(urls.redact(f"{title[0].strip() if title else ''} {line.strip()}"))


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
