"""Judges relative links against the repository, as a code host follows them."""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from linkcore import urls
from linkcore.extra_files.tree import Tree
from linkcore.locate.typed import LinkParts, split_link
from linkcore.model import Code, Fix, Use, Verdict
from linkcore.site.sources import ProjectSources
from linkcore.source import is_prose
from linkcore.verdict.anchors import anchor_of, has_anchor, missing_anchor
from linkcore.verdict.nearest import Names
from linkcore.verdict.repository import judge_line, last_line_of
from linkcore.verdict.spelling import forgotten_scheme
lazy from linkcore.source.github import github_anchors

_TOP = "file:///"  # a target in the repository is a URL that starts here
_MADE_BY_THE_HOST = re.compile(r"readme|[\w.-]+-ov-file|fn(?:ref)?-.*")


class FileLinkCode(Code):
    NO_FILE = "not-in-repository"
    LETTER_CASE = "repository-letter-case"
    IGNORED_BY_GIT = "ignored-by-git"
    FOR_THE_SITE = "only-for-the-site"
    NOT_A_SOURCE = "outside-the-sources"
    NO_LINE = "no-such-line"


class RepositoryLink(NamedTuple):
    """A relative link in a file that a code host shows. Its paths start at the top of the repository."""

    use: Use
    file: str  # that has the link
    root: str = ""  # where a link with a leading slash starts

    @property
    def parts(self) -> LinkParts:
        return split_link(self.use.url)

    @property
    def path(self) -> str:
        """The path of the file that it names, which starts with `..` if that lies above the repository."""
        typed = urls.decode(self.parts.path)
        if not typed:
            return self.file
        path = posixpath.normpath(posixpath.join(self._start, typed.lstrip("/")))
        return "" if path == "." else path

    @property
    def fragment(self) -> str:
        return self.use.url.partition("#")[2]

    @property
    def target(self) -> str:
        url = _TOP + quote(self.path, errors="surrogateescape")
        return f"{url}#{self.fragment}" if self.fragment else url

    def respelt(self, path: str) -> str:
        """Returns the link as it would be typed to name another file."""
        prefix, typed, rest = self.parts
        way = quote(posixpath.relpath(f"/{path}", f"/{self._start}"), errors="surrogateescape")
        lead = re.match(r"/|\./|", typed)
        assert lead
        return prefix + lead[0] + way + ("/" if typed.endswith("/") else "") + rest

    @property
    def _start(self) -> str:
        return self.root if self.parts.path.startswith("/") else posixpath.dirname(self.file)


def path_of_target(url: str) -> str | None:
    """Returns the path in the repository that a target names, or None for any other URL."""
    return urls.decode(url.removeprefix(_TOP)) if url.startswith(_TOP) else None


def missing_file(link: RepositoryLink, tree: Tree) -> Verdict:
    if path := tree.in_other_case(link.path):
        reason = f"the letter case differs from {path}"
        return Verdict("missing", reason, Fix("case", link.respelt(path)), code=FileLinkCode.LETTER_CASE)
    fix = None
    if path := tree.nearest(link.path):
        fix = Fix("nearest", link.respelt(path), guess=True, doubt="only its name is alike")
    return Verdict("missing", f"the repository has no {link.path}", fix, code=FileLinkCode.NO_FILE)


class RepositoryJudge:
    def __init__(self, tree: Tree, files: ProjectSources, ignored_by_git: set[str]) -> None:
        self._tree, self._files, self._ignored_by_git = tree, files, ignored_by_git
        self._anchors: dict[str, set[str] | None] = {}

    def judge(self, link: RepositoryLink) -> Verdict | None:
        if not self._tree.has(link.path):
            return self._judge_absent(link)
        if link.path in self._ignored_by_git and link.path != link.file:
            reason = f"git ignores {link.path}, so the code host does not have it"
            return Verdict("missing", reason, code=FileLinkCode.IGNORED_BY_GIT)
        if last_line_of(link.fragment):
            return self._judge_line(link)
        return self._judge_anchor(link)

    def _judge_absent(self, link: RepositoryLink) -> Verdict:
        verdict = missing_file(link, self._tree)
        if verdict.fix:
            return verdict
        return forgotten_scheme(link.use.url) or verdict

    def _judge_line(self, link: RepositoryLink) -> Verdict | None:
        source = self._files.get_outside(str(self._tree.top / link.path))
        verdict = judge_line(link.fragment, source.text.encode(errors="surrogateescape")) if source else None
        return verdict and replace(verdict, kind="suspect", code=FileLinkCode.NO_LINE)

    def _judge_anchor(self, link: RepositoryLink) -> Verdict | None:
        anchor = anchor_of(link.fragment).removeprefix("user-content-")
        if not anchor or _MADE_BY_THE_HOST.fullmatch(anchor):
            return None
        document = self._shown_at(link.path)
        anchors = self._anchors_of(document)
        # GitHub's script also tries the fragment in lower case.
        if anchors is None or has_anchor(anchors, anchor) or urls.decode(anchor).lower() in anchors:
            return None
        verdict = missing_anchor(f"#{anchor}", document, Names(anchors))
        if verdict.fix is None:
            return verdict
        mended = urls.without_fragment(link.use.url) + verdict.fix.url
        return replace(verdict, fix=replace(verdict.fix, url=mended))

    def _shown_at(self, path: str) -> str:
        """Returns the file that the host shows at a path, which for a folder is its README."""
        for name in sorted(self._tree.entries(path)):
            if name.lower() in ("readme.md", "readme.rst"):
                return posixpath.join(path, name)
        return path

    def _anchors_of(self, path: str) -> set[str] | None:
        """Returns a file's anchors, or None if they cannot be known."""
        if path not in self._anchors:
            self._anchors[path] = None
            if is_prose(path):
                self._read_anchors(path)
        return self._anchors[path]

    def _read_anchors(self, path: str) -> None:
        if source := self._files.get_outside(str(self._tree.top / path)):
            self._anchors[path] = github_anchors(source)
