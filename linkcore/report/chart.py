"""The geometry of the HTML report's chart of findings over time, in percent of the plot."""

from datetime import date
from itertools import pairwise
from typing import NamedTuple

from linkcore.model import TrendPoint

_WIDEST_BAR = 4.0


class Bar(NamedTuple):
    point: TrendPoint
    x: float
    parts: list[tuple[str, float, float]]  # severity, top, height


class Chart(NamedTuple):
    bars: list[Bar]
    bar_width: float
    peak: int


def chart(trend: list[TrendPoint]) -> Chart | None:
    """Stacked bars on a true time axis, so that gaps show. One day alone is no trend."""
    if len(trend) < 2:
        return None
    days = sorted(((date.fromisoformat(p.date[:10]).toordinal(), p) for p in trend), key=lambda day: day[0])
    first = days[0][0]
    span = max(days[-1][0] - first, 1)
    closest = min(max(later[0] - earlier[0], 1) for earlier, later in pairwise(days))
    width = min(_WIDEST_BAR, 80 * closest / (span + closest))
    peak = max(1, *(point.errors + point.warnings + point.notices for point in trend))
    bars = [Bar(point, (100 - width) * (day - first) / span, _stack(point, peak)) for day, point in days]
    return Chart(bars, width, peak)


def _stack(point: TrendPoint, peak: int) -> list[tuple[str, float, float]]:
    parts, top = [], 100.0
    for severity, number in ("error", point.errors), ("warning", point.warnings), ("notice", point.notices):
        height = 100 * number / peak
        top -= height
        parts.append((severity, round(top, 2), round(height, 2)))
    return parts
