"""What a host's refusals have shown, and so when it may next be asked. It is pure: callers pass the time."""

from bisect import bisect, insort
lazy from email.utils import mktime_tz, parsedate_tz

from msgspec import Struct

from linkcore import urls
from linkcore.net.tasks import Request, Response

MAX_WAIT_S = 60.0  # what asks for longer is left for the next run
_MAX_REPEATED_WAIT_S = 20.0
_MAX_STRIKES = 3
_MARGIN = 1.02  # requests do not all take equally long to arrive
_SHORTENING = 0.85
_BEARABLE_RATE = 5.0  # requests a second

RATE_LIMITED = "rate-limited for longer than is worth waiting"
_MOST_KINDS = 3  # with more, the limit is on the whole host
_MAX_LONG_REFUSALS = 12  # more than one burst
_SIGN_OF_SHEDDING = 3  # URLs that got a 503
_TRIAL_PAUSE_S = 1.0


class Pace:
    """A refusal pauses the host, and teaches a quota: as many requests as it had just accepted.

    Where the host does not say how long to wait, the span is shortened until it objects.
    """

    def __init__(self, quota: int = 0, span_s: float = 0.0) -> None:
        self.quota, self.span_s = quota, span_s  # at most so many requests in any such span; 0 is no limit
        self.rate_limit_count = 0  # refusals in this run, a burst counting as one
        self._accepted: list[float] = []  # when they were sent
        self._not_before = 0.0
        self._waited_s = 0.0
        self._struck_at = self._window_start = -1.0
        self._strikes = 0  # in a row
        self._since_strike = 0  # requests accepted
        self._may_shorten = False  # the span is a guess
        self._was_shortened = False

    def next_start(self, active: int) -> float | None:
        """Returns when the next request may start, or None if that depends on one that is under way."""
        if not self.quota or len(self._accepted) + active < self.quota:
            return self._not_before
        if active >= self.quota:
            return None
        return max(self._not_before, self._accepted[active - self.quota] + self.span_s * _MARGIN)

    def pause_until(self, when: float) -> None:
        self._not_before = max(self._not_before, when)

    def accepted(self, sent_at: float) -> None:
        """Notes a request that the host has accepted, and speeds up after enough of them."""
        insort(self._accepted, sent_at)
        if sent_at <= self._struck_at:
            self._learn()
            return
        self._strikes, self._waited_s = 0, 0.0
        self._since_strike += 1
        if not self.quota:
            return
        if self.rate_limit_count == 1 and self._since_strike % (6 * self.quota) == 0:
            self.quota += self.quota // 4 + 1
        elif self.rate_limit_count > 1 and self._may_shorten and self._since_strike % self.quota == 0:
            self.span_s *= _SHORTENING
            self._was_shortened = True

    def refused(self, sent_at: float, now: float, retry_after_s: float | None) -> bool:
        """Notes a refusal, and returns whether the host is still worth waiting for."""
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
            self.rate_limit_count += 1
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
        """Sets the quota to what the host had just accepted.

        One 429 may be chance, so a crippling quota holds only once a second has confirmed it.
        """
        accepted = len(self._accepted) - bisect(self._accepted, self._window_start)
        if accepted and (self.rate_limit_count > 1 or accepted >= _BEARABLE_RATE * self.span_s):
            self.quota = accepted


def retry_after(headers: dict[str, str], wall_clock: float) -> float | None:
    """Returns the seconds that Retry-After asks for, in either of its forms."""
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


class Limit(Struct, frozen=True):
    """A host's rate of at most `quota` requests in any `span_s`. The cache keeps it for later runs."""

    quota: int = 0  # 0 is no limit
    span_s: float = 0.0
    kinds: frozenset[str] | None = frozenset()  # of path; None is all of them


def kind_of_path(url: str) -> str:
    """Returns the folder that tells a URL's kind: the first, or the third as in /owner/project/blob/."""
    folders = urls.path(url).split("/")[1:-1]
    if "-" in folders[:-1]:  # GitLab's mark for the end of the project's name
        return folders[folders.index("-") + 1]
    if len(folders) >= 3:
        return folders[2]
    return folders[0] if folders else ""


class Throttle:
    def __init__(self, limit: Limit) -> None:
        self.pace = Pace(limit.quota, limit.span_s)
        self.kinds = limit.kinds
        self.given_up = False  # on the limited paths
        self.may_be_host_wide = False  # no other path has been served since the last refusal
        self._refused_at = 0.0
        self._long_refusals = 0  # in a row
        self._unavailable: dict[str, str] = {}  # URL: the method that got a 503
        self._served_methods: set[str] = set()  # some hosts answer 503 to every HEAD
        self._sheds_load = False
        self._has_paused = False

    @property
    def learned(self) -> Limit | None:
        if self.pace.quota and self.pace.rate_limit_count:
            return Limit(self.pace.quota, self.pace.span_s, self.kinds)
        return None

    def limits(self, url: str) -> bool:
        if self.kinds is None:
            return True
        return bool(self.kinds) and kind_of_path(url) in self.kinds

    def record(self, request: Request, response: Response, now: float) -> None:
        if response.status == 503:
            self._note_unavailable(request, now)
        elif response.status != 429:
            self._note_served(request, response.sent_at)

    def is_refusal(self, response: Response) -> bool:
        """Whether a response asks for fewer requests.

        A 503 is one only from a host that has served, a moment later, what it had refused so.
        """
        return response.status == 429 or (response.status == 503 and self._sheds_load)

    def slow_down(self, url: str, sent_at: float, now: float, retry_after_s: float | None) -> bool:
        """Pauses paths like this one, and returns whether the refused request is worth repeating."""
        self._limit_paths_like(url, now)
        if retry_after_s is not None and retry_after_s > MAX_WAIT_S:  # which may hold for that URL alone
            self._long_refusals += 1
            if self._long_refusals >= _MAX_LONG_REFUSALS:
                self.given_up = True
            return False
        if not self.pace.refused(sent_at, now, retry_after_s):
            self.given_up = True
        return not self.given_up

    def _limit_paths_like(self, url: str, now: float) -> None:
        if self.kinds is None or self.limits(url):
            return
        self.kinds |= {kind_of_path(url)}
        self.may_be_host_wide, self._refused_at = True, now
        if len(self.kinds) > _MOST_KINDS:
            self.kinds = None

    def _note_served(self, request: Request, sent_at: float) -> None:
        self._served_methods.add(request.method)
        if self._has_paused and self._unavailable.get(request.url) in self._served_methods:
            self._sheds_load = True
        if self.limits(request.url) or not self.kinds or sent_at <= self._refused_at:
            self._long_refusals = 0
            self.pace.accepted(sent_at)
        else:
            self.may_be_host_wide = False

    def _note_unavailable(self, request: Request, now: float) -> None:
        """Notes a 503, and after a few of them pauses once.

        One pause shows whether the pages are down, or the host wants fewer requests.
        """
        self._unavailable.setdefault(request.url, request.method)
        is_worth_a_trial = (
            request.method in self._served_methods and len(self._unavailable) >= _SIGN_OF_SHEDDING
        )
        if is_worth_a_trial and not self._has_paused:
            self._has_paused = True
            self._limit_paths_like(request.url, now)
            self.pace.pause_until(now + _TRIAL_PAUSE_S)
