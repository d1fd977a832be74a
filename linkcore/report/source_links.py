"""The address of a finding's line on the project's code host."""

import os
import re
from urllib.parse import quote

from linkcore import urls
from linkcore.model import Finding, Result
from linkcore.report.view import View, folder_in_repository, path_in_repository

_BEYOND_THE_REPOSITORY = re.compile(r"(?:\.git)?/*$|(?<=/)(?:-/)?(?:tree|blob)/.*")


class SourceLinks:
    def __init__(self, result: Result, view: View) -> None:
        self._repository = _repository_of(result.repo_url)
        self._folder = folder_in_repository(view.root)
        # In CI the lines are those of the commit under test; elsewhere it may not have been pushed.
        self._ref = quote(os.environ.get("GITHUB_SHA") or os.environ.get("CI_COMMIT_SHA") or "HEAD")

    def url_of(self, finding: Finding) -> str:
        """Returns the URL of a finding's line, or nothing if the code host does not have the file."""
        path = path_in_repository(finding, self._folder)
        if not self._repository or path is None or _is_in_a_built_file(finding):
            return ""
        host = urls.hostname(self._repository + "/")
        file = f"{self._ref}/{quote(path, errors='surrogateescape')}"
        if host == "bitbucket.org":
            page, line = f"src/{file}", f"#lines-{finding.line}"
        elif "gitlab" in host:
            page, line = f"-/blob/{file}", f"?plain=1#L{finding.line}"
        else:
            page, line = f"blob/{file}", f"?plain=1#L{finding.line}"  # rendered Markdown has no lines
        if finding.line:
            page += line
        return f"{self._repository}/{page}"


def _repository_of(repo_url: str) -> str:
    url = urls.resolve(repo_url)
    if url is None or not urls.is_web(url):
        return ""
    return urls.origin(url) + _BEYOND_THE_REPOSITORY.sub("", urls.path(url), count=1).rstrip("/")


def _is_in_a_built_file(finding: Finding) -> bool:
    return finding.file in (finding.built_at, finding.built_at.rpartition(":")[0])
