"""What the commits of this branch, and of the others, show of files and headings. Git's errors pass."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from functools import cached_property

from linkcore.git.repository import Git, GitError
from linkcore.locate.routes import route, slug
from linkcore.published.headings import anchors_in

DOCUMENT_ENDINGS = (".md", ".markdown", ".mkd", ".mdown", ".rst", ".ipynb", ".adoc")
_DOCUMENTS = [f":/*{ending}" for ending in DOCUMENT_ENDINGS]
_PATCH = ("-p", "-U1", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--no-prefix")
_NAMES = ("--name-only", "--no-renames", "-z")
_RECENT = ("--max-count=30", "HEAD")
_OTHER_BRANCHES = ("--max-count=2000", "--branches", "--remotes", "--tags", "--not", "HEAD")
_MAIN_BRANCHES = ("refs/heads/main", "refs/heads/master", "refs/remotes/*/main", "refs/remotes/*/master")
_FILE_HEADER = re.compile(r"(?m)^diff --git (.+) \1$")


def name_of(path: str) -> str:
    """What a page has in common with its source, whether that is a document or a module."""
    last = route(path.replace(os.sep, "/")).removesuffix("/__init__.py").rpartition("/")[2]
    return slug(os.path.splitext(last)[0] if last.endswith((".py", ".ipynb")) else last)


class Traces:
    """The files that some commits touch, and the headings and titles that they show. Paths are real."""

    def __init__(self, top: str, names: str = "", patch: str = "", *, only_new: bool = False) -> None:
        self.paths = {os.path.normpath(os.path.join(top, name)) for name in names.split("\0") if name}
        self.by_name: defaultdict[str, list[str]] = defaultdict(list)
        for path in sorted(self.paths):
            self.by_name[name_of(path)].append(path)
        self.anchors: defaultdict[str, set[str]] = defaultdict(set)  # slug: the files that have it
        _, *parts = _FILE_HEADER.split(patch)
        for name, hunks in zip(parts[::2], parts[1::2], strict=True):
            path = os.path.normpath(os.path.join(top, name))
            lines = hunks.partition("\n@@")[2].replace("\ufeff", "")
            text = _new_lines(lines) if only_new else re.sub(r"(?m)^[-+ ]", "", lines)
            for anchor in anchors_in(text):
                self.anchors[anchor].add(path)

    def sources_of(self, file: str) -> list[str]:
        """Those whose path ends as the built file's does."""
        namesakes = self.by_name.get(name_of(file), [])
        return [path for path in namesakes if route(path.replace(os.sep, "/")).endswith("/" + route(file))]

    def has_heading(self, anchor: str, source: str | None) -> bool:
        return source in self.anchors.get(slug(anchor), ())


def _new_lines(hunks: str) -> str:
    """Without those that only moved."""
    removed = set(re.findall(r"(?m)^-(.*)", hunks))
    return "\n".join(line for line in re.findall(r"(?m)^\+(.*)", hunks) if line not in removed)


class Commits:
    """Each part is read when first needed."""

    def __init__(self, git: Git, content_dir: str) -> None:
        self._git = git
        self._content_dir = content_dir

    @cached_property
    def recent(self) -> Traces:
        """With what is not committed. Most removals are here, which saves reading the whole history."""
        names = self._text("diff", *_NAMES, "HEAD", "--") + self._names(*_RECENT)
        patch = self._text("diff", *_PATCH, "HEAD", "--", *_DOCUMENTS) + self._patch(*_RECENT)
        return Traces(self._git.top, names, patch)

    @cached_property
    def own(self) -> Traces:
        return Traces(self._git.top, self._names("HEAD"), self._patch("HEAD"))

    @cached_property
    def others(self) -> Traces:
        names = self._text("log", "--format=", *_NAMES, *_OTHER_BRANCHES, "--", self._content_dir)
        # A branch that holds the built site has every published page, and proves nothing.
        sources = [name for name in names.split("\0") if not name.endswith(".html")]
        return Traces(self._git.top, "\0".join(sources), self._patch(*_OTHER_BRANCHES))

    @cached_property
    def on_main(self) -> Traces:
        """What the main branch has gained since this one left it."""
        names = patch = ""
        for commit in self._main_branches:
            self._git.download_changes(f"HEAD...{commit}")
            names += self._text("diff", *_NAMES, "--diff-filter=AM", f"HEAD...{commit}", "--", *_DOCUMENTS)
            patch += self._text("diff", *_PATCH, f"HEAD...{commit}", "--", *_DOCUMENTS)
        return Traces(self._git.top, names, patch, only_new=True)

    @cached_property
    def here(self) -> Traces:
        """What this branch has changed since it left the main one, committed or not."""
        names = patch = ""
        for start in ("HEAD", *(f"{commit}...HEAD" for commit in self._main_branches)):
            self._git.download_changes(start)
            names += self._text("diff", *_NAMES, start, "--")
            patch += self._text("diff", *_PATCH, start, "--", *_DOCUMENTS)
        return Traces(self._git.top, names, patch)

    @cached_property
    def lately_cut(self) -> set[str]:
        """The files that have lost a line in the recent commits, or since."""
        counts = ("--numstat", "--no-renames", "-z")
        entries = self._text("diff", *counts, "HEAD", "--") + self._text(
            "log", "--format=", *counts, *_RECENT
        )
        names = re.findall(r"\t[1-9]\d*\t([^\0]+)", entries)
        return Traces(self._git.top, "\0".join(names)).paths

    @cached_property
    def are_whole(self) -> bool:
        """Whether they show all that this branch has ever built the site from."""
        if self._git.is_shallow:
            return False
        return any(path.startswith(self._content_dir + os.sep) for path in self.own.paths)

    @cached_property
    def has_other_commits(self) -> bool:
        return bool(self._text("rev-list", *_OTHER_BRANCHES, "-1", "--"))

    def own_mention(self, text: str) -> bool:
        """The last commit's files are asked first, since searching the history is slow."""
        return self._git.has_text(text, "HEAD") or self._mention(text, "HEAD")

    def others_mention(self, text: str) -> bool:
        return self._mention(text, *_OTHER_BRANCHES)

    def lately_removed_from(self, path: str) -> str:
        changes = self._text("diff", *_PATCH, "HEAD", "--", path)
        changes += self._text("log", "--format=", *_PATCH, *_RECENT, "--", path)
        return "\n".join(re.findall(r"(?m)^-(?!--)(.*)", changes))

    def _mention(self, text: str, *commits: str) -> bool:
        return bool(self._text("log", "--format=%h", "--no-textconv", f"-S{text}", *commits, "-1", "--"))

    @cached_property
    def _main_branches(self) -> list[str]:
        """Those that have commits which this branch lacks, and a history in common with it."""
        refs = self._text("for-each-ref", "--no-merged=HEAD", "--format=%(objectname)", *_MAIN_BRANCHES)
        branches = []
        for commit in dict.fromkeys(refs.split()):
            with suppress(GitError):
                self._git.run("merge-base", "HEAD", commit)
                branches.append(commit)
        return branches

    def _names(self, *commits: str) -> str:
        return self._text("log", "--root", "--format=", *_NAMES, *commits, "--")

    def _patch(self, *commits: str) -> str:
        return self._text("log", "--root", "--format=", *_PATCH, *commits, "--", *_DOCUMENTS)

    def _text(self, *arguments: str) -> str:
        output = self._git.run("--no-literal-pathspecs", "-c", "core.quotePath=false", *arguments)
        return output.decode(errors="replace")
