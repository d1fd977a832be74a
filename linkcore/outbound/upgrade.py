"""Finds the http:// links whose https:// twin serves the same thing."""

from collections.abc import Iterable

from linkcore import log, urls
from linkcore.net.fetch import WHOLE_PAGE, Fetcher
from linkcore.net.tasks import Response
from linkcore.verdict.pages import is_same_page
from linkcore.verdict.redirects import is_cosmetic

_FILE_HEADERS = ("content-length", "last-modified")


def secure_twins(fetcher: Fetcher, links: Iterable[str]) -> set[str]:
    """Asks for each link by both schemes, and returns those that https:// serves alike."""
    same: set[str] = set()

    async def task(url: str) -> None:
        if await _has_twin(fetcher, url):
            same.add(url)
        else:
            log.debug("%s keeps its scheme: https:// does not serve the same", url)

    for url in set(map(urls.without_fragment, links)):
        fetcher.scheduler.add(url, task(url))
    fetcher.scheduler.run()
    return same


def twin_of(url: str) -> str:
    return "https" + url.removeprefix("http")


async def _has_twin(fetcher: Fetcher, url: str) -> bool:
    twin = twin_of(url)
    secure = await fetcher.ask(twin, "GET", WHOLE_PAGE)
    if not secure.works or not is_cosmetic(secure.link, secure.url):
        return False
    plain = await fetcher.ask(url, "GET", WHOLE_PAGE)
    if not plain.works or plain.is_file != secure.is_file:
        return False
    if plain.url == secure.url:
        return True
    if plain.is_file:
        ours = await fetcher.fetch(url, "GET", WHOLE_PAGE)
        theirs = await fetcher.fetch(twin, "GET", WHOLE_PAGE)
        return _is_same_file(ours.response, theirs.response)
    if plain.page is None or (plain.page.cut_short and not plain.page.words):
        return False  # it could not be read
    if is_same_page(plain, [secure]):
        return True
    again = await fetcher.ask(twin, "GET", WHOLE_PAGE)  # shows what differs on every fetch
    return is_same_page(plain, [secure, again])


def _is_same_file(ours: Response, theirs: Response) -> bool:
    """Whether two answers are the same file.

    Only text has its body read, so other files go by their headers.
    """
    if ours.media_type != theirs.media_type or ours.body != theirs.body:
        return False
    if any(ours.headers.get(name) != theirs.headers.get(name) for name in _FILE_HEADERS):
        return False
    return bool(ours.body) or any(name in ours.headers for name in _FILE_HEADERS)
