"""`crawl`: a live site through the same verdicts and reports as a built one."""

from linkcore import urls
from linkcore.crawl.resolve import judge_walk
from linkcore.crawl.walk import Walk
from linkcore.errors import LinkguardError
from linkcore.model import Project, Result
from linkcore.net import guard
from linkcore.run.session import Session
from linkcore.settings import Settings


def crawl(address: str, project: Project, settings: Settings, *, browser: bool, quiet: bool) -> Result:
    start = urls.resolve(address)
    if not start or not urls.is_web(start):
        raise LinkguardError(f"{urls.redact(address)} is not a URL that starts with https:// or http://")
    if settings.offline and not guard.is_local(urls.hostname(start)):
        raise LinkguardError("offline, only a local site can be crawled")
    with Session(project, settings, quiet=quiet) as session:
        session.online = session.online and settings.crawler.check_extern
        walk = Walk(session.network.fetcher, session.progress)
        first = walk.begin(start)
        if browser:
            origin = walk.scope.origin
            walk.render = session.start_browser({origin} & session.network.access.trusted).document
        walk.run(first)
        session.sources.add_served(walk.bodies)
        session.check_outbound(judge_walk(walk, settings))
        session.conclude(session.findings())
    return session.result
