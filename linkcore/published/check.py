"""The stage that compares the build with the site that is live, and leaves an inventory for the next."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from linkcore import log, urls
from linkcore.context import Run
from linkcore.errors import LinkguardError
from linkcore.extract.limits import MAX_BYTES
from linkcore.files import in_project, leads_out, readable_folder, require_inside, write_atomically
from linkcore.model import Finding
from linkcore.published import inventory
from linkcore.published.compare import losses
from linkcore.published.copies import DeployedSite, Download, FolderCopy, GitCopy, LiveSite, Unavailable
from linkcore.published.inventory import inventory_of
from linkcore.published.survey import read_copy
from linkcore.site.map import SiteMap
lazy from linkcore.published.findings import LossReporter


class Comparison(NamedTuple):
    findings: Sequence[Finding] = ()
    old_page: Callable[[str], bytes | None] = lambda _: None  # the published HTML of a built file
    notes: Sequence[str] = ()
    compared: bool = False


def compare_published(run: Run) -> Comparison:
    """Compares the build with the live site. Its findings say what is gone, but not yet where it went."""
    run.progress.stage("comparing with the published site")
    site = run.site
    try:
        live = _read_live_site(run, site)
    except Unavailable as why:
        return Comparison(notes=[urls.redact(f"not compared with the published site: {why}")])
    lost = losses(live.inventory, site)
    if not lost:
        return Comparison((), live.page, live.notes, compared=True)
    findings, notes = LossReporter(live.inventory, site, run.git).report(lost)
    return Comparison(findings, live.page, [*live.notes, *notes], compared=True)


def write_inventory(site: SiteMap) -> list[str]:
    """Returns a note if it cannot. The links must have been read with their outline."""
    folder = site.project.site_dir
    assert folder
    path = folder / inventory.FILE
    try:
        require_inside(path, folder)
        write_atomically(path, inventory.encode(inventory_of(site)))
    except OSError as error:
        return [f"cannot write {inventory.FILE} into the site: {error.strerror}"]
    log.debug("wrote %s", path)
    return []


def _read_live_site(run: Run, site: SiteMap) -> LiveSite:
    """Reads the site that `published` names: a git ref, a URL or a folder. Raises Unavailable."""
    place, project = run.settings.published, run.project
    if place is True:
        if not run.settings.site_url:
            raise Unavailable("`published` is true, and there is no site_url")
        place = run.settings.site_url
    assert place
    if place.startswith("git:") and "://" not in place:
        return read_copy(GitCopy(run.git, place.removeprefix("git:")), site)
    if "://" in place:
        return DeployedSite(_address(place), site, partial(_download, run)).read()
    folder = in_project(project.root, place)
    if os.path.realpath(folder) == os.path.realpath(project.site_dir or ""):
        raise LinkguardError(f"`published` names the build itself ({place}); name a copy of the live site")
    if leads_out(folder, readable_folder(project.root)):
        raise Unavailable(f"{place} is a symlink that leads out of the project")
    return read_copy(FolderCopy(folder, place), site)


def _address(text: str) -> str:
    url = urls.resolve(text)
    if url is None or not urls.is_web(url):
        raise LinkguardError(
            "`published` must be true, a folder, git:REF, or a URL that starts with https://"
        )
    return urls.as_folder(url)


def _download(run: Run, addresses: list[str]) -> list[Download]:
    """Fetches URLs of the deployed site, never from the cache, since a deployment may have come since."""
    if run.settings.offline:
        raise Unavailable("the run is offline")
    downloads = dict.fromkeys(addresses, Download(trouble="no answer came in time"))

    async def download(url: str) -> None:
        fetched = await run.network.fetcher.fetch(url, "GET", MAX_BYTES, binary=True)
        answer, response = fetched.answer, fetched.response
        if answer.works and response.whole:
            downloads[url] = Download(response.body)
        elif answer.fault or answer.works:
            downloads[url] = Download(trouble=answer.detail or answer.fault or "the answer was cut short")
        elif answer.status in (403, 404, 410) and not answer.wall:  # a bucket says 403 of an absent file
            downloads[url] = Download(is_gone=answer.is_gone)
        else:
            downloads[url] = Download(trouble=f"HTTP {answer.status}")

    for url in downloads:
        run.network.scheduler.add(url, download(url))
    run.network.scheduler.run()
    return [downloads[url] for url in addresses]
