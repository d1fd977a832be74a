"""Says why a link leads to no file, and what it should have been."""

import posixpath
from functools import cached_property

from linkcore import urls
from linkcore.model import Fix, FixKind, Verdict
from linkcore.site.index import Site
from linkcore.verdict.nearest import Names
from linkcore.verdict.spelling import forgotten_scheme, forgotten_subpath, under_subpath


class Diagnoser:
    def __init__(self, site: Site, leftovers: frozenset[str]) -> None:
        self._site = site
        self._leftovers = leftovers

    @cached_property
    def _paths(self) -> Names:
        return Names(map(_served_path, self._site.files))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in map(_served_path, self._site.files):
            found.setdefault(_last_segment(path), []).append(path)
        return found

    def missing(self, link: str, target: str, path: str) -> Verdict:
        """For a link that stays within the site, at `path` below its root."""
        site = self._site
        reason = f"the build has no {path or 'index.html'}"
        if self._leftovers.intersection(site.spellings(path)):
            return Verdict("missing", f"{reason}: that page is left over from an earlier build")
        for name in site.spellings(path):
            if cases := [case for case in self._paths.other_cases(_served_path(name)) if case != path]:
                right = _in_style_of(path, name, cases[0])
                fix = self._fix("case", right, target, guess=len(cases) > 1)
                return Verdict("missing", f"{reason}; the letter case differs from {right}", fix)
        is_a_file_name = link.strip() in self._by_name  # notes.org, say
        if not is_a_file_name and (verdict := forgotten_scheme(link)):
            return verdict
        prefix, _, rest = path.partition("/")
        if site.url == urls.NO_SITE and link.startswith("/") and rest and site.file_at(rest):
            return Verdict("missing", f"{reason}; if the site is served under /{prefix}/, set site_url")
        if nearest := self._nearest(_served_path(path)):
            fix = self._fix("nearest", nearest, target, guess=True)
            return Verdict("missing", f"{reason}; nearest is {nearest}", fix)
        return Verdict("missing", reason)

    def forgotten_subpath(self, link: str, target: str) -> Verdict | None:
        """For a link that leaves the site."""
        site = self._site
        mended = under_subpath(link, target, site.url)
        if not mended or not (path := site.path_of(mended)):
            return None
        if site.file_at(path):
            return forgotten_subpath(site.url, Fix("subpath", mended))
        for name in site.spellings(path.removesuffix(".md")):
            if cases := self._paths.other_cases(_served_path(name)):
                return forgotten_subpath(site.url, self._fix("nearest", cases[0], target, guess=True))
        return None

    def _nearest(self, path: str) -> str | None:
        name = _last_segment(path)
        namesakes = self._by_name.get(name, [])
        if len(namesakes) == 1:
            return namesakes[0]
        return self._paths.nearest(path, typos=max(2, len(posixpath.splitext(name)[0]) // 3))

    def _fix(self, kind: FixKind, path: str, target: str, *, guess: bool) -> Fix:
        query_and_fragment = target[len(target.partition("#")[0].partition("?")[0]) :]
        return Fix(kind, urls.page_url(path, self._site.url) + query_and_fragment, guess)


def _served_path(file: str) -> str:
    return file.removesuffix("index.html") if posixpath.basename(file) == "index.html" else file


def _last_segment(path: str) -> str:
    return posixpath.basename(path.rstrip("/")).removesuffix(".html")


def _in_style_of(path: str, tried: str, found: str) -> str:
    """Leaves off, or keeps, the `.html` or `/index.html` as the link at `path` did."""
    whole = found + "index.html" if not found or found.endswith("/") else found
    return whole[: len(whole) - (len(tried) - len(path))]
