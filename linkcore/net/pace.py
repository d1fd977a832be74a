"""When one host may next be asked. Pure: the caller passes the time."""

from bisect import bisect, insort
lazy from email.utils import mktime_tz, parsedate_tz

MAX_WAIT_S = 60.0  # what asks for longer is left for the next run
_MAX_REPEATED_WAIT_S = 20.0
_MAX_STRIKES = 3
_MARGIN = 1.02  # requests do not all take equally long to arrive
_SHORTENING = 0.85
_BEARABLE_RATE = 5.0  # requests a second


class Pace:
    """A refusal pauses the host, and teaches a quota: as many requests as it had just accepted.

    Where the host does not say how long to wait, the span is shortened until it objects.
    """

    def __init__(self, quota: int = 0, span_s: float = 0.0) -> None:
        self.quota, self.span_s = quota, span_s  # at most so many requests in any such span; 0 is no limit
        self.lessons = 0  # refusals in this run, a burst counting as one
        self._accepted: list[float] = []  # when they were sent
        self._not_before = 0.0
        self._waited_s = 0.0
        self._struck_at = self._window_start = -1.0
        self._strikes = 0  # in a row
        self._since_strike = 0  # requests accepted
        self._may_shorten = False  # the span is a guess
        self._was_shortened = False

    def next_start(self, active: int) -> float | None:
        """None if that depends on a request that is still under way."""
        if not self.quota or len(self._accepted) + active < self.quota:
            return self._not_before
        if active >= self.quota:
            return None
        return max(self._not_before, self._accepted[active - self.quota] + self.span_s * _MARGIN)

    def pause_until(self, when: float) -> None:
        self._not_before = max(self._not_before, when)

    def accepted(self, sent_at: float) -> None:
        insort(self._accepted, sent_at)
        if sent_at <= self._struck_at:
            self._learn()
            return
        self._strikes, self._waited_s = 0, 0.0
        self._since_strike += 1
        if not self.quota:
            return
        if self.lessons == 1 and self._since_strike % (6 * self.quota) == 0:
            self.quota += self.quota // 4 + 1
        elif self.lessons > 1 and self._may_shorten and self._since_strike % self.quota == 0:
            self.span_s *= _SHORTENING
            self._was_shortened = True

    def refused(self, sent_at: float, now: float, retry_after_s: float | None) -> bool:
        """False if the host is not worth waiting for."""
        wait_s = 2.0**self._strikes if retry_after_s is None else max(retry_after_s, 0.1)
        # What was sent before the pause ended, in the same burst or to another path, says nothing new.
        if sent_at > self._struck_at and sent_at >= self._not_before:
            self._strike(sent_at, now, wait_s, is_guess=retry_after_s is None)
        self.pause_until(now + wait_s)
        if self._strikes <= 1:
            return True
        return self._strikes <= _MAX_STRIKES and self._waited_s <= _MAX_REPEATED_WAIT_S

    def _strike(self, sent_at: float, now: float, wait_s: float, is_guess: bool) -> None:
        if not self._strikes:
            self.lessons += 1
        self._strikes += 1
        self._waited_s += wait_s
        self._struck_at, self._since_strike = now, 0
        if self._was_shortened:  # too far, so go back to a span that the host accepted
            self.span_s /= _SHORTENING**2
            self._may_shorten = self._was_shortened = False
        else:
            self.span_s = max(wait_s, self.span_s, 1.0)
            self._may_shorten = is_guess
        self._window_start = sent_at - self.span_s
        self._learn()

    def _learn(self) -> None:
        """One 429 may be chance, so a crippling quota holds only once a second has confirmed it."""
        accepted = len(self._accepted) - bisect(self._accepted, self._window_start)
        if accepted and (self.lessons > 1 or accepted >= _BEARABLE_RATE * self.span_s):
            self.quota = accepted


def retry_after(headers: dict[str, str], wall_clock: float) -> float | None:
    """The seconds that Retry-After asks for, in either of its forms."""
    value = headers.get("retry-after", "").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return float(value)
    until, sent = parsedate_tz(value), parsedate_tz(headers.get("date", ""))
    if until is None:
        return None
    try:  # against the server's own clock where it gives it
        return mktime_tz(until) - (mktime_tz(sent) if sent else wall_clock)
    except ValueError, OverflowError:
        return None
