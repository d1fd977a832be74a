"""Turns the sure fixes into edits, and writes them."""

import os
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from linkcore import urls
from linkcore.files import relative
from linkcore.locate.locator import Locator
from linkcore.locate.respell import escape
from linkcore.locate.typed import is_absolute
from linkcore.mend.diff import diff
from linkcore.mend.rewrite import breaks_syntax, exact_edits, sound_edits
from linkcore.mend.write import WriteError, holds, remove_leftovers, why_not_editable, write
from linkcore.model import Finding, Fix, Place
from linkcore.source.edits import Edit, splice, without_overlaps
from linkcore.source.files import SourceFile

_LONGEST_LINK = 8000


@dataclass(eq=False)
class _Repair:
    """One fix, with all that has to be written for it."""

    fix: Fix
    links: dict[SourceFile, list[Edit]] = field(default_factory=dict)  # at each copy of the old link
    others: dict[SourceFile, list[Edit]] = field(default_factory=dict)  # the fix's own edits
    refusal: str | None = None
    written: set[str] = field(default_factory=set)  # paths

    @property
    def sources(self) -> list[SourceFile]:
        return [*self.links, *self.others]


@dataclass
class _File:
    """A file may be read in two ways, as a page's part and on its own, but it is written once."""

    source: SourceFile
    repairs: list[_Repair] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)  # for its exact text

    @property
    def mended(self) -> str:
        return splice(self.source.exact, self.edits)

    def gather_edits(self) -> None:
        """Collects the edits of the repairs that still stand.

        Repairs may share an edit. Of two that overlap the first stays, and those of links come first.
        Insertions at one offset keep their order.
        """
        repairs = [repair for repair in self.repairs if not repair.refusal]
        by_kind = [repair.links for repair in repairs] + [repair.others for repair in repairs]
        edits = without_overlaps(edit for by_source in by_kind for edit in self._own(by_source))
        self.edits = exact_edits(self.source, edits)

    def _own(self, by_source: dict[SourceFile, list[Edit]]) -> Iterator[Edit]:
        for source, edits in by_source.items():
            if source.path == self.source.path:
                yield from edits


