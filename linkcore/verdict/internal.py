"""The one judge of a site's links, for a built folder and a crawl alike. It asks only `Site.lookup`."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from linkcore import log, urls
from linkcore.extract.rules import Usage
from linkcore.generators.base import Project
from linkcore.generators.versions import versions_at
from linkcore.model import Fix, Verdict
from linkcore.verdict.anchors import anchor_of, has_anchor, missing_anchor, perhaps_by_script
from linkcore.verdict.hints import Hints
from linkcore.verdict.lookup import (
    Absent,
    Asset,
    Elsewhere,
    Failure,
    InternalCode,
    Link,
    Page,
    Redirect,
    Referral,
    Site,
    Unknown,
    as_warning,
    pages_on_the_way,
    served_by,
)
from linkcore.verdict.nearest import Names
from linkcore.verdict.spelling import judge_spelling
lazy from linkcore.verdict.evidence import Answer
lazy from linkcore.verdict.in_browser import FontUse, MarkupReader
lazy from linkcore.verdict.outbound import judge_failure, judge_move, with_chain

_PERIODIC_RELOAD_S = 5  # a page that waits this long to load itself again is keeping itself fresh


class Skip(Struct, frozen=True):
    reason: str  # in the report's count of skipped links


Ruling = Verdict | Referral | Skip | None  # None for a link that works


class InternalJudge:
    def __init__(self, site: Site, project: Project, site_url: str = "") -> None:
        """`site_url` is where readers get the site, which a crawl of a staging server does not show."""
        self._site = site
        self._project = project
        deployed = site_url or site.url
        self._is_https = deployed.startswith("https:") and deployed != urls.NO_SITE
        self._hints = Hints(site)
        self._anchor_names: dict[str, Names] = {}

    @cached_property
    def _markup(self) -> MarkupReader:
        return MarkupReader(self._site)

    @cached_property
    def _sheets(self) -> set[str]:
        return set(self._site.sheets())

    def judge(self, link: Link, pages: Sequence[str] = ()) -> Ruling:
        """Returns the ruling on a link, which is None if it works.

        `pages` are those of the site that have the link.
        """
        ruling = self._judge_anywhere(link)
        if isinstance(ruling, Verdict | Referral):
            ruling = self._as_readers_see_it(link, ruling, pages)
        if log.is_on():
            log.debug("%s leads to %s: %s", link.text, link.target, _in_words(ruling))
        return ruling

    def judge_refresh(self, start: Page) -> Verdict | None:
        """Returns a warning for a redirect page that is part of a loop."""
        for page, further in pairwise(pages_on_the_way(self._site, start)):
            if further.name == page.name and "#" in (page.refresh or ""):
                return None  # it only scrolls
            if further.name == start.name:
                if self._markup.refresh_delay_s(start) >= _PERIODIC_RELOAD_S:
                    return None
                return Verdict("suspect", "this page redirects in a loop", code=InternalCode.REFRESH_LOOP)
        return None

    def _judge_anywhere(self, link: Link) -> Ruling:
        """Judges a link by what the site says that its target is."""
        if link.target is None and self._project.as_deployed(link.text, "") != link.text:
            return Skip("the preview's own address")  # which MkDocs misspells for an IPv6 server
        if link.target is None or not urls.is_web(link.target):
            return judge_spelling(link.text, link.target) or Skip("not a web link")
        found = self._site.lookup(link.target)
        if isinstance(found, Page | Asset):
            return self._judge_fragment(link, link.target, found) or self._mixed_content(link)
        if isinstance(found, Redirect):
            return self._judge_redirect(link, link.target, found)
        if misspelt := judge_spelling(link.text, link.target):
            return misspelt
        if isinstance(found, Elsewhere):
            return self._judge_leaving(link, link.target)
        if isinstance(found, Absent):
            return self._judge_absent(link, link.target, found)
        if isinstance(found, Failure):
            return self._judge_failure(link, link.target, found.answer)
        return Skip(found.reason)

    def _judge_redirect(self, link: Link, target: str, redirect: Redirect) -> Ruling:
        end = redirect.end
        if isinstance(end, Elsewhere):
            return self._refer(link, redirect.url)
        if isinstance(end, Unknown):
            return Skip(end.reason)
        if isinstance(end, Absent):
            return judge_spelling(link.text, target) or self._judge_absent(link, target, end)
        keeps_fragment = redirect.url.partition("#")[2] == target.partition("#")[2]
        if keeps_fragment and (ruling := self._judge_fragment(link, target, end)):
            return ruling
        if (mixed := self._mixed_content(link)) or redirect.answer is None:
            return mixed
        moved = judge_move(redirect.answer, target)
        return with_chain(moved, redirect.answer) if moved else None

    def _judge_failure(self, link: Link, target: str, answer: Answer) -> Ruling:
        ruling: Ruling = judge_failure(answer)
        if isinstance(ruling, Verdict) and ruling.kind == "missing":
            ruling = self._judge_absent(link, target, Absent(ruling.reason))
        return with_chain(ruling, answer) if isinstance(ruling, Verdict) else ruling

    def _judge_absent(self, link: Link, target: str, absent: Absent) -> Ruling:
        if absent.code is InternalCode.RULE_LOOP:
            return Verdict("dead", absent.reason, code=absent.code)
        if self._site.path_of(target) is None and (
            forgotten := self._hints.forgotten_subpath(link.text, target)
        ):
            return replace(forgotten, kind="missing", reason=f"{forgotten.reason} ({absent.reason})")
        verdict = self._hints.missing(link.text, target, absent)
        if verdict.fix and verdict.fix.kind == "scheme":
            return verdict
        if absent.code is InternalCode.CATCH_ALL:
            return as_warning(verdict)
        return self._other_version(link, target, verdict) or verdict

    def _other_version(self, link: Link, target: str, verdict: Verdict) -> Referral | None:
        """Refers a link to the host if it may lead into another version.

        A plain build of a site in versions stands where the folders of all its versions will.
        """
        versions = self._project.versions
        if versions is None or versions.current:
            return None
        folder, _, rest = (self._site.path_of(target) or "").partition("/")
        if not folder or self._hints.has_folder(folder):
            return None
        if versions.lies_at_root(folder):
            return self._refer(link, target)
        if not link.text.lstrip().startswith(("/", "http:", "https:")):
            return None
        if self._is_served(rest):  # an alias may have any name
            return self._refer(link, target)
        return self._refer(
            link, target, replace(verdict, kind="suspect", code=InternalCode.PERHAPS_A_VERSION)
        )

    def _is_served(self, path: str) -> bool:
        return bool(path and served_by(self._site, urls.page_url(path, self._site.url)))

    def _judge_leaving(self, link: Link, target: str) -> Ruling:
        """Judges a link that leaves the site, which mostly means to refer it to its host."""
        if target in self._project.edit_links:
            return Skip("a page's own edit link")
        root = self._site.url
        if (deployed := self._project.as_deployed(target, root)) != target:
            return self._judge_on_preview_server(link, target, deployed)
        if preview := self._hints.preview_address(target):
            return preview
        versions = self._project.versions
        if versions and not versions.current and link.text.startswith("../"):
            above = urls.resolve("..", root) or root  # once deployed, the build lies one folder deeper
            if target.startswith(above):
                deployed = root + target.removeprefix(above)
                return self._refer(link, deployed, self._climbs_out(link, deployed))
        suspicion = self._hints.forgotten_subpath(link.text, target) or self._mixed_content(link)
        return self._refer(link, target, suspicion or self._climbs_out(link, target))

    def _judge_on_preview_server(self, link: Link, target: str, deployed: str) -> Ruling:
        """Looks a link up in the build, since the generator has put the preview's address for the site's.

        Only the sources show whether an author typed that address, so `run/findings.py` has the last word.
        """
        ruling = self._judge_anywhere(Link(deployed, deployed, link.usage))
        if ruling or link.usage.role == "metadata":
            return ruling
        return self._hints.preview_address(target)

    def _climbs_out(self, link: Link, target: str) -> Verdict | None:
        """Suspects a relative link that leaves the site, unless for a folder above it or another version."""
        root = self._site.url
        is_relative = urls.resolve(link.text) is None and not link.text.lstrip().startswith("/")
        if not is_relative or self._project.subject == "crawl":  # which may cover only a section
            return None
        if root.startswith(urls.as_folder(target)):
            return None
        versions = self._project.versions or versions_at(root, "", ())
        if (path := urls.path_below(versions.root_url or root, target)) is not None:
            folder, _, rest = path.partition("/")
            if not folder or versions.lies_at_root(folder) or self._is_served(rest):
                return None
        reason = f"this relative link climbs out of the site, to {urls.without_fragment(target)}"
        return Verdict("suspect", reason, code=InternalCode.CLIMBS_OUT)

    def _refer(self, link: Link, url: str, suspicion: Verdict | None = None) -> Referral:
        return Referral(url if link.usage.needs_anchor else urls.without_fragment(url), suspicion)

    def _mixed_content(self, link: Link) -> Verdict | None:
        if link.usage is not Usage.ACTIVE or not self._is_https:
            return None
        written = urls.resolve(link.text) or ""
        if not written.startswith("http:") or urls.hostname(written) in urls.THIS_MACHINE:
            return None
        is_own = self._site.path_of(link.target or "") is not None
        doubt = "" if is_own else "its host may not serve https"
        fix = Fix("https", "https" + written.removeprefix("http"), doubt=doubt)
        reason = "browsers block an http:// script, sheet or frame on an https site"
        return Verdict("suspect", reason, fix, code=InternalCode.MIXED_CONTENT)

    def _judge_fragment(self, link: Link, target: str, found: Page | Asset) -> Verdict | Skip | None:
        """Judges the fragment of a link whose file exists. None means that it is fine."""
        anchor = anchor_of(target.partition("#")[2])
        if not anchor or not link.usage.needs_anchor:
            return None
        if isinstance(found, Asset):
            if link.usage is not Usage.SYMBOL or found.symbols is None or has_anchor(found.symbols, anchor):
                return None
            return self._missing_anchor(target, found.name, found.symbols)
        page = self._page_that_lacks(anchor, found)
        if page is None:
            return None
        if script := self._markup.script_for(page, anchor):
            log.debug("#%s on %s is left to %s", anchor, page.name, script)
            return Skip("an anchor that a script makes")
        if link.text.startswith("#") and self._markup.is_in_summary(
            link.text, anchor, page, is_listing=self._is_listing(page)
        ):
            return Skip("an anchor beyond the end of a summary")  # no edit could mend it here
        verdict = self._missing_anchor(target, page.name, page.anchors or ())
        return perhaps_by_script(verdict) if self._markup.may_get_id_from_script(page, anchor) else verdict

    def _page_that_lacks(self, anchor: str, start: Page) -> Page | None:
        """Returns the page on which a reader ends, if neither it nor one on the way has the anchor."""
        for page in pages_on_the_way(self._site, start):
            if page.anchors is None or has_anchor(page.anchors, anchor) or "#" in (page.refresh or ""):
                return None
            if page.refresh is None:
                return page
        return None

    def _is_listing(self, page: Page) -> bool:
        path = urls.file_for(self._site.path_of(page.url) or "")
        return self._project.generator.repeats_summaries and self._project.is_listing(path)

    def _missing_anchor(self, target: str, page: str, anchors: Collection[str]) -> Verdict:
        if page not in self._anchor_names:
            self._anchor_names[page] = Names(anchors)
        return missing_anchor(target, page, self._anchor_names[page])

    def _is_version_banner(self, link: Link, pages: Sequence[str]) -> bool:
        if not pages or not link.text.startswith("../"):
            return False
        return self._markup.is_in_version_banner(link.text, pages[0])

    def _as_readers_see_it(self, link: Link, ruling: Verdict | Referral, pages: Sequence[str]) -> Ruling:
        is_unseen = link.usage is Usage.UNSEEN
        if link.usage is Usage.FONT:
            use = self._markup.font_use(link.text, pages[:1])
            if use is FontUse.NONE:
                return Skip("a font that no rule uses")
            is_unseen = use is FontUse.IDLE
        elif link.usage is Usage.MEDIA and isinstance(ruling, Verdict) and pages and pages[0] in self._sheets:
            is_unseen = all(self._markup.is_for_unused_classes(link.text, sheet) for sheet in pages)
        elif isinstance(ruling, Referral) and self._is_version_banner(link, pages):
            return Skip("the version banner's link")
        if not is_unseen:
            return ruling
        return replace(ruling, is_unseen=True) if isinstance(ruling, Referral) else as_warning(ruling)


def _in_words(ruling: Ruling) -> str:
    if isinstance(ruling, Verdict):
        return f"{ruling.kind}, by the rule {ruling.code}: {ruling.reason}"
    if isinstance(ruling, Skip):
        return f"skipped: {ruling.reason}"
    if isinstance(ruling, Referral) and ruling.suspicion:
        return f"outbound, and suspected by the rule {ruling.suspicion.code}"
    return f"outbound, as {ruling.url}" if ruling else "it works"
