"""One self-contained page. It reads without scripts; its script adds filters and grouping."""

import base64
import hashlib
import re
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from linkcore import urls
from linkcore.classes import CLASSES
from linkcore.escaping import printable
from linkcore.model import Finding, Result
from linkcore.report import wording
from linkcore.report.chart import chart
from linkcore.report.source_links import SourceLinks
from linkcore.report.view import STANDINGS, View, by_standing, place, standing

_ASSETS = Path(__file__).with_name("assets")


def render(result: Result, view: View) -> str:
    template, style, script = (
        (_ASSETS / name).read_text(encoding="utf-8") for name in ("page.html.j2", "page.css", "page.js")
    )
    environment = Environment(
        autoescape=True, finalize=_visible, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.from_string(template).render(
        result=result,
        site_name=result.site_name or view.root.name,
        source_url=SourceLinks(result, view).url_of,
        started=datetime.fromtimestamp(result.started, UTC),
        standings=by_standing(result),
        kinds={finding.kind for finding in result.findings},
        files=_by_file(result.findings),
        chart=chart(result.trend),
        style=Markup(style),
        script=Markup(script),
        digest=_digest,
        wording=wording,
        classes=CLASSES,
        standing=standing,
        place=place,
        host=_host,
        clickable=_clickable,
    )
    return page + "\n"


def _visible(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value)
    return value


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _by_file(findings: list[Finding]) -> dict[str, list[Finding]]:
    """Groups the findings by file, ranked as the script does: by errors, warnings and so on, then by name."""
    files = defaultdict(list)
    for finding in findings:
        files[finding.file].append(finding)

    def rank(file: str) -> tuple[list[int], str]:
        counts = Counter(map(standing, files[file]))
        natural_name = re.sub("[0-9]+", lambda number: number[0].zfill(12), file.casefold())
        return [-counts[name] for name in STANDINGS], natural_name

    return {file: files[file] for file in sorted(files, key=rank)}


def _host(finding: Finding) -> str:
    if finding.outbound and urls.is_web(finding.target):
        return urls.authority(finding.target)
    return "This site"


def _clickable(url: str) -> bool:
    return urls.is_web(url) and not url.startswith(urls.NO_SITE) and urls.resolve(url) is not None
