"""Whether a fix is sure or a guess, and why. Pure: every report and `fix` get their answer here."""

from __future__ import annotations  # or a class's fields would load what is imported lazily

import re
from typing import NamedTuple

from msgspec.structs import replace

from linkcore import log, urls
from linkcore.model import Finding, Fix
lazy from linkcore.git.likeness import Grounds
lazy from linkcore.mend.redirects import doubt_about_redirect

# `README.de`, `lcov.info` and `notes.org` are files as well as hosts. Hardly any file ends in these.
_ONLY_HOSTS = (".com", ".edu", ".gov")
_HOSTS_BEFORE_A_PATH = (".org", ".net")
_SCALED_IMAGE = re.compile(r"@[\d.]+x\.\w+$")  # icon@2x.apng
_FILE_ENDING = re.compile(
    r"(?i)\.(?:md|markdown|rst|txt|pdf|zip|gz|tar|png|jpe?g|gif|svg|webp|css|js|json|ya?ml|toml|xml|csv"
    r"|conf|cfg|ini|log|pem|crt|key)$"
)


class Facts(NamedTuple):
    """What the sources and their history add to a finding."""

    evidence: Grounds | None = None  # for a fix that follows a move
    newer_source: str = ""  # a file that has changed since the build
    refusal: str = ""  # why the place takes no other link


def decide(finding: Finding, facts: Facts) -> Finding:
    """The finding, with its fix marked as a guess or as manual where it is one."""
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
    """As far as the finding alone tells."""
    return finding.fix is not None and not _doubt(finding, finding.fix, Facts())


def why_no_snapshot(finding: Finding) -> str | None:
    """Only what a reader follows or looks at may come from the archive."""
    if "active" in finding.roles:
        return "a script, sheet or frame must not be loaded from the archive"
    if "metadata" in finding.roles:
        return "the link is for programs, which a snapshot would mislead"
    return None


def _is_outdated(finding: Finding, facts: Facts) -> bool:
    return bool(facts.newer_source) and not finding.outbound


def _doubt(finding: Finding, fix: Fix, facts: Facts) -> str | None:
    if _is_outdated(finding, facts):
        return f"the build is older than {facts.newer_source}"
    if fix.doubt:
        return fix.doubt
    if facts.evidence and not facts.evidence.is_proof:
        return facts.evidence.value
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
