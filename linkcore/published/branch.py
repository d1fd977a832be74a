"""Whether this branch ever had what the live site has. One that is merely behind has removed nothing.

The inventory names no source and no commit, so the evidence is files' names and headings' text.
"""

import os
import posixpath
import re

from linkcore import log
from linkcore.generators.base import Project
from linkcore.git.repository import Git, GitError
from linkcore.locate.routes import route, slug
from linkcore.published.commits import DOCUMENT_ENDINGS, Commits, Traces, name_of
from linkcore.published.compare import Loss, Removal
from linkcore.published.inventory import Inventory

_MAX_SEARCHES = 100
_MORE_THAN_PROSE = re.compile(r"[{<«$@]|::")  # a line that may include or generate headings
_DATE_OR_LANGUAGE = re.compile(r"^[\d_-]+(?=\D)|[.-][a-z]{2}(?:[_-][a-z]{2})?$")


class Branch:
    def __init__(self, git: Git, project: Project, published: Inventory) -> None:
        self._git = git
        self._published = published
        self._by_slug = project.generator.names_pages_by_slug
        self._config = project.config_file and os.path.realpath(project.config_file)
        self._content_dir = os.path.realpath(project.content_dir or project.root)
        self._commits = Commits(git, self._content_dir)
        self._is_readable = True
        self._new_objects: dict[str, bool] = {}

    def never_had(self, loss: Loss, source: str | None) -> bool:
        """`source` is that of the page that lacks an anchor. In doubt, the branch is to blame."""
        if not self._is_readable:
            return False
        try:
            if loss.code is Removal.ANCHOR:
                never = self._never_had_anchor(loss, source and os.path.realpath(source))
            else:
                never = self._never_had_file(loss)
        except GitError as error:
            log.debug("git cannot tell whether this branch is behind the published site: %s", error)
            self._is_readable = self._git.is_partial  # which may have what another loss needs
            return False
        log.debug("this branch %s %s", "never had" if never else "had, or may have had,", loss.address)
        return never

    def former_source(self, file: str) -> str | None:
        """The deleted source of a published file, if the latest commits show it."""
        try:
            paths = self._sources_in(self._commits.recent, file) if self._is_readable else set()
        except GitError:
            return None
        in_content = [path for path in sorted(paths) if path.startswith(self._content_dir + os.sep)]
        return min((path for path in in_content if not os.path.exists(path)), key=len, default=None)

    def _sources_in(self, traces: Traces, file: str) -> set[str]:
        sources = set(traces.sources_of(file))
        if self._by_slug:
            sources.update(traces.anchors.get(name_of(file), ()))
        return sources

    def _never_had_file(self, loss: Loss) -> bool:
        commits, file = self._commits, loss.file
        if self._was_published_on_main(file):
            return True
        if self._sources_in(commits.recent, file) or not commits.are_whole:
            return False
        if self._sources_in(commits.own, file):
            return False
        if loss.code is Removal.REDIRECT_PAGE:
            return not commits.own_mention(route(file))
        if self._sources_in(commits.others, file):
            return True
        if loss.code is Removal.DOWNLOAD:  # the build may make it, but some page or template names it
            return not commits.own_mention(posixpath.basename(file))
        return not self._may_have_had_page(file)

    def _was_published_on_main(self, file: str) -> bool:
        """Since this branch left it. Here the page may be a draft, or have been deleted long before."""
        commits = self._commits
        if not commits.on_main.paths or self._sources_in(commits.here, file):
            return False
        sources = self._sources_in(commits.on_main, file)
        sources = sources or commits.on_main.paths & self._sources_in(commits.own, file)
        if not sources or sources & commits.here.paths:
            return False
        # An edit there does not excuse a page that this branch's config leaves out.
        return self._config not in commits.here.paths or not any(map(os.path.exists, sources))

    def _may_have_had_page(self, page: str) -> bool:
        """By weaker signs than a source with its path."""
        commits = self._commits
        last = route(page).rpartition("/")[2]
        for name in (slug(last), slug(_DATE_OR_LANGUAGE.sub("", last))):
            if not name or name in commits.own.by_name or name in commits.own.anchors:
                return True
        if self._by_slug and not all(map(str.isascii, commits.recent.anchors)):
            return True  # a generator spells other scripts in Latin letters, in ways that we do not repeat
        return self._may_have_generated(route(page))

    def _may_have_generated(self, name: str) -> bool:
        """What a hook, template or plugin made has no source, and goes when some other file changes."""
        for path in self._commits.lately_cut:
            is_config = path == self._config or os.path.basename(path) == "linkguard.toml"
            if not is_config and not path.endswith(DOCUMENT_ENDINGS):
                return True
        if not self._config:
            return False
        removed = slug(self._commits.lately_removed_from(self._config))
        return any(slug(word) in removed for word in re.findall(r"[^\W_]{4,}", name))

    def _never_had_anchor(self, loss: Loss, source: str | None) -> bool:
        commits, anchor = self._commits, loss.anchor
        if commits.on_main.has_heading(anchor, source):
            return not commits.here.has_heading(anchor, source)
        if commits.recent.has_heading(anchor, source) or not commits.are_whole:
            return False
        if commits.own.has_heading(anchor, source):
            return False
        if commits.others.has_heading(anchor, source):
            return True
        if "." in anchor:
            return self._never_had_object(anchor.rpartition(".")[2])
        if slug(anchor) in commits.own.anchors:
            return False
        if slug(anchor) in commits.others.anchors:  # in a file that the page includes
            return True
        if not source or self._may_have_generated(anchor):
            return False
        if source in commits.lately_cut and _MORE_THAN_PROSE.search(commits.lately_removed_from(source)):
            return False
        # Absence from the history proves nothing of a page whose headings come from elsewhere.
        siblings = [other for other in self._published.pages[loss.file] if other != anchor]
        explained = sum(commits.own.has_heading(other, source) for other in siblings)
        return explained > 0 and 2 * explained >= len(siblings)

    def _never_had_object(self, name: str) -> bool:
        """An API object goes by its last name in the code. Each search takes a process or two."""
        if not self._commits.has_other_commits:
            return False
        if name not in self._new_objects and len(self._new_objects) < _MAX_SEARCHES:
            self._new_objects[name] = not self._commits.own_mention(name) and self._commits.others_mention(
                name
            )
        return self._new_objects.get(name, False)