class Plan:
    def __init__(self, findings: list[Finding], locator: Locator) -> None:
        self.failures: list[str] = []  # a line for each file that could not be written
        self.interrupted = False
        self._given = findings
        self._locator = locator
        self._repairs: dict[Place | str, _Repair] = {}
        # A link can be both moved and on http://. The new address settles both.
        for finding in sorted(findings, key=lambda finding: finding.kind == "downgrade"):
            fix = _unsettled_fix(finding)
            if fix and not fix.guess and _subject(finding) not in self._repairs:
                self._repairs[_subject(finding)] = self._repair(finding, fix)
        _refuse_unsound_links(list(self._repairs.values()))
        self._pending = self._files_to_edit()

    @property
    def findings(self) -> list[Finding]:
        """All that were given, with `manual` on each fix that is not wholly written, or will not be."""
        return [self._with_outcome(finding) for finding in self._given]

    def diff(self) -> str:
        """Returns the edits that are not yet written, as a diff for `git apply` in the project's folder.

        Encode it with `surrogateescape`.
        """
        root = os.path.realpath(self._locator.site.project.root)
        return "".join(
            diff(relative(file.source.path, root), file.source.exact, file.edits) for file in self._pending
        )

    def apply(self) -> list[Finding]:
        """Writes the files, and returns `findings`.

        Ctrl-C and failed writes raise nothing, but set `interrupted` and `failures`.
        """
        try:
            for folder in {os.path.dirname(file.source.path) for file in self._pending}:
                remove_leftovers(folder)
            while self._pending:
                _settle(self._pending[0], self._write(self._pending[0]))
                self._pending.popleft()
        except KeyboardInterrupt:
            self.interrupted = True
            for file in self._pending:
                _settle(file, None if holds(file.source, file.mended) else "interrupted")
        return self.findings

    def _repair(self, finding: Finding, fix: Fix) -> _Repair:
        """Returns the edits of the link, unless the fix keeps it, with the fix's own; or a refusal."""
        repair = _Repair(fix) if fix.kind == "keep" else self._new_link(finding, fix)
        site = self._locator.site
        for edit in fix.edits:
            source = site.sources.named(edit.file)
            if source is None:
                return _Repair(fix, refusal=f"{edit.file} cannot be read")
            repair.others.setdefault(source, []).append(Edit(edit.start, edit.end, edit.text))
        return repair

    def _new_link(self, finding: Finding, fix: Fix) -> _Repair:
        """Returns the edits of every typed copy of a link, or the reason to make none."""
        copies = self._locator.matches(finding)
        if not copies:
            why = "the link is in no source: it is generated, or the build is older than the sources"
            return _Repair(fix, refusal=why)
        if not _is_ordinary_address(fix):
            return _Repair(fix, refusal="the new link is not an ordinary web address")
        repair = _Repair(fix)
        for copy in copies:
            source, occurrence = copy.source, copy.occurrence
            if occurrence.refusal:
                return _Repair(fix, refusal=occurrence.refusal)
            text = escape(fix.url, occurrence, source)
            if text == source.text[occurrence.start : occurrence.end]:
                return _Repair(fix, refusal="the new link would be spelled just like the old one")
            repair.links.setdefault(source, []).append(Edit(occurrence.start, occurrence.end, text))
        return repair

    def _files_to_edit(self) -> deque[_File]:
        """Refuses the repairs in files that cannot be edited or would break, and returns the other files."""
        files: dict[str, _File] = {}
        for repair in self._repairs.values():
            for source in repair.sources:
                files.setdefault(source.path, _File(source)).repairs.append(repair)
        for file in files.values():
            if refusal := why_not_editable(file.source, self._locator.site):
                _settle(file, refusal)
        for file in files.values():
            file.gather_edits()
            if file.edits and breaks_syntax(file.source, file.mended):
                _settle(file, f"{file.source.name} would no longer parse")
        for file in files.values():  # a refusal in one file takes its repairs out of the others
            file.gather_edits()
        return deque(files[path] for path in sorted(files) if files[path].edits)

    def _write(self, file: _File) -> str | None:
        """Returns why the file was not written, or None if it was."""
        if refusal := why_not_editable(file.source, self._locator.site):
            return refusal
        try:
            write(file.source, file.mended)
        except WriteError as error:
            self.failures.append(f"Could not write {file.source.name}: {error}. The file is unchanged.")
            return f"the write failed: {error}"
        return None

    def _with_outcome(self, finding: Finding) -> Finding:
        """Marks a fix as applied, or sets `manual` if it is a guess, is refused or leaves a copy."""
        fix = _unsettled_fix(finding)
        if fix is None:
            return finding
        if fix.guess:
            return replace(finding, manual="the fix is a guess")
        repair = self._repairs[_subject(finding)]
        if repair.refusal:
            return replace(finding, manual=repair.refusal)
        if repair.links and (pages := self._locator.pages_with_other_copies(finding)):
            why = f"this copy can be mended, but {pages[0]} has another that is in no source"
            return replace(finding, manual=why)
        paths = {source.path for source in repair.sources}
        return replace(finding, fix=replace(repair.fix, applied=bool(paths) and repair.written == paths))


def _refuse_unsound_links(repairs: list[_Repair]) -> None:
    by_source = defaultdict(list)
    for repair in repairs:
        for source in repair.links:
            by_source[source].append(repair)
    for source, in_source in by_source.items():
        wanted = sorted({edit for repair in in_source for edit in repair.links[source]})
        sound = set(sound_edits(source, wanted))
        for repair in in_source:
            if not sound.issuperset(repair.links[source]):
                repair.refusal = "the new link cannot be written in this place without changing the markup"


def _settle(file: _File, refusal: str | None) -> None:
    for repair in file.repairs:
        repair.refusal = repair.refusal or refusal
        if not repair.refusal:
            repair.written.add(file.source.path)


def _unsettled_fix(finding: Finding) -> Fix | None:
    """Returns the fix, even a guess, unless it is applied or left to the author."""
    if finding.fix is None or finding.fix.applied or finding.manual:
        return None
    return finding.fix


def _subject(finding: Finding) -> Place | str:
    """Returns the key by which findings share a repair."""
    if finding.fix and finding.fix.kind == "keep":
        return finding.target
    return finding.place


def _is_ordinary_address(fix: Fix) -> bool:
    """Whether the new link has a usable length, and is a web URL, relative, or a mended `mailto:`."""
    if not 0 < len(fix.url) <= _LONGEST_LINK:
        return False
    is_address = fix.kind == "scheme" and fix.url.startswith("mailto:")
    return is_address or urls.is_web(fix.url) or not is_absolute(fix.url)
