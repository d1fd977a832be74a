"""Which URLs belong to the crawled site."""

import re

from linkcore import urls


class Scope:
    """The start URL's origin and folder."""

    def __init__(self, start: str, end: str, site_url: str) -> None:
        """`end` is where the start URL led. A home page that sends us deeper does not narrow the crawl."""
        self.origin = urls.origin(end)
        self.root = self.origin + _root_path(urls.path(start), urls.path(end))
        # On a staging site, links to the deployed one mean the staged pages, as they do in a build.
        deployed = site_url or self.root
        self._deployed = deployed.partition(":")[2]
        self._staged = self.root
        if urls.path(self.root).startswith(urls.path(deployed)):
            self._staged = self.origin + urls.path(deployed)

    def localise(self, url: str) -> str:
        rest = url.partition(":")[2]
        if rest.startswith(self._deployed) and urls.is_web(url):
            return self._staged + rest.removeprefix(self._deployed)
        return url

    def holds(self, url: str) -> bool:
        return url.startswith(self.root) or urls.without_query(url) == self.root[:-1]


def _root_path(start: str, end: str) -> str:
    folder, _, name = start.rpartition("/")
    names_a_file = re.search(r"\.[A-Za-z]{2,5}$", name)
    asked = folder + "/" if names_a_file else start.rstrip("/") + "/"
    if (end + "/").startswith(asked):
        return asked
    return end.rpartition("/")[0] + "/"
