"""Whether a page that answers 200 is really gone, by what made-up URLs beside it get."""

import posixpath
import re

from msgspec.structs import replace

from linkcore import urls
from linkcore.model import Code, Verdict
from linkcore.verdict import made_up
from linkcore.verdict.evidence import Answer, Evidence, PageSummary
from linkcore.verdict.hosts import host_that_lacks_page
from linkcore.verdict.pages import is_same_page, lands_alike, resembles, words_of
from linkcore.verdict.redirects import (
    drops_page_name,
    ends_at_login,
    is_cosmetic,
    is_download,
    is_home,
    is_index_name,
    is_own_index,
    is_resolver,
    is_section_name,
    parameters,
    segments,
)


class ContentCode(Code):
    NEEDS_JAVASCRIPT = "needs-javascript"
    BEHIND_LOGIN = "behind-login"
    PAGE_UNREAD = "page-unread"
    PARKED = "parked"
    SENT_HOME = "sent-home"
    SENT_TO_NOT_FOUND = "sent-to-not-found"
    CATCH_ALL_REDIRECT = "catch-all-redirect"
    PAGE_FOR_FILE = "page-for-file"
    SOFT_404 = "soft-404"


NEEDS_JAVASCRIPT = Verdict(
    "unverifiable", "the page needs JavaScript to show what is there", code=ContentCode.NEEDS_JAVASCRIPT
)
BEHIND_LOGIN = Verdict(
    "unverifiable", "a login, consent or holding page stands in its place", code=ContentCode.BEHIND_LOGIN
)
_UNREAD = Verdict(
    "unverifiable", "a made-up URL works too, and the page could not be read", code=ContentCode.PAGE_UNREAD
)
_PARKED = Verdict("suspect", "looks like a parked domain", code=ContentCode.PARKED)
_SENT_HOME = Verdict("suspect", "a deep link is sent to the home page", code=ContentCode.SENT_HOME)
_SENT_TO_NOT_FOUND = Verdict(
    "suspect", "soft 404: sent to a page that says it is not found", code=ContentCode.SENT_TO_NOT_FOUND
)
_CATCH_ALL_REDIRECT = Verdict(
    "suspect", "soft 404: a made-up URL is sent to the same page", code=ContentCode.CATCH_ALL_REDIRECT
)
_PAGE_FOR_FILE = Verdict(
    "suspect", "soft 404: the file is answered by the page that any URL gets", code=ContentCode.PAGE_FOR_FILE
)
_SAME_NOT_FOUND = Verdict(
    "suspect", "soft 404: a made-up URL gets the same not-found page", code=ContentCode.SOFT_404
)
_SAME_PAGE = Verdict("suspect", "soft 404: a made-up URL gets the same page", code=ContentCode.SOFT_404)

_ERROR_PAGE = r"(?i)/(?:error[-_]?)?(?:404|(?:page[-_]?)?not[-_]?found)(?:\.\w+)?/?$"


def needs_javascript(verdict: Verdict) -> bool:
    return verdict.code is ContentCode.NEEDS_JAVASCRIPT


def is_behind_login(answer: Answer) -> bool:
    """Whether a link ends at a login or consent page.

    An article about logging in can have such a URL too, so a page that was read has the last word.
    """
    if answer.page and answer.page.is_interstitial and drops_page_name(answer.chain):
        return True
    return ends_at_login(answer.chain, by_name=answer.page is None or answer.page.is_short)


def is_sent_home(answer: Answer) -> bool:
    """Whether a deep link ends at a home page, going by the URLs alone."""
    start, end = answer.link, answer.url
    if not answer.is_redirected or not is_home(end) or "#" in end or is_resolver(start):
        return False
    return not is_home(start) or bool(urls.split(start)[4] and not urls.split(end)[4])


def may_be_served_by_app(answer: Answer) -> bool:
    """Whether the page of a 404 is an app, which a static host can serve so and which shows the route."""
    page = answer.page
    if page is None or page.says_not_found or is_download(answer.url):
        return False
    return page.needs_scripts or page.is_app


def is_same_app(answer: Answer, home: Answer | None) -> bool:
    if answer.page is None or home is None or home.page is None or not home.works:
        return False
    return answer.page.scripts == home.page.scripts and is_same_page(answer, [home])


def judge_content(evidence: Evidence) -> Verdict | None:
    """Returns the verdict on a link that answers 2xx, if what it shows is not what it should."""
    answer, page = evidence.answer, evidence.answer.page or PageSummary()
    if host := host_that_lacks_page(answer.chain):
        reason = f"soft 404: {host.name} redirects so when there is no such {host.thing}"
        return Verdict("suspect", reason, code=ContentCode.CATCH_ALL_REDIRECT)
    is_sent_away = _is_sent_away(answer)
    if page.parked and (is_sent_away or evidence.siblings):
        return _PARKED
    if is_sent_home(answer) and _is_lost_at_home(evidence):
        return _SENT_HOME
    is_error_page = page.says_not_found or (page.is_short and re.search(_ERROR_PAGE, urls.path(answer.url)))
    if is_sent_away and is_error_page:
        return _SENT_TO_NOT_FOUND
    return _judge_by_siblings(_from_probed_host(evidence), page) or _judge_by_query(evidence, page)


