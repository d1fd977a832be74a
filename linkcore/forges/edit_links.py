"""Tries a few of the pages' edit links. They all come from one setting, so a fault in them is one finding."""

import re
from collections.abc import Callable

from linkcore import urls
from linkcore.forges.link_forms import PageKind, read
from linkcore.generators.base import Project
from linkcore.links import Links
from linkcore.model import Problem, Use, Verdict
from linkcore.verdict.repository import wrong_edit_links

Check = Callable[[list[str]], dict[str, Verdict | None]]


def judge_edit_links(project: Project, links: Links, check: Check) -> list[Problem]:
    """Returns one problem if the pages' edit links lead nowhere.

    One page may be new, or made by a plugin, so the first, the middle and the last must all fail.
    """
    shown = sorted(
        url for url in project.edit_links if links.is_skipped(url) and not links.settings.ignores(url)
    )
    if not shown:
        return []
    samples = {}
    for url in (shown[0], shown[len(shown) // 2], shown[-1]):
        if view := _file_page(url):
            samples[view] = url
    verdicts = check(list(samples)) if samples else {}
    if not verdicts or not all(verdict and verdict.kind == "dead" for verdict in verdicts.values()):
        return []
    target = next(iter(samples.values()))
    pages = [page for page, source in project.page_sources.items() if source == project.edit_links[target]]
    verdict = wrong_edit_links(project.edit_setting)
    place = project.generator.place_of_setting(project, project.edit_setting)
    return [Problem(target, verdict, [Use(page, target) for page in pages], outbound=True, place=place)]


def _file_page(edit_url: str) -> str | None:
    """Returns the URL that shows the file of an edit link.

    An edit link sends strangers to a login page, whether or not the file is there.
    """
    if not urls.is_web(edit_url):
        return None
    url = re.sub(r"^(\w+://(?:[^/]+/){3,}?)edit/", r"\1blob/", edit_url).replace("/_edit/", "/src/branch/", 1)
    link = read(url)
    return url if link and link.kind is PageKind.FILE else None
