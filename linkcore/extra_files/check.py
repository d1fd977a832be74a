"""Sorts the links of files outside the site by what can judge them."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from linkcore import log, urls
from linkcore.extra_files.relative import FileLinkCode, RepositoryJudge, RepositoryLink, missing_file
from linkcore.extra_files.sites import GeneratedSources, Sites, is_read_on_the_host
from linkcore.extra_files.tree import Tree
from linkcore.files import relative
from linkcore.generators.base import Project
from linkcore.generators.registry import placeholder_of
from linkcore.links import Links
from linkcore.locate.typed import is_absolute, split_link
from linkcore.model import Use, Verdict
from linkcore.site.map import SiteMap
from linkcore.site.sources import ProjectSources
from linkcore.source import format_of, is_document, is_prose
from linkcore.source.files import SourceFile
from linkcore.source.occurrences import UNUSED

NEEDS_A_BUILD = "internal, which needs a build"
_TEMPLATE = re.compile(r"[{}<>]|\$[A-Za-z_(]|%[sd](?![0-9A-Fa-f])|%\(|@[A-Z_]+@")
# The text of these is shown in an issue or a pull request, and its links start there.
_FORM = re.compile(r"(?i)(?:^|/)(?:issue|pull_request|merge_request|discussion)_templates?\b")
# In a file with front matter, these are URLs on the site of a generator that is not known here.
_SITE_PATH = re.compile(r"/.*|(?:.*/)?[^./]*|.*\.html")


def typed_links(source: SourceFile) -> list[str]:
    """Returns the links that a reader of the file can follow, each once."""
    links = [o.link for o in source.scan.occurrences if not o.is_setting and o.used_at != UNUSED]
    return list(dict.fromkeys(links))


def extra_files(site: SiteMap, notes: list[str]) -> list[str]:
    """Returns the files that `extra_files` names, but for the site's own sources and pages."""
    project, settings = site.project, site.settings
    paths: dict[str, None] = {}
    for glob in settings.extra_files:
        matches = site.sources.matching(glob)
        if not matches:
            notes.append(f"`extra_files`: no file matches {glob}")
        paths |= dict.fromkeys(map(os.path.normpath, matches))
    sites = Sites(site)
    outside = []
    for path in paths:
        if project.is_built_file(path) or settings.ignores_page(relative(path, project.root)):
            continue
        if not (is_document(path) and sites.owner_of(path) is project):
            outside.append(path)
    return outside


def targets_in(path: str, files: ProjectSources, site_url: str) -> Iterator[tuple[str, Use]]:
    """Yields where each link of a file leads, judged or not."""
    source = files.get_outside(path)
    if source is None:
        return
    for link in typed_links(source):
        use = Use(relative(path, files.project.root), link, outside=True)
        if not is_absolute(link):
            yield RepositoryLink(use, _from_the_top(path, files)).target, use
        elif target := urls.resolve(link, site_url):
            yield target, use


def _from_the_top(path: str | Path, files: ProjectSources) -> str:
    return relative(os.path.realpath(path), os.path.realpath(files.readable_folder))


