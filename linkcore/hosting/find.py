"""Works out a project's host, and reads its rule files. Nothing else in this package touches the disk."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol
lazy import filecmp
lazy import json
lazy import tomllib

from msgspec.structs import replace

from linkcore import log, urls
from linkcore.files import leads_out, readable_folder, relative
from linkcore.hosting.routing import CLOUDFLARE, GITLAB_PAGES, PLATFORMS, UNKNOWN, VERCEL, Hosting, Platform
from linkcore.hosting.rules import Rule
from linkcore.settings import Settings
lazy from linkcore.hosting import netlify
lazy from linkcore.hosting.vercel import parse_vercel_json

MAX_BYTES = 10_000_000
_CONFIG_FILES = [name for platform in PLATFORMS for name in platform.config_files]


class ProjectFolders(Protocol):
    root: Path
    site_dir: Path | None
    content_dir: Path | None
    page_sources: dict[str, Path]


def find_hosting(project: ProjectFolders, settings: Settings) -> Hosting:
    """Returns the site's host with its rules, from the settings or else the project's files."""
    files = _HostFiles(project)
    platform = _platform(settings, files)
    rules: list[Rule] = []
    for name in platform.rule_files:
        rules += files.rules_in(name)
    if platform is VERCEL and files.config("vercel.json").get("cleanUrls"):
        platform = platform._replace(clean_urls=True, ignores_slash=True)
    elif platform is CLOUDFLARE:  # its rules win over files, and it drops those for errors
        rules = [replace(rule, forced=True) for rule in rules if rule.status < 400]
    elif platform is GITLAB_PAGES:
        rules = [replace(rule, forced=False) for rule in rules]
    if files.has_vercel_functions():
        platform = platform._replace(services=(*platform.services, "/api/"))
    if not settings.clean_urls:
        platform = platform._replace(clean_urls=False)
    redirects_file = files.name_to_edit("_redirects") if "_redirects" in platform.rule_files else None
    return Hosting(platform, rules, settings.site_url, redirects_file=redirects_file, notes=files.notes)


def _platform(settings: Settings, files: _HostFiles) -> Platform:
    host = urls.hostname(settings.site_url or urls.NO_SITE)
    clues = {
        "the `hosting` setting": [p for p in PLATFORMS if p.name == settings.hosting],
        "site_url": [p for p in PLATFORMS if host.endswith(p.domains)],
        "the build's environment": [p for p in PLATFORMS if _is_set(p.variable)],
        "the project's files": [p for p in PLATFORMS if files.are_for(p)],
    }
    for clue, platforms in clues.items():
        if len(platforms) == 1:
            log.debug("the host is %s, by %s", platforms[0].name, clue)
            return platforms[0]
    log.debug("the host is unknown, so whatever a common one would serve is accepted")
    return UNKNOWN


def _is_set(variable: str) -> bool:
    return bool(variable) and os.environ.get(variable, "").lower() in ("1", "true")


class _HostFiles:
    def __init__(self, project: ProjectFolders) -> None:
        self.notes: list[str] = []
        self._project = project
        self._top = readable_folder(project.root)
        self._configs: dict[str, dict[str, Any]] = {}
        self._paths: dict[str, Path] = {}
        self._look_in(project.site_dir, ["_redirects", "vercel.json"])
        self._look_in(project.root, ["_redirects", *_CONFIG_FILES])
        if self._top != project.root:
            self._look_above()

    def _look_in(self, folder: Path | None, names: list[str]) -> None:
        if folder is None:
            return
        for name in names:
            path = folder / name
            if name not in self._paths and os.path.isfile(path) and not leads_out(path, self._top):
                self._paths[name] = path

    def _look_above(self) -> None:
        """Finds the host's configs at the top of the repository that publish a folder of this project."""
        for name in ("netlify.toml", "vercel.json"):
            if name in self._paths:
                continue
            self._look_in(self._top, [name])
            if name in self._paths and not self._publishes_project(self.config(name)):
                del self._paths[name]

    def _publishes_project(self, config: dict[str, Any]) -> bool:
        build = config.get("build")
        if not isinstance(build, dict):
            build = {}
        output = build.get("publish") or config.get("outputDirectory") or ""
        folder = Path(os.path.normpath(self._top / str(build.get("base", "")).lstrip("/") / str(output)))
        return folder == self._project.site_dir or folder.is_relative_to(self._project.root)

    def are_for(self, platform: Platform) -> bool:
        """Whether one is the platform's own config, and it would read all the others."""
        names = self._paths.keys()
        is_configured = not names.isdisjoint(platform.config_files)
        return is_configured and names <= {*platform.config_files, *platform.rule_files}

    def has_vercel_functions(self) -> bool:
        config = self._paths.get("vercel.json")
        if config is None or config.parent == self._project.site_dir:
            return False
        return os.path.isdir(config.parent / "api")

    def rules_in(self, name: str) -> list[Rule]:
        file = self.name_to_edit(name)
        if file is None:
            return []
        if name == "_redirects":
            rules = netlify.parse_redirects(self._text(name), file)
        elif not (config := self.config(name)):
            return []
        elif name == "netlify.toml":
            rules = netlify.parse_netlify_toml(config, self._text(name), file)
        else:
            rules = parse_vercel_json(config, self._text(name), file)
        log.debug("%s has %d rules", file, len(rules))
        return rules

    def config(self, name: str) -> dict[str, Any]:
        """Returns a config's values, or none if the file is absent or does not parse."""
        if name in self._paths and name not in self._configs:
            try:
                self._configs[name] = _parse(name, self._text(name))
            except (ValueError, RecursionError) as error:
                self._configs[name] = {}
                self.notes.append(f"the rules in {name} are not applied, since it does not parse: {error}")
        return self._configs.get(name, {})

    def _text(self, name: str) -> str:
        path = self._paths[name]
        try:
            if path.stat().st_size <= MAX_BYTES:
                return path.read_text("utf-8-sig", "replace")
            why = f"it is over {MAX_BYTES // 1_000_000} MB"
        except OSError as error:
            why = str(error.strerror)
        self.notes.append(f"the rules in {name} are not applied: {why}")
        return ""

    def name_to_edit(self, name: str) -> str | None:
        path = self._paths.get(name)
        if path is None:
            return None
        if path.parent == self._project.site_dir:
            path = self._source_of(path)
        return relative(os.fspath(path), self._project.root)

    def _source_of(self, built: Path) -> Path:
        """Returns the file that the generator copied. One that a template or a plugin wrote has none."""
        for path in self._possible_sources(built.name):
            is_source = path != built and not leads_out(path, self._top)
            if is_source and os.access(path, os.R_OK) and filecmp.cmp(path, built, shallow=False):
                return path
        return built

    def _possible_sources(self, name: str) -> Iterator[Path]:
        if name in self._project.page_sources:  # it may have had another name
            yield self._project.page_sources[name]
        root = self._project.root
        content = self._project.content_dir or root
        for folder, depth in [(content, ""), (root, ""), (content, "*/"), (root, "*/"), (root, "*/*/")]:
            yield from sorted(folder.glob(depth + name))


def _parse(name: str, text: str) -> dict[str, Any]:
    if name.endswith(".toml"):
        return tomllib.loads(text)
    config = json.loads(text)
    return config if isinstance(config, dict) else {}
