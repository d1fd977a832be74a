"""Judges links into one repository by the clone that the site is built from. Its methods raise GitError."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from linkcore import log, urls
from linkcore.files import leads_out
from linkcore.forges.link_forms import ForgeLink, PageKind, is_sha, splits
from linkcore.forges.merge import Merge, Remote
from linkcore.model import Fix, Verdict
from linkcore.net.cache import Cache
from linkcore.source.files import Unreadable, read_bytes
from linkcore.verdict import repository as rules
from linkcore.verdict.evidence import Question
from linkcore.verdict.repository import FileFacts, MergeEffect
lazy from linkcore.moves.renames import Renames


class LinkedFile(NamedTuple):
    link: ForgeLink
    ref: str
    path: str
    facts: FileFacts
    blob: str  # its content after the merge; empty if that is on disk or not known


class Checkout:
    def __init__(self, remote: Remote, cache: Cache, *, is_fork: bool) -> None:
        """A fork's refs say nothing of what the linked repository has."""
        self.remote, self.is_fork = remote, is_fork
        self.files: dict[str, LinkedFile] = {}  # by URL
        self._cache = cache
        self._merge = Merge(remote)

    def settle(self, questions: dict[ForgeLink, Question]) -> dict[str, Verdict | None]:
        """Returns the verdicts that need no request, by target, and keeps the linked files in `files`."""
        pushed = self._pushed(questions)
        verdicts: dict[str, Verdict | None] = {}
        for link, question in questions.items():
            if not question.needs_anchors and self._has_revisions(link, pushed):
                verdicts.update(dict.fromkeys(question.targets))
        files = self._find_files([link for link in questions if link.kind is PageKind.FILE], pushed)
        readable = []
        for file in files:
            self.files[file.link.url], question = file, questions[file.link]
            log.debug("the clone on %s at %s: %s", file.path, file.ref, file.facts)
            if file.facts.may_go and file.facts.on_remote:
                verdicts.update({target: self.removal(file, target) for target in question.targets})
            elif file.facts.effect is MergeEffect.ADDS or (
                file.facts.will_be_there and not question.needs_anchors
            ):
                verdicts.update(dict.fromkeys(question.targets))
                readable.append(file)
            elif file.facts.effect is MergeEffect.HAS and not question.needs_anchors:
                readable.append(file)
        return verdicts | self._lines_past_the_end(readable, questions)

    def _lines_past_the_end(
        self, files: list[LinkedFile], questions: dict[ForgeLink, Question]
    ) -> dict[str, Verdict | None]:
        """Returns a verdict for every target in each file that is too short for one of them."""
        with_lines = []
        for file in files:
            if any(rules.last_line_of(target.partition("#")[2]) for target in questions[file.link].targets):
                with_lines.append(file)
        verdicts: dict[str, Verdict | None] = {}
        for file, content in self._contents(with_lines):
            targets = questions[file.link].targets
            judged = {target: rules.judge_line(target.partition("#")[2], content) for target in targets}
            if any(judged.values()):
                verdicts |= judged
        return verdicts

    def removal(self, file: LinkedFile, target: str) -> Verdict:
        """Returns the verdict on a file that this branch removes, or may: with a fix if it was renamed."""
        if file.facts.effect is MergeEffect.LACKS:
            return rules.MAY_BE_REMOVED
        rename = self._renames.successor(self._merge.on_disk(file.path))
        if rename is None:
            return rules.removed(None)
        page = urls.origin(target) + urls.path(target)
        start = page.rstrip("/").rsplit("/", file.path.count("/") + 1)[0]
        url = f"{start}/{quote(self._merge.in_repository(rename.new), errors='replace')}{target[len(page) :]}"
        return rules.removed(
            Fix("renamed", url, guess=not rename.evidence.is_proof, doubt=rename.evidence.doubt)
        )

    @cached_property
    def _renames(self) -> Renames:
        return Renames(self.remote.git, self.remote.git.top)

    def _pushed(self, links: Collection[ForgeLink]) -> set[str]:
        """Returns the commits among those named that the remote has.

        Walking the history for them is done once.
        """
        if self.is_fork:
            return set()
        keys = {}
        for link in links:
            for name in link.names:
                if link.kind is not PageKind.NUMBER and is_sha(sha := name.partition("/")[0]):
                    keys[sha] = f"pushed {link.repository.lower()} {sha}"
        cached = self._cache.get_many(list(keys.values()), bool)
        known = {sha for sha, is_pushed in zip(keys, cached, strict=True) if is_pushed}
        found = self.remote.git.reached(keys.keys() - known, self.remote.branches.values())
        for sha in found:
            self._cache.put(keys[sha], True)
        return known | found

    def _has_revisions(self, link: ForgeLink, pushed: set[str]) -> bool:
        if self.is_fork:
            return False
        if link.kind is PageKind.COMMIT:
            return link.names[0] in pushed
        if link.kind is PageKind.TAG:
            return link.names[0] in self.remote.git.tags
        if link.kind is PageKind.COMPARISON:
            return all(name in pushed or self.remote.commit_of(name) for name in link.names)
        return False

    def _find_files(self, links: list[ForgeLink], pushed: set[str]) -> list[LinkedFile]:
        """Returns what the clone knows of each linked file, for the links whose ref it knows."""
        located, names = [], []
        for link in links:
            for ref, path in splits(link.names[0]):
                commit = ref if ref in pushed else self.remote.commit_of(ref)
                if commit or self._merge.goes_into(ref):
                    located.append((link, ref, path, bool(commit) and not self.is_fork))
                    names += [(commit or "HEAD", path), ("HEAD", path)]
                    break
        objects = self.remote.git.ids_at(names)
        files = []
        for (link, ref, path, is_known), at_ref, at_head in zip(
            located, objects[::2], objects[1::2], strict=True
        ):
            effect, blob = MergeEffect.NONE, at_ref
            if self._merge.goes_into(ref):
                effect = self._merge.effect(path, bool(at_head))
            if effect in (MergeEffect.ADDS, MergeEffect.CHANGES, MergeEffect.KEEPS, MergeEffect.HAS):
                blob = "" if self._merge.is_edited(path) else at_head
            files.append(LinkedFile(link, ref, path, FileFacts(is_known and bool(at_ref), effect), blob))
        return files

    def _contents(self, files: list[LinkedFile]) -> list[tuple[LinkedFile, bytes]]:
        """Returns each file with its content after the merge. A file that cannot be read is left out."""
        committed = [file for file in files if file.blob]
        read = zip(committed, self.remote.git.blobs([file.blob for file in committed]), strict=True)
        contents = [(file, content) for file, content in read if content is not None]
        for file in files:
            path = self._merge.on_disk(file.path)
            if not file.blob and not leads_out(path, self.remote.git.top):
                with suppress(Unreadable):
                    contents.append((file, read_bytes(path)[0]))
        return contents
