"""The project's own repositories: the one that its config names, and those that it is cloned from."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cached_property

from msgspec.structs import replace

from linkcore import log, urls
from linkcore.context import Run
from linkcore.files import readable_folder
from linkcore.forges import link_forms
from linkcore.forges.checkout import Checkout, LinkedFile
from linkcore.forges.graphql import github_server
from linkcore.forges.link_forms import ForgeLink, PageKind
from linkcore.forges.merge import Remote
from linkcore.forges.repositories import Repositories
from linkcore.git.history import USUAL_MAIN_BRANCHES, Repository
from linkcore.git.objects import GitError
from linkcore.model import Verdict
from linkcore.net.network import Network
from linkcore.verdict import repository as rules
from linkcore.verdict.evidence import Question
from linkcore.verdict.hosts import PUBLIC_FORGES
from linkcore.verdict.repository import MergeEffect

_OWN_REMOTES = ("upstream", "origin")

_SCP_STYLE = re.compile(r"(?:[^@/]+@)?(?P<host>[^:/\\]{2,}):(?!//)/?(?P<path>.+)")
_URL_STYLE = re.compile(
    r"(?P<scheme>https?|ssh|git)://(?:[^/]*@)?(?P<host>[^:/]+)(?P<port>:\d+)?/(?P<path>.+)"
)


class OwnRepositories:
    def __init__(self, network: Network, repo_url: str, git: Callable[[], Repository] | None) -> None:
        """`git` is None where the project is in no clone."""
        self.repositories = Repositories(network)
        self.forges = {*PUBLIC_FORGES, github_server(os.environ)}  # the origins of known code hosts
        self._network, self._git = network, git
        self._configured = _home_page(repo_url)
        self._checkouts: dict[str, Checkout | None] = {}

    def repository_of(self, url: str) -> str | None:
        return next((repository for repository in self._all if link_forms.is_in(url, repository)), None)

    def is_on_a_forge(self, url: str) -> bool:
        """Whether a URL is on a known code host, or in one of the project's own repositories."""
        return urls.origin(url) in self.forges or self.repository_of(url) is not None

    def is_private(self, url: str) -> bool:
        """Whether it is in an own repository that is already known to hide from strangers."""
        repository = self.repository_of(url)
        return repository is not None and self.repositories.known_public(repository) is False

    def settle(self, questions: list[Question]) -> dict[str, Verdict | None]:
        """Returns the verdicts that the clone can give, by target."""
        if self._git is None:
            return {}
        by_repository: defaultdict[str, dict[ForgeLink, Question]] = defaultdict(dict)
        for question in questions:
            repository = link_forms.may_name_a_revision(question.url) and self.repository_of(question.url)
            if repository and (link := link_forms.read(question.url, repository)):
                by_repository[repository][link] = question
        verdicts: dict[str, Verdict | None] = {}
        for repository, its_questions in by_repository.items():
            verdicts |= self._settle_in(repository, its_questions)
        return verdicts

    def commits_behind(self, tips: Collection[str], wanted: list[ForgeLink]) -> list[ForgeLink]:
        """Returns the links to commits that the clone finds in the history of tips that the host has listed.

        This serves a fork, and commits that only a tag leads to.
        """
        commits = [link for link in wanted if link.kind is PageKind.COMMIT]
        repository = self.repository_of(commits[0].url) if commits else None
        checkout = self._checkout(repository) if repository else None
        if checkout is None:
            return []
        try:
            reached = checkout.remote.git.reached({link.names[0] for link in commits}, tips)
        except GitError:
            return []
        return [link for link in commits if link.names[0] in reached]

    def amend(self, target: str, verdict: Verdict | None) -> Verdict | None:
        """Returns the host's verdict, in the light of what is not yet pushed or merged.

        This may ask the host.
        """
        is_404 = bool(
            verdict and verdict.kind == "dead" and verdict.chain and verdict.chain[-1].status == 404
        )
        if not (is_404 or self._checkouts) or not (repository := self.repository_of(target)):
            return verdict
        if verdict and is_404:
            return self._amend_404(target, verdict, repository)
        checkout = self._checkouts.get(repository)
        file = checkout.files.get(urls.without_fragment(target)) if checkout else None
        if checkout and file and file.facts.may_go and (not verdict or verdict.kind == "remote-anchor"):
            return checkout.removal(file, target)
        if file and file.facts.effect is MergeEffect.CHANGES and verdict and verdict.kind == "remote-anchor":
            return rules.ANCHOR_MAY_BE_NEW
        return verdict

    def private_verdict(self, target: str) -> Verdict:
        """Returns the verdict on a link into an own repository that strangers cannot see.

        A `repo_url` that no remote bears out may well be mistyped, which is said once.
        """
        is_home = urls.without_fragment(target).rstrip("/").lower() == self._configured.lower()
        if is_home and self._remotes and not self._remote_for(self._configured):
            return replace(rules.PRIVATE, severity="warning")
        return rules.PRIVATE

    @cached_property
    def _remotes(self) -> dict[str, str]:
        if self._git is None:
            return {}
        return {name: page for name, url in self._git().remotes.items() if (page := web_url(url))}

    @cached_property
    def _all(self) -> list[str]:
        cloned = [self._remotes[name] for name in _OWN_REMOTES if name in self._remotes]
        return list(filter(None, [self._configured, *map(_home_page, cloned)]))

    def _remote_for(self, repository: str) -> str | None:
        """Returns the remote that is this repository, or else one of the same name, such as a fork."""
        for is_match in (_is_same, _has_same_name):
            for name, url in self._remotes.items():
                if is_match(url, repository):
                    return name
        return None

    def _checkout(self, repository: str) -> Checkout | None:
        if repository not in self._checkouts:
            self._checkouts[repository] = None
            if self._git and (remote := self._remote_for(repository)):
                is_fork = not _is_same(self._remotes[remote], repository)
                self._checkouts[repository] = Checkout(
                    Remote(self._git(), remote), self._network.cache, is_fork=is_fork
                )
        return self._checkouts[repository]

    def _settle_in(self, repository: str, questions: dict[ForgeLink, Question]) -> dict[str, Verdict | None]:
        checkout = self._checkout(repository)
        try:
            return checkout.settle(questions) if checkout else {}
        except GitError as error:
            log.debug("the clone clears no link to %s: %s", repository, error)
            self._checkouts[repository] = None
            return {}

    def _amend_404(self, target: str, verdict: Verdict, repository: str) -> Verdict | None:
        """Returns what a 404 means in our repository, which may be private or about to get the page."""
        if not self.repositories.is_public(repository):
            return self.private_verdict(target)
        link = link_forms.read(urls.without_fragment(target), repository)
        if link is None:
            return verdict
        checkout = self._checkouts.get(repository)
        file = checkout.files.get(link.url) if checkout else None
        if file and file.facts.effect is MergeEffect.KEEPS:
            return None
        if (
            checkout
            and file
            and file.facts.effect is MergeEffect.HAS
            and self._is_merge_target(checkout, file)
        ):
            return rules.MAY_BE_NEW
        if tag := self._tag_to_come(link, repository):
            return rules.tag_to_come(tag)
        return verdict

    def _is_merge_target(self, checkout: Checkout, file: LinkedFile) -> bool:
        """Whether the link's ref is the default branch.

        A clone that does not know the default branch takes both usual names for it.
        """
        if checkout.remote.default_branch or file.ref not in USUAL_MAIN_BRANCHES:
            return True
        revisions = self.repositories.revisions(file.link.repository)
        return revisions is None or revisions.default_branch in ("", file.ref)

    def _tag_to_come(self, link: ForgeLink, repository: str) -> str | None:
        """Returns the tag that a link names, if that is of the release being prepared.

        Only the host can say which tags it has.
        """
        if link.kind not in (PageKind.TAG, PageKind.RELEASE, PageKind.COMPARISON, PageKind.FILE):
            return None
        tag = link.names[-1].partition("/")[0] if link.kind is PageKind.FILE else link.names[-1]
        if link.kind is PageKind.COMPARISON and tag in ("HEAD", *USUAL_MAIN_BRANCHES):
            tag = link.names[0]
        if not rules.is_version(tag):
            return None
        local = self._local_tags(repository)
        revisions = self.repositories.revisions(repository)
        known = revisions.tags if revisions else local
        if tag not in known and (tag in local or rules.is_next_version(tag, known)):
            return tag
        return None

    def _local_tags(self, repository: str) -> frozenset[str]:
        checkout = self._checkout(repository)
        try:
            return frozenset(checkout.remote.git.tags if checkout else ())
        except GitError:
            return frozenset()


