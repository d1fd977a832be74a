"""One self-contained page. It reads without scripts; its script adds filters and grouping."""

import base64
import hashlib
import os
import re
from collections import Counter, defaultdict
from datetime import UTC, date, datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from linkcore import urls
from linkcore.classes import CLASSES
from linkcore.escaping import printable
from linkcore.model import Finding, Result, TrendPoint
from linkcore.report import wording
from linkcore.report.view import (
    STANDINGS,
    View,
    by_standing,
    folder_in_repository,
    path_in_repository,
    place,
    standing,
)

_ASSETS = Path(__file__).with_name("assets")

_WIDEST_BAR = 4.0

_BEYOND_THE_REPOSITORY = re.compile(r"(?:\.git)?/*$|(?<=/)(?:-/)?(?:tree|blob)/.*")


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


class Segment(NamedTuple):
    severity: str
    top: float
    height: float


class Bar(NamedTuple):
    point: TrendPoint
    x: float
    parts: list[Segment]


class Chart(NamedTuple):
    bars: list[Bar]
    bar_width: float
    peak: int


def chart(trend: list[TrendPoint]) -> Chart | None:
    """Returns stacked bars on a true time axis, so that gaps show. One day alone is no trend."""
    if len(trend) < 2:
        return None
    points = sorted(trend, key=_day)
    days = [_day(point) for point in points]
    span = max(days[-1] - days[0], 1)
    closest = max(min(later - earlier for earlier, later in pairwise(days)), 1)
    width = min(_WIDEST_BAR, 80 * closest / (span + closest))
    peak = max(1, *(point.errors + point.warnings + point.notices for point in points))
    bars = []
    for point in points:
        x = (100 - width) * (_day(point) - days[0]) / span
        bars.append(Bar(point, x, _stack(point, peak)))
    return Chart(bars, width, peak)


def _day(point: TrendPoint) -> int:
    return date.fromisoformat(point.date[:10]).toordinal()


def _stack(point: TrendPoint, peak: int) -> list[Segment]:
    parts, top = [], 100.0
    for severity, number in ("error", point.errors), ("warning", point.warnings), ("notice", point.notices):
        height = 100 * number / peak
        top -= height
        parts.append(Segment(severity, round(top, 2), round(height, 2)))
    return parts


class SourceLinks:
    def __init__(self, result: Result, view: View) -> None:
        self._repository = _repository_of(result.repo_url)
        self._folder = folder_in_repository(view.root)
        # In CI the lines are those of the commit under test; elsewhere it may not have been pushed.
        self._ref = quote(os.environ.get("GITHUB_SHA") or os.environ.get("CI_COMMIT_SHA") or "HEAD")

    def url_of(self, finding: Finding) -> str:
        """Returns the URL of a finding's line, or nothing if the code host does not have the file."""
        path = path_in_repository(finding, self._folder)
        if not self._repository or path is None or _is_in_a_built_file(finding):
            return ""
        host = urls.hostname(self._repository + "/")
        file = f"{self._ref}/{quote(path, errors='surrogateescape')}"
        if host == "bitbucket.org":
            page, line = f"src/{file}", f"#lines-{finding.line}"
        elif "gitlab" in host:
            page, line = f"-/blob/{file}", f"?plain=1#L{finding.line}"
        else:
            page, line = f"blob/{file}", f"?plain=1#L{finding.line}"  # rendered Markdown has no lines
        if finding.line:
            page += line
        return f"{self._repository}/{page}"


def _repository_of(repo_url: str) -> str:
    url = urls.resolve(repo_url)
    if url is None or not urls.is_web(url):
        return ""
    return urls.origin(url) + _BEYOND_THE_REPOSITORY.sub("", urls.path(url), count=1).rstrip("/")


def _is_in_a_built_file(finding: Finding) -> bool:
    return finding.file in (finding.built_at, finding.built_at.rpartition(":")[0])
