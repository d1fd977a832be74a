"""The first stage: from a built site, or from sources alone, to their links."""

from linkcore.context import Run
from linkcore.links import Links
lazy from linkcore.locate.unbuilt import links_to_unpublished
lazy from linkcore.site.documents import EarlyDocuments
lazy from linkcore.site.read import read_site


def read_links(run: Run, *, outline: bool = False, early: EarlyDocuments | None = None) -> Links:
    if run.project.site_dir is None:
        return Links.of_sources(run.sources.links(), run.settings)
    links = read_site(run.project, run.settings, run.progress, outline=outline, early=early)
    if run.project.unpublished.get(""):
        for problem in links_to_unpublished(run.sources.layout):
            links.add_placed(problem)
    return links
