"""Says why a link leads to nothing on the site, and what it should have been."""

import posixpath
import re
from functools import cache, cached_property

from linkcore import urls
from linkcore.hosting.routing import UNKNOWN
from linkcore.model import Fix, FixKind, Verdict
from linkcore.source import format_of, is_prose
from linkcore.source.names import is_index
from linkcore.verdict.anchors import CASE_TIE
from linkcore.verdict.lookup import Absent, InternalCode, Page, Site, served_by
from linkcore.verdict.nearest import Names
from linkcore.verdict.spelling import forgotten_scheme

_MAY_BE_ABSENT = "it may also mean a file that is absent"
_PREVIEW_PORT = ":8000"


class Hints:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._nearest = cache(self._find_nearest)  # a lost page may be linked with a thousand fragments

    @cached_property
    def _paths(self) -> set[str]:
        return set(map(urls.address_of, self._site.paths()))

    @cached_property
    def _names(self) -> Names:
        return Names(self._paths)

    @cached_property
    def _by_last_segment(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._paths:
            found.setdefault(_page_name(path), []).append(path)
        return found

    @cached_property
    def _first_segments(self) -> set[str]:
        return {path.partition("/")[0] for path in self._paths}

    def has_folder(self, name: str) -> bool:
        return name in self._first_segments

    def missing(self, link: str, target: str, absent: Absent) -> Verdict:
        """Returns the verdict on an absent target, with the first hint that fits.

        A page that is left over or hidden by a rule gets none.
        """
        plain = Verdict("missing", absent.reason, code=absent.code)
        path = self._site.path_of(target)
        if path is None or absent.code in (InternalCode.LEFT_OVER, InternalCode.HIDDEN_BY_RULE):
            return plain
        for explain in (self._letter_case, self._forgotten_scheme, self._spare_folder, self._misspelt):
            if hint := explain(link, target, path):
                if hint.fix and hint.fix.kind == "scheme":
                    return hint
                return Verdict("missing", f"{absent.reason}; {hint.reason}", hint.fix, code=hint.code)
        return plain

    def _letter_case(self, link: str, target: str, path: str) -> Verdict | None:
        for form in _forms(path):
            cases = [case for case in self._names.other_cases(form) if case != form]
            if cases:
                right = _in_style_of(path, form, cases[0])
                if isinstance(self._site.lookup(urls.page_url(right, self._site.url)), Absent):
                    right = cases[0]  # this host wants the ending that the link leaves off
                fix = self._fix("case", right, target, doubt=CASE_TIE if len(cases) > 1 else "")
                return _hint(f"the letter case differs from {right}", fix, InternalCode.LETTER_CASE)
        return None

    def _forgotten_scheme(self, link: str, target: str, path: str) -> Verdict | None:
        is_a_file_name = link.strip() in self._by_last_segment  # notes.org, say
        return None if is_a_file_name else forgotten_scheme(link)

    def _spare_folder(self, link: str, target: str, path: str) -> Verdict | None:
        """Explains a path that has a folder too many, or a source file's name in place of its page's.

        With no site_url, a spare first folder gets the advice to set it, and no fix.
        """
        page = _without_source_ending(path)
        if page != path and (meant := self._known(page)) is not None:
            reason = f"that is a source file's name, and its page is {meant or './'}"
            return _hint(
                reason, self._fix("nearest", meant, target, _MAY_BE_ABSENT), InternalCode.SOURCE_NAME
            )
        segments = page.split("/")
        for position, folder in enumerate(segments[:-1]):
            meant = self._known("/".join(segments[:position] + segments[position + 1 :]))
            if not meant or not segments[position + 1]:
                continue
            if not position and link.startswith("/") and self._site.url == urls.NO_SITE:
                reason = f"if the site is served under /{folder}/, set site_url"
                return _hint(reason, None, InternalCode.NO_SITE_URL)
            if folder in urls.decode(link).split("/"):
                reason = f"the path has a spare {folder}/, and without it leads to {meant}"
                return _hint(
                    reason, self._fix("nearest", meant, target, _MAY_BE_ABSENT), InternalCode.SPARE_FOLDER
                )
        return None

    def _misspelt(self, link: str, target: str, path: str) -> Verdict | None:
        nearest = self._nearest(urls.address_of(path))
        if not nearest:
            return None
        return _hint(f"nearest is {nearest}", self._fix("nearest", nearest, target), InternalCode.NO_FILE)

    def _find_nearest(self, path: str) -> str | None:
        name = _page_name(path)
        namesakes = self._by_last_segment.get(name, [])
        if len(namesakes) == 1 and namesakes[0] != path:
            return namesakes[0]
        length = len(posixpath.splitext(name)[0])
        return self._names.nearest(path, typos=max(2, length // 3) if length > 3 else 1)

    def forgotten_subpath(self, link: str, target: str) -> Verdict | None:
        """Returns a warning for a link from the host's root that lacks the site's sub-path.

        `/` alone may mean the host's home.
        """
        site = self._site
        if not re.match("/[^/?#]", link.strip()) or urls.origin(target) != urls.origin(site.url):
            return None
        mended = site.url + target.split("/", 3)[3]
        path = site.path_of(mended)
        if not path or mended == target:
            return None
        reason = f"leaves the site: the sub-path {urls.path(site.url)} is missing"
        if served_by(site, mended) or self._known(path) == path:
            return Verdict("suspect", reason, Fix("subpath", mended), code=InternalCode.FORGOTTEN_SUBPATH)
        for form in _forms(_without_source_ending(path)):
            if cases := self._names.other_cases(form):
                fix = self._fix("nearest", cases[0], target)
                return Verdict("suspect", reason, fix, code=InternalCode.FORGOTTEN_SUBPATH)
        return None

    def preview_address(self, target: str) -> Verdict | None:
        """Returns a warning for a link to one of the site's pages on a preview server.

        A tutorial's local addresses are no pages of the site.
        """
        site = self._site
        if urls.hostname(target) not in urls.THIS_MACHINE or urls.origin(target) == urls.origin(site.url):
            return None
        path = urls.path(target)
        if not urls.authority(target).endswith(_PREVIEW_PORT) and not path.endswith(("/", ".html")):
            return None
        below_root = path.removeprefix(urls.path(site.url)).removeprefix("/")
        if not urls.address_of(below_root) or not isinstance(served_by(site, site.url + below_root), Page):
            return None
        meant = site.url + below_root + _query_and_fragment(target)
        fix = (
            None
            if site.url == urls.NO_SITE
            else Fix("nearest", meant, doubt="a tutorial may mean that address")
        )
        reason = f"a preview server's address, which readers cannot open; the site's own page is {below_root}"
        return Verdict("suspect", reason, fix, code=InternalCode.PREVIEW_ADDRESS)

    def _known(self, path: str) -> str | None:
        for form in _forms(path):
            if form in self._paths:
                return form
        return None

    def _fix(self, kind: FixKind, path: str, target: str, doubt: str = "") -> Fix:
        return Fix(kind, urls.page_url(path, self._site.url) + _query_and_fragment(target), doubt=doubt)


def _hint(reason: str, fix: Fix | None, code: InternalCode) -> Verdict:
    return Verdict("missing", reason, fix, code=code)


def _query_and_fragment(url: str) -> str:
    return url[len(urls.without_query(url)) :]


def _forms(path: str) -> list[str]:
    """Returns the addresses that the author of a link to this path may have meant, on whichever host."""
    if not path or path.endswith("/"):
        return [path]
    return list(dict.fromkeys(map(urls.address_of, UNKNOWN.spellings(path))))


def _without_source_ending(path: str) -> str:
    """Returns `a/b` for `a/b.md`, and `a/` for `a/README.md`."""
    if not (is_prose(path) or format_of(path) == "notebook"):
        return path
    return path[: path.rfind("/") + 1] if is_index(path) else posixpath.splitext(path)[0]


def _page_name(path: str) -> str:
    """Returns `b` for both `a/b/` and `a/b.html`."""
    return posixpath.basename(path.rstrip("/")).removesuffix(".html")


def _in_style_of(path: str, form: str, found: str) -> str:
    """Leaves off, or keeps, the `.html`, `/` or `index.html` as the link to `path` did."""
    if len(form) < len(path):
        return found + path[len(form) :]
    return found[: len(found) - (len(form) - len(path))]
