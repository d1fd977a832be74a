"""`check` and `baseline`, and the list of live links that `archive --outbound` captures."""

from linkcore import urls
from linkcore.errors import LinkguardError
from linkcore.files import in_project
from linkcore.model import UNSETTLED, Project, Result
from linkcore.run.session import Session
from linkcore.settings import Settings


def check(project: Project, settings: Settings, *, browser: bool = False, quiet: bool = True) -> Result:
    with Session(project, settings, quiet=quiet) as session:
        links = session.read_links()
        if browser and session.online:
            session.start_browser()
        session.check_outbound(links)
        session.conclude(session.findings())
    return session.result


def accept(project: Project, settings: Settings, *, quiet: bool) -> tuple[int, Result]:
    """Writes the baseline, and returns the number of findings that it accepts."""
    from linkcore.baseline import write_baseline

    if not settings.baseline:
        raise LinkguardError("`baseline` is empty; set it to the file to write")
    with Session(project, settings, quiet=quiet) as session:
        session.check_outbound(session.read_links())
        session.conclude(session.findings(), baseline=False)
    if session.result.interrupted:
        raise KeyboardInterrupt
    # These come and go with the network, and would churn the file without ever failing a run.
    failing = set(map(id, session.result.failing()))
    findings = [f for f in session.result.findings if f.kind not in UNSETTLED or id(f) in failing]
    path, root = in_project(project.root, settings.baseline), project.root
    write_baseline(path, findings, lambda old: not session.judged(old), settings.site_url, root)
    return len(findings), session.result


def live_outbound(project: Project, settings: Settings, *, quiet: bool) -> list[str]:
    with Session(project, settings, quiet=quiet) as session:
        if not session.online:
            raise LinkguardError("outbound links are turned off, by `offline` or `external_links.enabled`")
        session.check_outbound(session.read_links())
    if session.result.interrupted:
        raise KeyboardInterrupt
    from linkcore.verdict.soft404 import needs_javascript

    # A page that needs JavaScript is just what a browser's capture is for.
    doubted = (*UNSETTLED, "dead", "suspect")
    live = (
        url for url, v in session.verdicts.items() if not v or v.kind not in doubted or needs_javascript(v)
    )
    return sorted(set(map(urls.page_of, live)))
