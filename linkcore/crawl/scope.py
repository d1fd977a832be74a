"""Which URLs belong to the crawled site."""

import re

from linkcore import urls


class Scope:
    """The start URL's origin and folder."""

    def __init__(self, start: str, end: str, site_url: str) -> None:
        """`end` is where the start URL led. A home page that sends us deeper does not narrow the crawl."""
        self.origin = urls.origin(end)
        folder, _, name = urls.path(start).rpartition("/")
        asked = (folder if re.search(r"\.[A-Za-z]{2,5}$", name) else urls.path(start).rstrip("/")) + "/"
        is_within = (urls.path(end) + "/").startswith(asked)
        self.root = self.origin + (asked if is_within else urls.path(end).rpartition("/")[0] + "/")
        # On a staging site, links to the deployed one mean the staged pages, as they do in a build.
        deployed = site_url or self.root
        same_layout = urls.path(self.root).startswith(urls.path(deployed))
        self._deployed = deployed.partition(":")[2]
        self._staged = self.origin + urls.path(deployed) if same_layout else self.root

    def localise(self, url: str) -> str:
        rest = url.partition(":")[2]
        if urls.is_web(url) and rest.startswith(self._deployed):
            return self._staged + rest.removeprefix(self._deployed)
        return url

    def holds(self, url: str) -> bool:
        return url.startswith(self.root) or url.partition("?")[0] == self.root[:-1]
