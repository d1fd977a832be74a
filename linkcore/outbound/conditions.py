"""Tests the run's own way onto the web: whether the resolver works, and whether a portal answers for all."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from linkcore import log, urls
from linkcore.net import guard
from linkcore.net.fetch import START_OF_PAGE, Fetcher
from linkcore.net.network import Network
from linkcore.net.tasks import Call, CallError, Shared, Together
from linkcore.verdict.evidence import Evidence
from linkcore.verdict.network import (
    FEWEST_HOSTS,
    Fingerprint,
    Reply,
    Resolver,
    are_alike,
    fingerprint_of,
    knows_too_few_names,
    portal_suspects,
    reply_of,
)

_CONTROLS = 3
_FEWEST_FAILURES = 3  # to blame the resolver, where no name is known to exist
_TIMEOUT_S = 5.0

_MADE_UP_PATH = "/linkguard-no-such-page"
_PORTAL_CONTROLS = 2


class ResolverTest(NamedTuple):
    resolver: Resolver
    lapsed: frozenset[str] = frozenset()
    recovered: frozenset[str] = frozenset()  # they resolve after all


def examine_resolver(
    network: Network, unknown: set[str], failed: set[str], known: Iterable[str]
) -> ResolverTest:
    """Tests whether the resolver works, so that its "no such host" can be believed.

    Of the names that `failed`, the `unknown` were said not to exist. The `known` have resolved before.
    """
    existing = [name for name in dict.fromkeys(known) if _needs_dns(name) and name not in failed]
    controls = existing[:_CONTROLS]
    if not controls and _needs_dns(network.site_host):
        controls = [network.site_host]
    outcome = ResolverTest(Resolver.UNTESTED)

    async def examine() -> None:
        nonlocal outcome
        if await _mostly_resolve(controls):
            found = await _look_up(unknown)
            lapsed = frozenset(name for name in unknown if found.get(name) is False)
            recovered = frozenset(name for name in unknown if found.get(name))
            if knows_too_few_names(lapsed, [*existing, *recovered]):
                outcome = ResolverTest(Resolver.RESTRICTED, recovered=recovered)
                return
            if not lapsed or await _mostly_resolve(controls):
                outcome = ResolverTest(Resolver.WORKS, lapsed, recovered)
                return
        if existing or len(failed.union(controls)) >= _FEWEST_FAILURES:
            outcome = ResolverTest(Resolver.FAILS)

    network.run_even_if_late(examine())
    log.debug("resolver, tested with %s: %s", ", ".join(controls) or "no name", outcome.resolver.name)
    return outcome


def _needs_dns(host: str) -> bool:
    return bool(host) and not (guard.is_address(host) or f".{host}".endswith(".localhost"))


async def _mostly_resolve(names: Collection[str]) -> bool:
    found = await _look_up(names)
    return 2 * sum(found.values()) > len(names)


async def _look_up(names: Collection[str]) -> dict[str, bool]:
    """Whether each exists. A name is left out if the resolver would not say."""
    found: dict[str, bool] = {}

    async def look_up(name: str) -> None:
        try:
            await Call(partial(guard.addresses, name, allow_private=True), timeout_s=_TIMEOUT_S)
            found[name] = True
        except (OSError, UnicodeError, CallError) as error:
            if guard.is_no_such_host(error):
                found[name] = False

    await Together([look_up(name) for name in names])
    return found


def is_behind_portal(
    fetcher: Fetcher, evidence: Mapping[str, Evidence], known_good: Sequence[str]
) -> bool | None:
    """Whether one portal answers for all hosts; None if several look alike and time ran out.

    The `known_good` links worked on an earlier run.
    """
    suspects = portal_suspects(evidence)[:FEWEST_HOSTS]
    hosts = set(map(urls.hostname, suspects))
    controls = {urls.hostname(url): url for url in known_good if urls.hostname(url) not in hosts}
    if not suspects or len(suspects) + len(controls) < FEWEST_HOSTS:
        return False
    # The made-up URL goes first, since on the open web it settles the matter.
    links = [urls.origin(suspects[0]) + _MADE_UP_PATH, *suspects, *list(controls.values())[:_PORTAL_CONTROLS]]
    expected = fingerprint_of(evidence[suspects[0]].answer)
    found = None if len(suspects) == FEWEST_HOSTS else False

    async def compare() -> None:
        nonlocal found
        found = await _all_reply_alike(fetcher, links, expected)

    fetcher.scheduler.add(links[0], compare())
    fetcher.scheduler.run()
    log.debug("hosts such as that of %s look alike; behind a portal: %s", suspects[0], found)
    return found


async def _all_reply_alike(fetcher: Fetcher, links: list[str], expected: Fingerprint) -> bool:
    first = None
    for url in links:
        reply = await Shared(("portal", url), partial(_reply, fetcher, url))
        if reply is None:
            return False
        first = first or reply
        if reply.fingerprint != expected or not are_alike(first, reply):
            return False
    return True


async def _reply(fetcher: Fetcher, url: str) -> Reply | None:
    """Returns what a URL shows, or None for a download, which is nothing that a portal would show."""
    fetched = await fetcher.fetch(url, "GET", START_OF_PAGE, follows_refresh=True)
    if not fetched.response.is_text:
        return None
    return reply_of(fetched.answer, fetched.response.body.decode(errors="replace"))