def _home_page(url: str) -> str:
    """Returns the home page of the repository that a URL is in, or nothing if it is in none."""
    normal = urls.resolve(url)
    if not normal or not urls.is_web(normal):
        return ""
    path = urls.path(normal).rstrip("/").removesuffix(".git")
    if link := link_forms.read(urls.origin(normal) + path):  # it may name a branch or a folder
        return link.repository if link.kind is not PageKind.OWNER else ""
    return urls.origin(normal) + path if path.count("/") >= 2 else ""


def _is_same(remote: str, repository: str) -> bool:
    """Whether a remote is that repository.

    A remote that is reached by SSH does not show the port of its pages.
    """
    paths = {url.split("/", 3)[3].lower() for url in (remote, repository)}
    return len(paths) == 1 and urls.hostname(remote).lower() == urls.hostname(repository)


def _has_same_name(remote: str, repository: str) -> bool:
    return remote.rpartition("/")[2].lower() == repository.rpartition("/")[2].lower()


def web_url(remote_url: str) -> str | None:
    """Returns where a remote's pages are, with no credentials. None for a remote that is a folder."""
    if match := _URL_STYLE.fullmatch(remote_url):
        is_web = match["scheme"].startswith("http")
        origin = f"{match['scheme']}://{match['host']}{match['port'] or ''}" if is_web else None
    elif match := _SCP_STYLE.fullmatch(remote_url):
        origin = None
    else:
        return None
    path = match["path"].rstrip("/").removesuffix(".git")
    return f"{origin or 'https://' + match['host']}/{path}"


def own_repositories(run: Run) -> OwnRepositories:
    # A deployed site is not the one that this clone would build.
    has_clone = run.project.subject != "crawl" and (readable_folder(run.project.root) / ".git").exists()
    return OwnRepositories(run.network, run.project.repo_url, (lambda: run.git) if has_clone else None)
