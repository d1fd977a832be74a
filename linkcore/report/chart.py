"""The geometry of the HTML report's chart of findings over time, in percent of the plot."""

from datetime import date
from itertools import pairwise
from typing import NamedTuple

from linkcore.model import TrendPoint

_WIDEST_BAR = 4.0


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
