"""Whether a run could have seen the fault of an entry in the baseline. Only then is the entry mended."""

import os
from collections.abc import Callable
from functools import cache, cached_property

from linkcore import urls
from linkcore.baseline.file import GENERATED, Entry
from linkcore.classes import REMOVALS
from linkcore.files import relative
from linkcore.generators.base import Project
from linkcore.links import Links
from linkcore.run.context import Run
from linkcore.run.outbound import Outbound

IsSeen = Callable[[Entry], bool]


def config_of(project: Project) -> str:
    """Returns the name under which the baseline knows this build's config; empty if there is only one."""
    return project.config_file.name if project.config_file and project.has_other_configs else ""


class Sight:
    """What one run looked at."""

    def __init__(self, run: Run, links: Links, outbound: Outbound, *, compared: bool) -> None:
        self._project, self._settings, self._layout = run.project, run.settings, run.sources.layout
        self._run, self._links, self._outbound, self._compared = run, links, outbound, compared
        self._redacted_text = cache(self._read_redacted)

    def could_see(self, entry: Entry) -> bool:
        """Whether the entry's fault would be among the findings, were it still there."""
        is_build = self._project.subject == "build"
        if entry.kind not in REMOVALS and is_build and self._is_gone_from_its_source(entry):
            return True
        if not self._settings.severity_of(entry.kind) or self._is_of_another_config(entry):
            return False
        if entry.kind in REMOVALS:
            return self._compared
        if entry.url.startswith("http:") and entry.kind in ("downgrade", "suspect") and not self._is_https:
            return False
        for url in (entry.target, urls.resolve(entry.url) or "", self._layout.site_url + entry.target):
            if url in self._was_judged:
                return self._was_judged[url]
        return is_build and self._is_page_checked(entry.file) and not self._is_off_disk(entry.file)

    def _is_of_another_config(self, entry: Entry) -> bool:
        config = self._project.config_file
        return bool(config and entry.config != config.name and (config.parent / entry.config).is_file())

    def _is_off_disk(self, file: str) -> bool:
        """Whether a sparse checkout leaves the file out."""
        path, git = os.path.realpath(self._project.root / file), self._run.git
        return not os.path.exists(path) and bool(git.off_disk) and relative(path, git.top) in git.off_disk

    @property
    def _is_https(self) -> bool:
        return self._settings.site_url.startswith("https:")

    @cached_property
    def _was_judged(self) -> dict[str, bool]:
        """Whether each redacted target that was not looked up in the build got a clear answer."""
        links, outbound = self._links, self._outbound
        clear = outbound.verdicts.keys() - outbound.unclear
        judged: dict[str, bool] = {}
        for target in [*links.outbound, *links.left_open]:
            key = urls.redact(target)
            judged[key] = target in clear and judged.get(key, True)
        return judged

    def _is_gone_from_its_source(self, entry: Entry) -> bool:
        path = os.path.normpath(self._project.root / entry.file)
        if entry.context in ("", GENERATED):  # it is typed nowhere, or the entry does not say
            return False
        if not os.path.exists(path):
            return not self._is_off_disk(entry.file)
        text = self._redacted_text(path)
        return text is not None and entry.url not in text

    def _read_redacted(self, path: str) -> str | None:
        source = self._layout.files.get(path)
        return urls.redact(source.text) if source else None

    def _is_page_checked(self, file: str) -> bool:
        """Whether the links of a source are checked in this build, which those of a draft are not."""
        project, path = self._project, os.path.normpath(self._project.root / file)
        page = self._layout.pages_by_source.get(path) or relative(path, project.site_dir or project.root)
        if not project.is_checked(page, path, self._settings):
            return False
        return not (self._layout.is_content(os.path.realpath(path)) and self._layout.is_left_out(path))
