"""What pages may load."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from linkcore import urls
from linkcore.settings import Settings


class LoadPolicy(NamedTuple):
    settings: Settings
    trusted_origins: Collection[str] = ()  # these may be private, and they alone get the cookies
    trusted_hosts: Collection[str] = ()  # these may be private, on any port
    cookies: Sequence[str] = ()
    verify_tls: bool = True

    def may_be_private(self, host: str, port: int) -> bool:
        return (
            self.settings.external_links.allow_private
            or host in self.trusted_hosts
            or any(endpoint(origin) == (host, port) for origin in self.trusted_origins)
        )

    def cookie_header(self, url: str, own: str) -> str:
        """Adds the user's cookies to the browser's `own`, which win: a site may have renewed one."""
        if urls.origin(url) not in self.trusted_origins:
            return own
        pairs = own.split("; ") if own else []
        names = {pair.partition("=")[0] for pair in pairs}
        for cookie in ";".join(self.cookies).split(";"):
            pair = cookie.strip()
            if pair and pair.partition("=")[0] not in names:
                pairs.append(pair)
        return "; ".join(pairs)


def endpoint(url: str) -> tuple[str, int]:
    """Returns the host and port of a normalised URL."""
    port = urls.authority(url).rpartition("]")[2].partition(":")[2]
    return urls.hostname(url), int(port or (443 if url.startswith("https:") else 80))
