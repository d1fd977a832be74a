"""What a finding gains on its way to the report, and what it loses."""

import os
import re
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from linkcore import urls
from linkcore.classes import UNSETTLED
from linkcore.files import in_project
from linkcore.model import Finding, Verdict
lazy from linkcore.archive.index import captures, key_of
lazy from linkcore.history import History

_GONE = ("dead", "suspect")


def with_dates(verdict: Verdict, target: str, history: History) -> Verdict:
    if verdict.kind in (*_GONE, *UNSETTLED) and (record := history.link(target)):
        return replace(verdict, last_ok=record.last_ok, failing_since=record.failing_since)
    return verdict


def with_captures(findings: list[Finding], root: Path, folder: str) -> list[Finding]:
    """Names the WARC that holds a page that is now gone."""
    path = in_project(root, folder)
    if not any(finding.kind in _GONE for finding in findings) or not os.path.isdir(path):
        return findings
    known = captures(path)

    def with_capture(finding: Finding) -> Finding:
        is_gone = finding.outbound and finding.kind in _GONE
        if is_gone and (capture := known.get(key_of(finding.target))):
            return replace(finding, capture=replace(capture, warc=f"{folder}/{capture.warc}"))
        return finding

    return list(map(with_capture, findings))


def redacted(finding: Finding) -> Finding:
    """Done last, since locating and editing a link need its own text. Chains come redacted."""
    redact, fix = urls.redact, finding.fix
    if finding.kind == "invalid":  # perhaps because of a `/` or a space in its password
        mask = partial(re.sub, r"(?s)^([^/]*//)[^/:]*:.*@", rf"\1{urls.MASK}@", count=1)
        finding = replace(
            finding, url=mask(finding.url), typed=mask(finding.typed), target=mask(finding.target)
        )
    if fix:
        fix = replace(fix, url=redact(fix.url), doubt=redact(fix.doubt), edits=())
        fix = replace(fix, advice=redact(fix.advice), paste=redact(fix.paste))
    return replace(
        finding,
        url=redact(finding.url),
        typed=redact(finding.typed),
        target=redact(finding.target),
        reason=redact(finding.reason),
        file=redact(finding.file),
        built_at=redact(finding.built_at),
        manual=finding.manual and redact(finding.manual),
        pages=tuple(map(redact, finding.pages)),
        fix=fix,
    )
