"""Who gets a bot's User-Agent in place of the usual one, which starts like a browser's."""

from functools import cached_property
lazy from importlib.metadata import version

from linkcore import log, urls
from linkcore.net import guard
from linkcore.settings import Settings
from linkcore.verdict.hosts import wants_bot_agent
from linkcore.verdict.walls import ANUBIS


class UserAgents:
    def __init__(self, settings: Settings) -> None:
        self._site_url = settings.site_url
        self._behind_anubis: set[str] = set()

    def header(self, url: str) -> dict[str, str]:
        """Empty for the usual agent."""
        if wants_bot_agent(url) or urls.authority(url) in self._behind_anubis:
            return {"User-Agent": self._bot_agent}
        return {}

    def changes_for(self, url: str, wall: str) -> bool:
        """Anubis challenges what claims to be a browser, and by its design admits programs that do not."""
        if wall != ANUBIS:
            return False
        log.debug("%s is behind Anubis, so it is asked with a bot's User-Agent", url)
        self._behind_anubis.add(urls.authority(url))
        return True

    @cached_property
    def _bot_agent(self) -> str:
        """Policies ask for a contact. The site whose links are checked is one, if it is public."""
        comment = "link checker bot"
        site = urls.resolve(self._site_url) or ""
        if (
            urls.is_web(site)
            and not site.startswith(urls.NO_SITE)
            and not guard.is_local(urls.hostname(site))
        ):
            comment += f"; +{urls.origin(site)}{urls.path(site)}"
        return f"linkguard/{version('site-linkguard')} ({comment})"
