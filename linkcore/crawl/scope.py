"""Which URLs belong to the crawled site."""

import re

from linkcore import urls


class Scope:
    """The start URL's origin and folder."""

    def __init__(self, start: str, site_url: str) -> None:
        self.origin = urls.origin(start)
        path = urls.path(start)
        folder, _, name = path.rpartition("/")
        self.root = self.origin + (folder if re.search(r"\.[A-Za-z]{2,5}$", name) else path.rstrip("/")) + "/"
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
