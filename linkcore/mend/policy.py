"""Whether a fix is sure or a guess, and why. Pure: every report and `fix` get their answer here."""

import posixpath
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace
lazy from rapidfuzz.distance import OSA

from linkcore import log, urls
from linkcore.model import Finding, Fix, Hop
from linkcore.verdict.hosts import PUBLIC_FORGES
from linkcore.verdict.redirects import is_home, is_locale, is_own_index, is_refresh, parameters, segments

# `README.de`, `lcov.info` and `notes.org` are files as well as hosts. Hardly any file ends in these.
_ONLY_HOSTS = (".com", ".edu", ".gov")
_HOSTS_BEFORE_A_PATH = (".org", ".net")
_SCALED_IMAGE = re.compile(r"@[\d.]+x\.\w+$")  # icon@2x.apng
_FILE_ENDING = re.compile(
    r"(?i)\.(?:md|markdown|rst|txt|pdf|zip|gz|tar|png|jpe?g|gif|svg|webp|css|js|json|ya?ml|toml|xml|csv"
    r"|conf|cfg|ini|log|pem|crt|key)$"
)

# Servlets append `;jsessionid=`, ASP.NET inserts `/(S(id))/`, and shops add `/sid/id/`.
_SESSION_ID = re.compile(
    r"(?i)[;?&/][\w.]*(?:sess(?:ion)?[_-]?id|\bsid|\bsession)(?:=|/(?=[\w-]{16}))|/\((?:[a-z]\([\w-]+\))+\)"
)
_MOVING_NAMES = frozenset({"latest", "stable", "current", "lts", "nightly"})
_PAGE_ENDINGS = (".html", ".htm", ".xhtml", ".shtml", ".php", ".asp", ".aspx", ".jsp", ".cfm", ".md", ".rst")
_ANY_ENDING = re.compile(r"\.[a-z][a-z0-9]{1,4}$")


class Facts(NamedTuple):
    """What the sources and their history add to a finding."""

    newer_source: str = ""  # a file that has changed since the build
    refusal: str = ""  # why the place takes no other link


def decide(finding: Finding, facts: Facts) -> Finding:
    """Returns the finding, with its fix marked as a guess or as manual where it is one."""
    fix = finding.fix
    if fix is None:
        return finding
    if doubt := _doubt(finding, fix, facts):
        fix = replace(fix, guess=True, doubt=doubt)
    log.debug(
        "%s:%s: the %s fix %s: %s", finding.file, finding.line, fix.kind, fix.url, doubt or "it is sure"
    )
    manual = finding.manual or facts.refusal or None
    if _is_outdated(finding, facts):  # not even on request: the link may be right by now
        manual = "build again first"
    return replace(finding, fix=fix, manual=manual)


def has_sure_fix(finding: Finding) -> bool:
    """Whether the fix is sure, leaving the state of the sources aside."""
    return finding.fix is not None and not _doubt(finding, finding.fix, Facts())


def why_no_snapshot(finding: Finding) -> str | None:
    """Returns why a link may not lead to the archive, if so.

    Only what a reader follows or looks at may come from the archive.
    """
    if "active" in finding.roles:
        return "a script, sheet or frame must not be loaded from the archive"
    if "metadata" in finding.roles:
        return "the link is for programs, which a snapshot would mislead"
    return None


def _is_outdated(finding: Finding, facts: Facts) -> bool:
    return bool(facts.newer_source) and not finding.outbound


def _doubt(finding: Finding, fix: Fix, facts: Facts) -> str | None:
    """Returns why a fix is only a guess, or None if it is sure."""
    if _is_outdated(finding, facts):
        return f"the build is older than {facts.newer_source}"
    if fix.doubt:
        return fix.doubt
    if fix.kind == "nearest":
        return "only the spelling is near"
    if fix.kind == "snapshot":
        return _doubt_about_snapshot(finding)
    if fix.guess:
        return "another link fits as well"
    if fix.kind == "scheme":
        return _doubt_about_scheme(finding, fix.url)
    if fix.kind == "redirect" and finding.chain:
        return doubt_about_redirect(finding.chain, urls.resolve(fix.url, finding.target) or fix.url)
    return None


def _doubt_about_snapshot(finding: Finding) -> str | None:
    if finding.kind != "dead":
        return "the page may still be there"
    return why_no_snapshot(finding)


def _doubt_about_scheme(finding: Finding, new: str) -> str | None:
    link = finding.url.strip()
    if new.startswith("mailto:"):
        is_sure = finding.roles == ("link",) and not (_FILE_ENDING.search(link) or _SCALED_IMAGE.search(link))
    else:
        is_sure = re.match("https?[;/]", link) is not None or _starts_with_a_host(link)
    return None if is_sure else "it may also name a file that is absent"