class FileCheck:
    def __init__(self, site: SiteMap, links: Links) -> None:
        self._site, self._links = site, links
        self._tree = Tree(site.sources.readable_folder)
        self._sites = Sites(site)
        self._on_the_host: list[RepositoryLink] = []
        self._between_sources: list[tuple[RepositoryLink, Project]] = []
        self._generated: dict[Path, GeneratedSources] = {}  # by the site's root
        self._unknown: dict[str, str] = {}  # target: why only a build can judge it
        self._working: set[str] = set()
        self._unread: list[str] = []

    def run(self, paths: Sequence[str]) -> int:
        """Adds the links of these files to the run's, and returns how many of the files could be read."""
        for path in paths:
            self._read(path)
        if self._unread:
            others = f" (and {len(self._unread) - 1:,} more)" if self._unread[1:] else ""
            self._links.notes.append(self._unread[0] + others)
        in_repository = [*self._on_the_host, *(link for link, _ in self._between_sources)]
        ignored = self._tree.ignored_by_git(link.path for link in in_repository)
        judge = RepositoryJudge(self._tree, self._site.sources, ignored)
        for link in self._on_the_host:
            self._conclude(link, judge.judge(link))
        for link, owner in self._between_sources:
            self._judge_between_sources(link, owner, ignored)
        self._links.unchecked += len(self._unknown)
        for why, number in Counter(self._unknown.values()).items():
            self._links.notes.append(
                f"links to pages that the sources lack are unchecked ({number:,}): {why}"
            )
        self._links.ok += len(self._working)
        return len(paths) - len(self._unread)

    def _read(self, path: str) -> None:
        """Reads one file, and queues or skips each link by who shows the file: a site or a code host."""
        files, name = self._site.sources, relative(path, self._site.project.root)
        owner = self._sites.owner_of(path)
        is_page = owner is not None and is_prose(path)
        source = files.get(path) if is_page else files.get_outside(path)
        if source is None:
            self._unread.append(f"{name} was not checked: {files.failures[path]}")
            return
        log.debug("reading %s as %s", name, "a site's source" if is_page else f"{source.form} on a code host")
        is_draft = owner is not None and owner.generator.is_draft(owner, path, source)
        is_shared = owner is not None and source.path in map(os.path.realpath, owner.shared_sources)
        has_front_matter = bool(source.metadata.fence)
        file = _from_the_top(path, files)
        for link in typed_links(source):
            use = Use(name, link, outside=True)
            if is_absolute(link):
                self._add_absolute(use, source)
            elif owner is None and has_front_matter and _is_site_path(link):
                self._links.skip(link, NEEDS_A_BUILD)
            elif owner is None:
                self._add_relative(RepositoryLink(use, file))
            elif is_shared:  # its links start at each page that shows it
                self._links.skip(link, NEEDS_A_BUILD)
            elif is_draft:
                self._links.skip(link, "in a draft")
            else:
                self._add_between_sources(RepositoryLink(use, file), owner)

    def _add_absolute(self, use: Use, source: SourceFile) -> None:
        target = urls.resolve(use.url)
        is_own = bool(target and urls.is_web(target) and self._links.site.path_of(target) is not None)
        if source.form == "text" and not is_own:
            return  # in code, most other addresses are namespaces, endpoints and examples
        if _TEMPLATE.search(use.url):
            self._links.skip(use.url, "a template")
        elif use.url.startswith("//"):
            self._links.skip(use.url, "no scheme")
        else:
            self._links.add_absolute([use])

    def _add_relative(self, link: RepositoryLink) -> None:
        if _TEMPLATE.search(link.use.url) or placeholder_of(link.use.url) or _FORM.search(link.file):
            self._links.skip(link.target, "a template")
        elif self._site.settings.ignores_link(link.use.url, link.target):
            self._links.skip(link.target, "ignore rules")
        elif link.path.partition("/")[0] == ".." or self._tree.is_in_a_submodule(link.path):
            self._links.skip(link.target, "beyond the repository's files")  # such as ../../issues
        elif link.fragment and self._tree.is_off_disk(link.path):
            self._links.skip(link.target, "an anchor in a file that is not checked out")
        else:
            self._on_the_host.append(link)

    def _add_between_sources(self, link: RepositoryLink, owner: Project) -> None:
        """Keeps a link in a site's source for judging, or skips it.

        Only a link that names a source file can be judged without a build.
        """
        if owner.content_dir is None or not _names_a_source(link, owner):
            self._links.skip(link.target, NEEDS_A_BUILD)
            return
        link = self._rooted(link, owner.content_dir)
        if self._site.settings.ignores_link(link.use.url, link.target):
            self._links.skip(link.target, "ignore rules")
        elif link.path.partition("/")[0] == "..":
            self._links.skip(link.target, NEEDS_A_BUILD)
        else:
            self._between_sources.append((link, owner))

    def _rooted(self, link: RepositoryLink, content_dir: Path) -> RepositoryLink:
        """Returns the link with the folder at which a leading slash starts.

        A generator's command line may name a folder of sources within the one that its config gives.
        """
        usual = link._replace(root=_from_the_top(content_dir, self._site.sources))
        others = [link._replace(root=str(folder)) for folder in PurePosixPath(link.file).parents[:-1]]
        for candidate in (usual, *others):
            if self._tree.has(candidate.path):
                return candidate
        return usual

    def _judge_between_sources(self, link: RepositoryLink, owner: Project, ignored_by_git: set[str]) -> None:
        """Judges a link from one of a site's sources to another, or leaves it to a build."""
        assert owner.content_dir
        name = posixpath.relpath(f"/{link.path}", f"/{_from_the_top(owner.content_dir, self._site.sources)}")
        leaves_site = name.startswith("../") and owner.generator.link_syntax.rewrites_plain_links
        exists = self._tree.has(link.path) and not leaves_site
        generated = self._generated_in(owner) if owner.source_makers and not exists else None
        if exists or (generated and generated.has(name)):
            if link.fragment:
                self._links.skip(link.target, NEEDS_A_BUILD)
            else:
                self._conclude(link, None)
        elif link.path in ignored_by_git:  # a script may make that one before the build
            self._links.skip(link.target, NEEDS_A_BUILD)
        elif generated and (why := generated.why_unknown(name)):
            self._unknown[link.target] = why
        elif self._tree.has(link.path):
            reason = f"{link.path} is outside the site's sources, so the site has no page for it"
            self._conclude(link, Verdict("suspect", reason, code=FileLinkCode.NOT_A_SOURCE))
        else:
            verdict = missing_file(link, self._tree)
            if generated:
                reason = (
                    f"{verdict.reason}, and the last build made no such page; if the next will, build first"
                )
                verdict = replace(verdict, reason=reason)
            self._conclude(link, verdict)

    def _generated_in(self, owner: Project) -> GeneratedSources:
        if owner.root not in self._generated:
            self._generated[owner.root] = GeneratedSources(owner, self._site.settings)
        return self._generated[owner.root]

    def _conclude(self, link: RepositoryLink, verdict: Verdict | None) -> None:
        log.debug("%s in %s leads to %s: %s", link.use.url, link.file, link.path, verdict or "it works")
        if verdict is None:
            self._working.add(link.target)
            return
        pages = self._sites.pages_showing(str(self._tree.top / link.file))
        if pages and not is_read_on_the_host(link.file):  # a snippet, whose links start at those pages
            self._links.skip(link.target, NEEDS_A_BUILD)
            return
        if any(self._suits(page, link, verdict) for page in pages) or self._suits_a_copy(link):
            reason = f"it is written for the site, and fails on the code host: {verdict.reason}"
            verdict = Verdict("suspect", reason, code=FileLinkCode.FOR_THE_SITE)
        self._links.add_problem(link.target, verdict, [link.use])

    def _suits(self, page: str, link: RepositoryLink, verdict: Verdict) -> bool:
        """Whether a link that fails on the code host may work in a page that shows its file."""
        if verdict.kind == "anchor":  # generators differ from GitHub in the hyphens of an id
            meant = verdict.fix.url if verdict.fix else ""
            return meant.replace("-", "") == link.use.url.replace("-", "")
        folder = _from_the_top(os.path.dirname(page), self._site.sources)
        return self._tree.has(link._replace(file=f"{folder}/").path)

    def _suits_a_copy(self, link: RepositoryLink) -> bool:
        """Whether it would work if a plugin added the file's folder to the site's sources."""
        project = self._site.project
        if not (project.source_makers and project.content_dir and "/" in link.file):
            return False
        content = _from_the_top(project.content_dir, self._site.sources)
        path = link._replace(file=f"{content}/{link.file}", root=content).path
        folder = posixpath.dirname(path)
        # The page itself may be generated, so one of the site's own sub-folders is evidence enough.
        return bool(link.parts.path) and self._tree.has(path if folder == content else folder)


def _is_site_path(link: str) -> bool:
    path = split_link(link).path
    return bool(path and _SITE_PATH.fullmatch(path))


def _names_a_source(link: RepositoryLink, owner: Project) -> bool:
    path = link.parts.path
    if not owner.content_dir or not owner.content_dir.is_dir() or _TEMPLATE.search(path):
        return False
    if placeholder := placeholder_of(link.use.url):
        return placeholder.names_a_file
    is_page = format_of(path) == "markdown" and not path.startswith("/")
    return is_page and owner.generator.link_syntax.rewrites_plain_links
