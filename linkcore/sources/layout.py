"""Which files are the project's sources, and which built page each one became."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from linkcore import urls
from linkcore.model import Project
from linkcore.settings import Settings
from linkcore.sources.files import is_under, relative
from linkcore.sources.scan import format_of

DOCUMENTS = ("markdown", "rst", "html")
_INSTALLED = {"node_modules", "site-packages", "__pycache__", ".git"}
_GLOB_PARTS = {
    "**/": "(?:.*/)?",
    "**": ".*",
    "*": "[^/]*",
    "?": "[^/]",
    "[!": "[^",
    "[": "[",
    "]": "]",
    "-": "-",
}


def walk(folder: str, depth: int = 100) -> Iterator[str]:
    """The files under a folder, but for hidden ones and installed packages."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        # A symlink to a folder that the walk reaches anyway would only give its files a second name.
        is_alias = parent != folder and os.path.islink(parent) and is_under(real, os.path.realpath(folder))
        if (
            real in seen
            or is_alias
            or (parent != folder and ("pyvenv.cfg" in names or "conda-meta" in folders))
        ):
            folders.clear()
            continue
        seen.add(real)
        deeper = parent.count(os.sep) - folder.count(os.sep) < depth
        folders[:] = sorted(name for name in folders if deeper and name[0] != "." and name not in _INSTALLED)
        yield from (os.path.join(parent, name) for name in sorted(names) if name[0] != ".")


def is_installed(name: str) -> bool:
    return not _INSTALLED.isdisjoint(name.split("/"))


def route(path: str) -> str:
    """What a source and its page have in common: `A/index.md`, `a.html` and `a/` all give `a`."""
    stem = os.path.splitext(path)[0] if format_of(path) in DOCUMENTS else path
    return re.sub(r"(?:^|/)(?:_?index|readme)$", "", stem.lower()).strip("/").replace(" ", "-")


def _is_document(path: str) -> bool:
    return format_of(path) in DOCUMENTS and not path.endswith(".svg")


class Layout:
    def __init__(self, project: Project, settings: Settings) -> None:
        self.project = project
        self.settings = settings
        self.site_url = settings.site_url or urls.NO_SITE

    @cached_property
    def content(self) -> list[str]:
        """What `content` names; else the text sources in the generator's folder."""
        if self.settings.content:
            paths = (path for pattern in self.settings.content for path in self._matches(pattern))
            return list(dict.fromkeys(paths))
        return [path for path in self.content_tree if _is_document(path) or format_of(path) == "css"]

    @cached_property
    def content_tree(self) -> list[str]:
        """Every file that a link between sources can name."""
        if self.project.content_dir is None and not self.settings.content:
            return []
        return [path for path in walk(self.content_dir) if not is_under(path, self.project.site_dir)]

    @cached_property
    def content_dir(self) -> str:
        if self.project.content_dir or not self.settings.content:
            return str(self.project.content_dir or self.project.root)
        return self._split_glob(self.settings.content[0])[0]

    def is_content(self, real_path: str) -> bool:
        return real_path in self._real_content

    @cached_property
    def _real_content(self) -> set[str]:
        return set(map(os.path.realpath, self.content))

    def is_left_out(self, file: str) -> bool:
        """Whether the generator is known to have made no page of a document."""
        built = self.pages_by_source
        return format_of(file) in ("markdown", "rst") and bool(built) and file not in built

    def unbuilt_sources(self) -> list[str]:
        """What `--sources` checks."""
        if self.settings.content or self.project.content_dir:
            return self.content
        return list(filter(_is_document, walk(str(self.project.root))))

    def _split_glob(self, pattern: str) -> tuple[str, str]:
        """The folder that a glob starts in, and the rest of it."""
        whole = os.path.normpath(os.path.join(self.project.root, pattern))
        if os.path.isdir(whole):
            return whole, "**"
        fixed = re.split(r"[*?\[]", pattern)[0].rpartition("/")
        folder = os.path.normpath(os.path.join(self.project.root, fixed[0] + fixed[1]))
        return folder, pattern[len(fixed[0] + fixed[1]) :]

    def _matches(self, pattern: str) -> list[str]:
        folder, rest = self._split_glob(pattern.replace(os.sep, "/"))
        if os.path.isfile(path := os.path.join(folder, rest)):
            return [path]
        expression = re.sub(r"\*\*/?|\[!|.", lambda part: _GLOB_PARTS.get(part[0], re.escape(part[0])), rest)
        try:
            fits = re.compile(expression, re.S).fullmatch
        except re.error:
            return []
        paths = walk(folder) if "**" in rest else walk(folder, rest.count("/"))
        found = [p for p in paths if fits(relative(p, folder)) and (format_of(p) or not rest.endswith("*"))]
        # A wide glob takes in the built site only where that is all there is: a site written by hand.
        return [path for path in found if not is_under(path, self.project.site_dir)] or found

    @cached_property
    def shared(self) -> list[str]:
        paths = map(str, self.project.shared_sources)
        return [file for path in paths for file in (walk(path) if os.path.isdir(path) else [path])]

    def page_url(self, page: str) -> str:
        return page if urls.is_web(page) else urls.page_url(page, self.settings.site_url)

    def root_url(self, page: str) -> str:
        """The root of the site that a page is on."""
        return urls.origin(page) + "/" if urls.is_web(page) and not self.settings.site_url else self.site_url

    def built_path(self, url: str) -> str | None:
        """The path of a URL from the site's root; None if it is elsewhere."""
        if not urls.is_web(url):
            return None
        root, path = urls.path(self.site_url), urls.path(url)
        is_crawl = self.project.site_dir is None and not self.settings.site_url
        if not path.startswith(root) or not (
            is_crawl or urls.authority(url) == urls.authority(self.site_url)
        ):
            return None
        return urls.decode(path.removeprefix(root))

    def source_of(self, page: str) -> str | None:
        """The source of a built file or URL: as the generator says, or else as the paths suggest."""
        path = self.built_path(page) if urls.is_web(page) else page
        if path is None:
            return None
        known = self.project.page_sources
        for name in (path, f"{path}/index.html".replace("//", "/").lstrip("/"), f"{path}.html"):
            if name in known:
                return str(known[name])
        if known and not path.endswith(".css"):  # the generator made it from no one file
            return None
        return self._infer(path)

    def _infer(self, path: str) -> str | None:
        parts = route(path).split("/")
        for skipped in range(len(parts)):
            if candidates := self._routes.get("/".join(parts[skipped:])):
                nearest = min(depth for depth, _ in candidates)
                best = [source for depth, source in candidates if depth == nearest]
                return best[0] if len(best) == 1 else None
        return None

    @cached_property
    def _routes(self) -> dict[str, list[tuple[int, str]]]:
        """Each ending of a source's route: the sources that have it, and how many folders precede it."""
        routes = defaultdict(list)
        for path in dict.fromkeys(self.content + [path for path in self.shared if path.endswith(".css")]):
            start = self.content_dir if is_under(path, self.content_dir) else self.project.root
            parts = route(relative(path, start)).split("/")
            for depth in range(len(parts)):
                routes["/".join(parts[depth:])].append((depth, path))
        return routes

    @cached_property
    def pages_by_source(self) -> dict[str, str]:
        return {str(source): page for page, source in reversed(self.project.page_sources.items())}
