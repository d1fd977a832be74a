import pytest
from report.samples import finding, result

from linkcore.report.html import SourceLinks
from linkcore.report.view import View


def url_of(found, repo_url, root):
    return SourceLinks(result(repo_url=repo_url), View(root)).url_of(found)


@pytest.mark.parametrize(
    ("repo_url", "url"),
    [
        ("https://github.com/a/b/", "https://github.com/a/b/blob/HEAD/docs/a.md?plain=1#L3"),
        ("https://me:secret@github.com/a/b.git", "https://github.com/a/b/blob/HEAD/docs/a.md?plain=1#L3"),
        ("https://github.com/a/b/tree/main/docs", "https://github.com/a/b/blob/HEAD/docs/a.md?plain=1#L3"),
        ("https://gitlab.com/a/b/c", "https://gitlab.com/a/b/c/-/blob/HEAD/docs/a.md?plain=1#L3"),
        ("https://bitbucket.org/a/b", "https://bitbucket.org/a/b/src/HEAD/docs/a.md#lines-3"),
        ("git@github.com:a/b.git", ""),
        ("javascript:alert(1)", ""),
        ("", ""),
    ],
)
def test_each_hosts_address(repo_url, url, tmp_path):
    assert url_of(finding(), repo_url, tmp_path) == url


def test_ci_links_to_its_commit_from_the_top_of_the_repository(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.setenv("GITHUB_SHA", "abc123")
    found = finding(file="docs/é #1.md", line=None)
    assert url_of(found, "https://github.com/a/b", tmp_path / "manual") == (
        "https://github.com/a/b/blob/abc123/manual/docs/%C3%A9%20%231.md"
    )


@pytest.mark.parametrize(
    "place",
    [
        {"file": "https://a.example/"},
        {"file": "../x.md"},
        {"file": "site/a.html", "built_at": "site/a.html:3"},
    ],
)
def test_what_the_host_does_not_have_gets_no_link(place, tmp_path):
    assert url_of(finding(**place), "https://github.com/a/b", tmp_path) == ""
