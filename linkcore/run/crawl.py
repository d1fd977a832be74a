"""`crawl`: a live site through the same verdicts and reports as a built one."""

from contextlib import nullcontext

from linkcore import urls
from linkcore.context import Run
from linkcore.crawl.site import read_walk
from linkcore.crawl.walk import Walk
from linkcore.errors import LinkguardError
from linkcore.generators.base import Project
from linkcore.model import Result
from linkcore.net import guard
from linkcore.processes import on_one_core
from linkcore.run.pipeline import conclude, find, judge
from linkcore.settings import Settings
lazy from linkcore.outbound.rendering import start_browser


def crawl(address: str, project: Project, settings: Settings, *, browser: bool, quiet: bool) -> Result:
    start = urls.resolve(address)
    if not start or not urls.is_web(start):
        raise LinkguardError(f"{urls.redact(address)} is not a URL that starts with https:// or http://")
    if settings.offline and not guard.is_local(urls.hostname(start)):
        raise LinkguardError("offline, only a local site can be crawled")
    with nullcontext() if browser else on_one_core(), Run(project, settings, quiet=quiet) as run:
        walk = Walk(run.network.fetcher, run.progress)
        first = walk.begin(start)
        rendering = None
        if browser:
            rendering = start_browser(run, {walk.scope.origin} & run.network.access.trusted)
            walk.render = rendering.document
        walk.run(first)
        run.sources.add_served(dict(walk.bodies))
        links = read_walk(walk, project, settings)
        judged = judge(run, "crawl", links, ask=settings.crawler.check_extern)
        if rendering:
            judged = judged._replace(outbound=rendering.reconsider(judged.outbound))
        return conclude(run, judged, find(run, judged))
