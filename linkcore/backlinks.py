"""`links`: who links to a page, a heading, a URL or a host."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from linkcore import urls
from linkcore.context import Run
from linkcore.errors import LinkguardError
from linkcore.extra_files.check import extra_files, targets_in
from linkcore.extra_files.relative import path_of_target
from linkcore.files import is_under
from linkcore.generators.base import Project
from linkcore.model import Finding, Use
from linkcore.settings import Settings
from linkcore.site.files import SiteFiles
from linkcore.site.read import all_links, require_build
from linkcore.source import is_document
from linkcore.source.github import github_slug

Matcher = Callable[[str], bool]  # of a link's absolute URL, without its fragment


class Listing(NamedTuple):
    typed: list[Finding]  # one for each place in a source
    generated: list[Finding]  # by a theme or a plugin; one for each target


def list_links(project: Project, settings: Settings, wanted: str | None, *, quiet: bool) -> Listing:
    """Finds where the built site links to what is wanted, or else all its links. It judges none."""
    project.require_fresh_build()
    with Run(project, replace(settings, severity={}, since=""), quiet=quiet) as run:
        require_build(run.site)
        files = run.site.files
        is_wanted = _selector(run, files, wanted)
        uses = defaultdict(list)
        run.progress.stage("reading the links")
        for target, use in _every_link(run, files):
            if is_wanted(target) and not _is_in_a_table_of_contents(use, run):
                uses[target].append(use)
        run.progress.stage("finding the lines")
        outbound = {target for target in uses if _is_outbound(target, files)}
        places = list(map(Finding.redacted, run.locator.places_of(uses, outbound)))
        if not run.site.sources.are_known():
            return Listing(places, [])
    return Listing([place for place in places if not place.built_at], _one_for_each_target(places))


def _every_link(run: Run, files: SiteFiles) -> Iterator[tuple[str, Use]]:
    yield from all_links(files)
    for path in extra_files(run.site, notes=[]):
        yield from targets_in(path, run.site.sources, files.url)


def _is_in_a_table_of_contents(use: Use, run: Run) -> bool:
    """Whether a `#` link is one that its page's source does not type.

    Such a link follows its heading by itself, and could be taken for one that another page types.
    """
    if use.outside or not use.url.startswith("#"):
        return False
    parts = run.site.parts_of(use.page)
    if not parts or parts[0].source.includes:
        return False
    return use.url not in parts[0].source.text and urls.decode(use.url) not in parts[0].source.text


def _is_outbound(target: str, files: SiteFiles) -> bool:
    return urls.is_web(target) and not target.startswith(files.url)


def _one_for_each_target(places: list[Finding]) -> list[Finding]:
    by_target = defaultdict(list)
    for place in places:
        if place.built_at and not place.url.startswith("#"):
            by_target[place.target].append(place)
    merged = []
    for _, same in sorted(by_target.items()):
        pages = {page for place in same for page in place.pages}
        merged.append(replace(same[0], pages=tuple(sorted(pages))))
    return merged


def _selector(run: Run, files: SiteFiles, wanted: str | None) -> Callable[[str], bool]:
    if wanted is None:
        return lambda target: not target.startswith(("data:", "javascript:"))
    name, _, heading = wanted.partition("#")
    if os.path.exists(wanted):
        name, heading = wanted, ""
    is_the_place = cache(_matcher(run, files, name))
    anchors = {urls.decode(heading), github_slug(heading)}

    def is_wanted(target: str) -> bool:
        url, _, fragment = target.partition("#")
        return (not heading or urls.decode(fragment) in anchors) and is_the_place(url)

    return is_wanted


def _matcher(run: Run, files: SiteFiles, name: str) -> Matcher:
    if urls.is_web(name):
        return _url_matcher(files, name)
    for start in (Path.cwd(), run.project.root, run.site.sources.content_dir):
        if name and os.path.exists(path := os.path.join(start, name)) and name != "/":
            return _file_matcher(run, files, os.path.realpath(path))
    if name.startswith("/"):
        return _url_matcher(files, urls.origin(files.url) + name)
    host, _, path = name.partition("/")
    if not _may_be_a_host(host):
        raise LinkguardError(f"{name} is no file here; name a source file, a URL or a host")
    if path:
        return _url_matcher(files, f"https://{name}")
    return _host_matcher(host.lower())


def _may_be_a_host(name: str) -> bool:
    is_source = is_document(name) or name.lower().endswith(".png")
    return ("." in name or name.startswith("localhost")) and not is_source and not name.startswith(".")


def _file_matcher(run: Run, files: SiteFiles, path: str) -> Matcher:
    """Returns a test for links to a source, a built file, another file of the repository or a folder."""
    site = run.site

    def matches(url: str) -> bool:
        if (in_repository := path_of_target(url)) is not None:
            origins = [site.sources.readable_folder / in_repository]
        elif urls.is_web(url) and (built := files.file_at(url)):
            source = site.source_of(built) or os.path.join(site.sources.content_dir, built)
            origins = [Path(source), Path(str(run.project.site_dir), built)]
        else:
            return False
        return any(is_under(os.path.realpath(origin), path) for origin in origins)

    return matches


def _url_matcher(files: SiteFiles, text: str) -> Matcher:
    wanted = urls.resolve(text)
    if wanted is None:
        raise LinkguardError(f"{text} is not a valid URL")
    if built := files.file_at(wanted):
        return lambda url: urls.is_web(url) and files.file_at(url) == built
    address = _address(wanted)
    if "?" in wanted:
        return lambda url: _address(url) == address
    return lambda url: _address(url.partition("?")[0]) == address


def _address(url: str) -> str:
    return url.partition("://")[2].removesuffix("/")


def _host_matcher(host: str) -> Matcher:
    def matches(url: str) -> bool:
        if not urls.is_web(url):
            return False
        return urls.authority(url) == host or f".{urls.hostname(url)}".endswith(f".{host}")

    return matches
