"""Asks a page's markup whether a link that looks broken works for its reader.

Pages are read again for this, but only those that a doubtful link concerns.
"""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import cache, cached_property, lru_cache

from selectolax.lexbor import LexborHTMLParser

from linkcore import urls
from linkcore.extract import css, html, scripts
from linkcore.extract.rules import Usage
from linkcore.extract.scripts import script_id_patterns
from linkcore.extract.summaries import LocalLink, local_links
from linkcore.verdict.anchors import has_anchor
from linkcore.verdict.lookup import Page, Site, served_by

_FRAMEWORK_BYTES = 20_000


class FontUse(Enum):
    NONE = auto()  # no rule names its family
    IDLE = auto()  # only rules for classes that no page has
    SHOWN = auto()


class MarkupReader:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._tree = lru_cache(4)(self._parse)
        self._widgets = cache(self._widgets_on)
        self._script_ids = cache(self._script_ids_on)
        self._local_links = lru_cache(256)(lambda name: local_links(self._tree(name)))
        self._families = cache(lambda name: css.families_by_url(self._text(name)))

    def _parse(self, name: str) -> LexborHTMLParser:
        return html.parse_or_empty(self._site.content(name), is_built=True)

    def _text(self, name: str) -> str:
        return self._site.content(name).decode(errors="replace")

    def _widgets_on(self, name: str) -> list[scripts.Widget]:
        page = self._site.content(name).lower()
        return [
            widget for widget in scripts.WIDGETS if widget.word in page and widget.is_on(self._tree(name))
        ]

    def script_for(self, page: Page, anchor: str) -> str | None:
        """Returns the name of what makes the anchor once the page has loaded."""
        for widget in self._widgets(page.name):
            if widget.answers_to(urls.decode(anchor), page.anchors or ()):
                return widget.name
        return None

    def _script_ids_on(self, name: str) -> list[str]:
        return script_id_patterns(self._tree(name)) if b"<script" in self._site.content(name).lower() else []

    def may_get_id_from_script(self, page: Page, anchor: str) -> bool:
        """Whether one of the page's inline scripts, which has not been run, may make the anchor."""
        if page.is_rendered:
            return False
        return any(re.fullmatch(pattern, urls.decode(anchor)) for pattern in self._script_ids(page.name))

    def is_in_version_banner(self, link: str, page: str) -> bool:
        return link in scripts.version_banner_links(self._tree(page))

    def refresh_delay_s(self, page: Page) -> int:
        return scripts.refresh_delay_s(self._tree(page.name))

    def is_in_summary(self, link: str, anchor: str, page: Page, *, is_listing: bool) -> bool:
        """Whether the page only repeats the link from another page, where it works."""
        if is_listing:
            linked = html.extract(self._tree(page.name)).links[Usage.LINK]
            if any(self._places_where_it_works(link, anchor, page, other) for other in linked):
                return True
        places = self._local_links(page.name).get(link, [])
        for place in places:
            originals = self._places_where_it_works(link, anchor, page, place.title_link or "")
            if not any(original.lead_in == place.lead_in for original in originals):
                return False
        return bool(places)

    def _places_where_it_works(self, link: str, anchor: str, page: Page, other_link: str) -> list[LocalLink]:
        url = urls.resolve(other_link, page.url)
        if not url or not self._site.path_of(url):  # the home page is a listing itself
            return []
        other = served_by(self._site, url)
        if not isinstance(other, Page) or not has_anchor(other.anchors or (), anchor):
            return []
        return self._local_links(other.name).get(link, [])

    def font_use(self, link: str, holders: Iterable[str]) -> FontUse:
        """Returns whether any page shows the font at this link.

        `holders` are the sheets or pages whose @font-face has the link.
        """
        families: set[str] = set()
        for name in holders:
            families |= self._families(name).get(link, set())
        if not families:
            return FontUse.SHOWN
        rules = _rules_naming(families, self._font_rules_of_sheets)
        if any(css.may_match(rule.selectors, set()) for rule in rules):  # no page need be read for `body`
            return FontUse.SHOWN
        rules += _rules_naming(families, self._font_rules_of_pages)
        if not rules:
            return FontUse.NONE
        return FontUse.SHOWN if self._may_match(rule.selectors for rule in rules) else FontUse.IDLE

    def is_for_unused_classes(self, link: str, sheet: str) -> bool:
        """Whether only rules that no page meets have the link.

        A framework's sheet has rules for much that a site never uses, and themes drop their images.
        """
        text = self._text(sheet)
        if len(text) < _FRAMEWORK_BYTES:
            return False
        selectors = css.selectors_using(text, link)
        return bool(selectors) and not self._may_match(selectors)

    def _may_match(self, selectors: Iterable[str]) -> bool:
        return any(css.may_match(selector, self._classes) for selector in selectors)

    @cached_property
    def _font_rules_of_sheets(self) -> set[css.FontRule]:
        return self._font_rules(self._site.sheets(), is_sheet=True)

    @cached_property
    def _font_rules_of_pages(self) -> set[css.FontRule]:
        return self._font_rules(self._site.pages(), is_sheet=False)

    def _font_rules(self, names: Iterable[str], *, is_sheet: bool) -> set[css.FontRule]:
        rules: set[css.FontRule] = set()
        for name in names:
            rules |= css.font_rules(self._text(name), is_sheet=is_sheet)
        return rules

    @cached_property
    def _classes(self) -> set[str]:
        classes: set[str] = set()
        for name in self._site.pages():
            classes |= css.class_names(self._text(name))
        return classes


def _rules_naming(families: set[str], rules: Iterable[css.FontRule]) -> list[css.FontRule]:
    return [rule for rule in rules if any(map(rule.names, families))]