def _starts_with_a_host(link: str) -> bool:
    host, _, path = re.split("[?#]", link.lower())[0].partition("/")
    if host.startswith("www."):
        return not _FILE_ENDING.search(host)
    if host.endswith(_HOSTS_BEFORE_A_PATH):
        has_subdomain = host.count(".") > 1
        return (bool(path) or has_subdomain) and not _FILE_ENDING.search(path)
    return host.endswith(_ONLY_HOSTS)


def doubt_about_redirect(chain: Sequence[Hop], new_url: str) -> str | None:
    """Returns why `new_url` may not be the lasting address of the link that `chain` starts at."""
    link, new = chain[0].url, urls.without_fragment(new_url)
    if _SESSION_ID.search(new) and not _SESSION_ID.search(link):
        return "the new address carries a session id"
    if _lasting_parameters(new) - _lasting_parameters(link):
        return "the redirect adds parameters, which may expire or be meant for one visitor"
    if _lasting_parameters(link) - _lasting_parameters(new):
        return "the redirect drops the link's query"
    if _is_renamed_repository(link, new):
        return None
    if _locales(new) - _locales(link):
        return "the new address pins a language that the link left to the reader"
    if is_home(link) and not _is_within_domain(new, link):
        return "a home page that is sent to another domain may have been sold or closed"
    if is_home(link) and not is_home(new):
        return "a home page is the lasting address, wherever it starts its readers today"
    if _MOVING_NAMES.intersection(segments(link)) - set(segments(new)):
        return "the new address pins a version where the link follows the current one"
    if _is_folder_above(new, link):
        return "the redirect leads to a folder above the page, which may be gone"
    if _file_ending(link) not in ("", _file_ending(new)):
        return "the new address is not of the same kind of file"
    if any(_looks_guessed(old, end) for old, end in pairwise(_way_to(new, chain))):
        return "the server may have guessed at a page with a similar name"
    if is_refresh(chain[0]):
        return "a page that sends its reader on does not say that this is for good"
    return None


def _lasting_parameters(url: str) -> set[str]:
    return {pair for pair in parameters(url) if not pair.lower().startswith("utm_")}


def _is_renamed_repository(link: str, new: str) -> bool:
    """Whether only a repository's owner or name differs.

    A code host never guesses, and has no languages or files there.
    """
    old_names, new_names = segments(link), segments(new)
    if urls.origin(new) not in PUBLIC_FORGES or urls.domain(link) != urls.domain(new):
        return False
    return len(old_names) == len(new_names) >= 2 and old_names[2:] == new_names[2:]


def _locales(url: str) -> set[str]:
    """Returns the languages that its path or its subdomain names."""
    subdomains = urls.hostname(url).split(".")[:-2]
    return {name.lower() for name in (*subdomains, *segments(url)) if is_locale(name)}


def _is_within_domain(new: str, link: str) -> bool:
    """Whether the new address is on the link's domain or below it.

    A parent domain is another one: platforms send a closed site to their own front page.
    """
    return f".{urls.domain(new)}".endswith(f".{urls.domain(link)}")


def _is_folder_above(new: str, link: str) -> bool:
    if urls.domain(new) != urls.domain(link) or is_own_index(link, new):
        return False
    folder, page = segments(new), segments(link)
    return len(folder) < len(page) and page[: len(folder)] == folder


def _names(url: str) -> list[str]:
    """Returns a path's segments, without the letter case and page endings that any move may change."""
    names = [urls.decode(name).lower() for name in segments(url)]
    if names and names[-1].endswith(_PAGE_ENDINGS):
        names[-1] = posixpath.splitext(names[-1])[0]
    return names


def _file_ending(url: str) -> str:
    """Returns the ending of the file that a URL names, or nothing for a page."""
    path = urls.path(url).lower()
    ending = _ANY_ENDING.search(path)
    if ending is None or path.endswith(_PAGE_ENDINGS):
        return ""
    return ending[0]


def _way_to(new: str, chain: Sequence[Hop]) -> list[str]:
    """Returns the addresses from the link to `new`, without the temporary hops that follow it."""
    way = []
    for hop in chain:
        if hop.url.partition("?")[0] == new.partition("?")[0]:
            break
        way.append(hop.url)
    return [*way, new]


def _looks_guessed(old_url: str, new_url: str) -> bool:
    """Whether a server may have picked the new address for its likeness.

    WordPress takes any slug that starts with the missing one, and mod_speling any name one typo away.
    """
    old, new = _names(old_url), _names(new_url)
    if urls.domain(old_url) != urls.domain(new_url) or not old or not new:
        return False
    if new[-1] != old[-1] and new[-1].startswith(old[-1]):
        return True
    if len(old) != len(new):
        return False
    changed = [(before, after) for before, after in zip(old, new, strict=True) if before != after]
    return bool(changed) and all(OSA.distance(before, after) == 1 for before, after in changed)
