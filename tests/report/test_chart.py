import pytest

from linkcore.model import TrendPoint
from linkcore.report.html import chart


def test_the_chart_has_a_true_time_axis():
    days = [TrendPoint("2026-01-01", 9, 1, 1, 2), TrendPoint("2026-01-02", 9, 0, 0, 0)]
    first, second, last = chart([*days, TrendPoint("2026-01-11", 9, 2, 0, 0)]).bars
    assert (first.x, second.x * 10) == (0, pytest.approx(last.x))
    assert first.parts == [("error", 75, 25), ("warning", 50, 25), ("notice", 0, 50)]
    assert chart(days[:1]) is None
