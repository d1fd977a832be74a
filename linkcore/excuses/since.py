"""Tells the outbound links that a change added from those that the site had before it."""

import os
import re
from collections import Counter
from contextlib import suppress
from functools import cache, cached_property

from linkcore import urls
from linkcore.files import is_under, relative
from linkcore.generators.base import Project
from linkcore.git.history import FileChange, Repository
from linkcore.git.objects import GitError
from linkcore.locate.locator import Locator
from linkcore.locate.typed import SourceLink
from linkcore.model import Finding
from linkcore.moves.renames import is_text
from linkcore.source import format_of, is_prose
from linkcore.source.files import SourceFile, Unreadable, read_bytes
from linkcore.source.folders import is_installed
from linkcore.source.occurrences import BARE_URL, UNUSED, trim_bare, unescape_entities

_WORD = re.compile(r"\w+(?:[.+-]\w+)*")


class Version:
    def __init__(self, source: SourceFile | None) -> None:
        """Counts the links of a source, which is None for a file that is not there or not published."""
        self.source = source
        self.counts: Counter[str] = Counter()
        self.lines: Counter[tuple[str, int]] = Counter()  # by link and the text of its line
        self.includes: Counter[str] = Counter()  # by file name
        if source is None:
            return
        self._line_hashes = [hash(line.strip()) for line in source.text.split("\n")]
        occurrences = source.scan.occurrences
        # A file that uses none of its definitions holds them for others.
        has_prose = any(occurrence.used_at != UNUSED for occurrence in occurrences)
        for occurrence in occurrences:
            if occurrence.used_at != UNUSED or not has_prose:
                self.counts[occurrence.link] += 1
                self.lines[occurrence.link, self.line_at(occurrence.start)] += 1
        self.includes.update(os.path.basename(include.path) for include in source.includes)

    def line_at(self, offset: int) -> int:
        return self._line_hashes[self.source.line(offset) - 1] if self.source else 0