def _is_sent_away(answer: Answer) -> bool:
    return drops_page_name(answer.chain) and not is_own_index(answer.link, answer.url)


def _from_probed_host(evidence: Evidence) -> Evidence:
    """Returns the evidence as of the host that was probed, which may be the one that the link leads to."""
    answer = evidence.answer
    if not evidence.siblings or urls.origin(evidence.siblings[0].link) == urls.origin(answer.link):
        return evidence
    return replace(evidence, answer=replace(answer, chain=answer.chain[-1:]))


def _judge_by_siblings(evidence: Evidence, page: PageSummary) -> Verdict | None:
    """Judges a page that is like the ones that made-up URLs get. None means that nothing is wrong."""
    answer = evidence.answer
    if is_home(answer.link) or not resembles(answer, evidence.siblings):
        return None
    probe = evidence.siblings[0]
    if _is_where_strays_go(answer, probe):
        return None
    if page.is_interstitial or is_behind_login(probe):
        return BEHIND_LOGIN
    if page.says_not_found:
        return _SAME_NOT_FOUND
    if is_download(answer.link):
        return _PAGE_FOR_FILE
    is_catch_all_redirect = lands_alike(answer, probe)
    if page.needs_scripts and not is_catch_all_redirect:
        return NEEDS_JAVASCRIPT
    if _ignores_slug(evidence, page) or _is_named_by_slug(answer, probe):
        return None
    if is_catch_all_redirect:
        return _CATCH_ALL_REDIRECT
    if page.cut_short and not page.words:
        return _UNREAD
    if may_be_routed_by_script(page) and evidence.home and is_same_page(answer, [evidence.home]):
        return NEEDS_JAVASCRIPT
    return _SAME_PAGE


def may_be_routed_by_script(page: PageSummary) -> bool:
    return page.is_app or (page.is_short and page.scripts != 0)


def _judge_by_query(evidence: Evidence, page: PageSummary) -> Verdict | None:
    answer = evidence.answer
    if not resembles(answer, evidence.query_siblings):
        return None
    if page.says_not_found:
        return _SAME_NOT_FOUND
    if evidence.unnamed is None or _ignores_query(answer, page, evidence.unnamed):
        return None
    return BEHIND_LOGIN if page.is_interstitial else _SAME_PAGE


def _ignores_query(answer: Answer, page: PageSummary, unnamed: Answer) -> bool:
    """Whether a page is the same without the name in its query.

    Most pages ignore parameters that they do not know. One that is headed by the name has read it.
    """
    name = words_of(made_up.page_name_in_query(answer.link))
    if unnamed.page and name & (page.heading - unnamed.page.heading):
        return False
    return resembles(answer, [unnamed])


def _is_where_strays_go(answer: Answer, probe: Answer) -> bool:
    """Whether the link names the very page that made-up URLs beside it are sent to."""
    start, end = answer.link, answer.url
    if not probe.is_redirected or segments(probe.url) != segments(end):
        return False
    if is_own_index(start, end) or is_cosmetic(start, end):
        return True
    if is_home(end):
        return False
    name = segments(start)[-1]
    is_in_query = any(pair.endswith(f"={name}") for pair in parameters(probe.url))
    return is_in_query or is_index_name(name) or not drops_page_name(answer.chain)


def _ignores_slug(evidence: Evidence, page: PageSummary) -> bool:
    """Whether the host finds the page by an id or key in the path, whatever name follows that."""
    answer = evidence.answer
    if evidence.other_folder is None or resembles(answer, (evidence.other_folder, *evidence.siblings[1:])):
        return False
    if made_up.has_id(answer.link):
        return True
    if _is_sent_away(answer):
        old, new = segments(answer.link), segments(answer.url)
        return len(old) == len(new) and old[-2] == new[-2] and not is_index_name(new[-1])
    # A short page may be a section's own not-found page, but then the section itself shows another.
    return not page.is_short or (evidence.parent is not None and resembles(answer, [evidence.parent]))


def _is_lost_at_home(evidence: Evidence) -> bool:
    """Whether a link that ends at a home page is gone.

    A section or a project that gets a host of its own also ends at a home page, but is not lost.
    """
    answer = evidence.answer
    start, end = answer.link, answer.url
    if not urls.split(end)[4] and evidence.siblings and lands_alike(answer, evidence.siblings[0]):
        return True
    if evidence.home and not is_same_page(answer, [evidence.home]):
        return False  # `/start` or `/?p=7` only looked like one
    names = segments(start)
    if urls.domain(start) == urls.domain(end):
        return len(names) != 1 or not is_section_name(names[0])
    return len(names) > 2 and not any(name.lower() in urls.domain(end) for name in names if len(name) > 3)


def _is_named_by_slug(answer: Answer, probe: Answer) -> bool:
    """Whether the probe's heading has the link's slug, which it cannot have echoed."""
    slug = words_of(posixpath.splitext(urls.decode(segments(answer.link)[-1]))[0])
    slug -= words_of(urls.decode(probe.link))
    return len(slug) >= 2 and probe.page is not None and slug <= probe.page.heading