class Additions:
    """The links that the work since a commit has added. Its methods raise GitError."""

    def __init__(self, base: str, git: Repository, locator: Locator) -> None:
        self._base, self._git, self._locator = base, git, locator
        self._site = locator.site
        self._tracked = set(git.files("--cached", "--recurse-submodules"))
        listed = self._listed_changes()
        self.changes = {c.new: c for c in listed or () if self._is_input(c.new) and not c.is_submodule}
        existed = [change for change in self.changes.values() if change.status != "A"]
        blobs = zip(existed, git.blobs([change.old_blob for change in existed]), strict=True)
        self._old_data = {change: data for change, data in blobs if data is not None}
        unread = {change.new for change in existed if is_text(change.old) and change not in self._old_data}
        # A link that seems new may have stood in any text that git cannot read, and one that seems old may
        # be on a page that the old config left out.
        self.is_certain = listed is not None and not unread
        config = os.path.realpath(self._site.project.config_file or "")
        self._knows_old_links = listed is not None and config not in unread
        self.versions: dict[str, tuple[Version, Version]] = {}  # before and after, by today's path
        self._growth: Counter[str] = Counter()  # over all files, so that a move adds nothing
        self._vacated: Counter[tuple[str, int]] = Counter()  # links, each with the text of its line
        self._new_includes: Counter[str] = Counter()  # by file name
        self._was_typed = cache(lambda text: git.has_text(text, base))
        # A file without a scanner of its own is a source only if a page includes it.
        forms = {m.source.path: m.source.form for place in locator.places.values() for m in place.values()}
        for change in self.changes.values():
            is_source = change.new in forms or self._is_in_the_site(change.new)
            form = forms.get(change.new) or format_of(change.new)
            if form and (is_source or self._is_in_the_site(change.old)):
                self._compare(change, form)

    def has(self, finding: Finding) -> bool | None:
        """Whether the change added the finding's link. None if git cannot read enough to tell."""
        try:
            seems_added = self._seems_added(finding)
        except GitError:
            return None
        is_known = self.is_certain if seems_added else self._knows_old_links
        return seems_added if is_known else None

    def _listed_changes(self) -> list[FileChange] | None:
        """Returns None where a partial clone lacks even the base's folders."""
        try:
            return self._git.changes_since(self._base)
        except GitError:
            if self._git.is_partial:
                return None
            raise

    def _seems_added(self, finding: Finding) -> bool:
        matches = [m for m in self._locator.matches(finding) if self._is_in_repository(m.source.path)]
        if any(map(self._is_added, matches)):
            return True
        if any(urls.is_web(match.occurrence.link) and "{" not in match.occurrence.link for match in matches):
            return False
        return self._is_newly_made(finding)

    def _compare(self, change: FileChange, form: str) -> None:
        files = self._site.sources
        before = files.earlier_version(change.old, self._old_data.get(change, b""), form)
        after = None if change.status == "D" else files.get(change.new, form)
        old = Version(before if self._was_published(change, before) else None)
        new = Version(after if after and not _is_draft(self._site.project, change.new, after) else None)
        self.versions[change.new] = old, new
        self._growth.update(new.counts)
        self._growth.subtract(old.counts)
        self._vacated.update(old.lines - new.lines)
        self._new_includes.update(new.includes)
        self._new_includes.subtract(old.includes)

    def _was_published(self, change: FileChange, before: SourceFile) -> bool:
        if _is_draft(self.old_project, change.old, before):
            return False
        came_from_outside = self._is_in_the_site(change.new) and not self._is_in_the_site(change.old)
        return not came_from_outside or self._content_was_elsewhere

    @cached_property
    def _content_was_elsewhere(self) -> bool:
        """Whether the whole folder of sources has been renamed."""
        return not self._git.answer(
            "ls-tree", self._base, "--", os.path.realpath(self._site.sources.content_dir)
        )

    @cached_property
    def old_project(self) -> Project:
        project = self._site.project
        change = self.changes.get(os.path.realpath(project.config_file)) if project.config_file else None
        if change not in self._old_data:
            return project
        return project.generator.as_once_configured(project, self._old_data[change])

    def _is_in_the_site(self, path: str) -> bool:
        """Whether a file at that path would be a source, though there may be none there now."""
        if self._site.sources.is_content(path) or self._is_shared(path):
            return True
        return is_under(path, os.path.realpath(self._site.sources.content_dir))

    def _is_shared(self, path: str) -> bool:
        return any(is_under(path, os.path.realpath(shared)) for shared in self._site.project.shared_sources)

    def _is_input(self, path: str) -> bool:
        """Whether a change to this file can add a link.

        The built site and linkguard's own files repeat every link.
        """
        project, settings = self._site.project, self._site.settings
        own = (os.path.realpath(project.root / name) for name in (settings.baseline, *settings.reports))
        if project.is_built_file(path) and not self._site.sources.is_content(path):
            return False
        return not os.path.islink(path) and path not in own and self._is_in_repository(path)

    def _is_in_repository(self, path: str) -> bool:
        return is_under(path, self._git.top) and not is_installed(relative(path, self._git.top))

    def _is_added(self, match: SourceLink) -> bool:
        path, link = match.source.path, match.occurrence.link
        if self._is_newly_shown(match.source):
            return True
        if path not in self.versions:
            return path not in self._tracked
        old, new = self.versions[path]
        if self._growth[link] <= 0 or new.counts[link] <= old.counts[link]:
            return False
        line = link, new.line_at(match.occurrence.start)
        return new.lines[line] > old.lines[line] + self._vacated[line]

    def _is_newly_shown(self, source: SourceFile) -> bool:
        """Whether the site now uses a file, changed or not, that it did not use before."""
        path, name = source.path, os.path.basename(source.path)
        if self._is_shared(path):  # a template, which another one may now include
            return name in self._new_words_for_all_pages and not self._was_typed(name)
        if not self._is_in_the_site(path):
            return self._new_includes[name] > 0
        if path in self.changes:
            return False
        return _is_draft(self.old_project, path, source) and not _is_draft(self._site.project, path, source)

    def _is_newly_made(self, finding: Finding) -> bool:
        """Whether a link that a template, a macro or code puts together is made of something new."""
        url = finding.url.strip()
        if self._url_growth[url] > 0:
            return True
        sources = [self._site.source_of(page) for page in finding.pages]
        own = [os.path.realpath(source) for source in sources if source]
        words = set(self._new_words_for_all_pages)
        # A theme's link is on new pages too. Only one that no older page has can come from their text.
        if len(own) == len(sources) and all(path in self.changes for path in own):
            for path in own:
                words |= self._new_words(self.changes[path])
        return any(_holds_word(url, word) for word in words if word in url) and not self._was_typed(url)

    @cached_property
    def _new_words_for_all_pages(self) -> set[str]:
        """The words that settings, templates or data gained, and the versions that other code did."""
        words = set()
        for path, change in self.changes.items():
            if is_prose(path):
                continue
            gained = self._new_words(change)
            if self._is_shared(path) or self._is_in_the_site(path):
                words |= gained
            else:
                words |= {word for word in gained if re.search(r"\d\.\d", word)}
        return words

    def _new_words(self, change: FileChange) -> set[str]:
        """Returns the words that a file gained.

        A whole URL counts as one word, since links may be built on it.
        """
        texts = self._texts(change)
        old, new = (Counter(_WORD.findall(re.sub(r"https?://[^\s{]*(?!\S*\{)", " ", text))) for text in texts)
        return set(new - old) | {url for url in _urls_in(texts[1]) if self._url_growth[url] > 0}

    @cached_property
    def _url_growth(self) -> Counter[str]:
        growth: Counter[str] = Counter()
        for change in self.changes.values():
            old, new = self._texts(change)
            growth.update(_urls_in(new))
            growth.subtract(_urls_in(old))
        return growth

    def _texts(self, change: FileChange) -> tuple[str, str]:
        """Returns a changed file's text before and after."""
        new = b""
        with suppress(Unreadable):
            new = read_bytes(change.new)[0]
        old = self._old_data.get(change, b"")
        if b"\0" in new[:1000] + old[:1000]:
            return "", ""
        return old.decode(errors="replace"), new.decode(errors="replace")

    def before_and_after(self, path: str) -> tuple[SourceFile | None, SourceFile | None]:
        """Returns a changed file as it was and as it is. A version that is not published is None."""
        if path in self.versions:
            return self.versions[path][0].source, self.versions[path][1].source
        change, sources = self.changes[path], self._site.sources
        return sources.earlier_version(change.old, self._old_data.get(change, b"")), sources.get(path)


def _is_draft(project: Project, path: str, source: SourceFile) -> bool:
    return project.generator.is_draft(project, path, source)


def _urls_in(text: str) -> list[str]:
    """Returns the web addresses in prose, or in the strings of code or data."""
    return [unescape_entities(trim_bare(url.rstrip("'},"))) for url in re.findall(BARE_URL, text)]


def _holds_word(url: str, word: str) -> bool:
    """Whether a URL has the word as a whole.

    `1.4` is in `/v1.4/` and in `widget-1.4.zip`, but not in `/1.41/`. `docs` is not in `docs.a.org`.
    """
    if urls.is_web(word):
        return bool(re.match(rf"{re.escape(word.rstrip('/'))}(?![\w.-])", url))
    host, _, rest = url.partition("//")[2].partition("/")
    if word == host:
        return True
    return bool(re.search(rf"(?<![^\W_v]){re.escape(word)}(?![^\W_]|\.\d)", rest))
