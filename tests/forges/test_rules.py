"""The pure parts."""

import pytest

from linkcore.forges.graphql import find_api
from linkcore.forges.link_forms import read, splits
from linkcore.forges.own import web_url
from linkcore.forges.repositories import RefList
from linkcore.verdict.repository import is_next_version, judge_line


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("me", ("me", "OWNER", ())),
        ("me/it/?tab=readme", ("me/it", "HOME", ())),
        ("me/it/pulls/7", ("me/it", "NUMBER", ("7",))),
        ("me/it/compare/v1.0...v1.1", ("me/it", "COMPARISON", ("v1.0", "v1.1"))),
        ("me/it/compare/a/b..c", ("me/it", "COMPARISON", ("a/b", "c"))),
        ("me/it/releases/tag/pkg%401.0", ("me/it", "TAG", ("pkg@1.0",))),
        ("me/it/archive/refs/tags/v1.0.tar.gz", ("me/it", "RELEASE", ("v1.0",))),
        ("me/it/blob/main/caf%C3%A9%20x.md", ("me/it", "FILE", ("main/café x.md",))),
        ("me/it/raw/branch/main/a", ("me/it", "FILE", ("main/a",))),
        ("group/sub/it/-/merge_requests/3", ("group/sub/it", "MERGE_REQUEST", ("3",))),
        ("group/it/-/issues/3", None),  # GitLab numbers its issues apart
        *((odd, None) for odd in ("", "me/it.git", "me/it/pull/0", "me/it/pull/1/nope", "me/it/wiki")),
        *((odd, None) for odd in ("me/it/blob/main/a%0Ab", "me/it/compare/a~1...b", "me/it/commit/abc")),
    ],
)
def test_what_a_link_points_to(path, expected):
    link = read("https://forge.org/" + path)
    assert (link and (link.slug, link.kind.name, link.names)) == expected


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("a/b c/d", [("a", "b c/d")]),
        ("refs/heads/a/b", [("a", "b"), ("a/b", "")]),
        *((odd, []) for odd in ("main/../x", "main//x", "main^{tree}/x", ":/x")),
    ],
)
def test_where_a_ref_may_end(location, expected):
    assert splits(location) == expected


@pytest.mark.parametrize(
    ("remote", "url"),
    [
        ("git@github.com:me/it.git", "https://github.com/me/it"),
        ("ssh://git@host.org:2222/a/b/it", "https://host.org/a/b/it"),
        ("https://ci:secret@host.org:8443/me/it.git/", "https://host.org:8443/me/it"),
        *((folder, None) for folder in ("/srv/it.git", "../it", "C:/work/it", "file:///srv/it")),
    ],
)
def test_where_a_remote_s_pages_are(remote, url):
    assert web_url(remote) == url


@pytest.mark.parametrize(
    ("environment", "url"),
    [
        ({}, "https://api.github.com/graphql"),
        ({"GITHUB_SERVER_URL": "https://github.com/"}, "https://api.github.com/graphql"),
        ({"GITHUB_SERVER_URL": "https://acme.ghe.com"}, "https://api.acme.ghe.com/graphql"),
        ({"GITHUB_SERVER_URL": "https://git.acme.org"}, "https://git.acme.org/api/graphql"),
        ({"GITHUB_SERVER_URL": "http://git.acme.org"}, None),
        ({"GITEA_ACTIONS": "true"}, None),
        ({"GITHUB_TOKEN": "two\nlines"}, None),
    ],
)
def test_a_token_goes_to_the_server_that_issued_it(environment, url):
    api = find_api({"GITHUB_TOKEN": "made-up", **environment})
    assert (api and api.url) == url
    assert "made-up" not in repr(api)


def test_a_list_that_is_cut_short_shows_no_half_of_a_name():
    listed = RefList(f"003f{'a' * 40} refs/pull/1/head\n003f{'b' * 40} refs/tags/v1.1".encode())
    assert listed.has(read(f"https://f.org/me/it/commit/{'a' * 40}"))
    assert not listed.has(read("https://f.org/me/it/releases/tag/v1.1"))


@pytest.mark.parametrize(
    ("tags", "next_ones", "others"),
    [
        (
            "v1.3.0 v1.4.2",
            "v1.4.3 v1.5.0 v1.5 v2.0.0 v2.0.0rc1 v1.3.1",
            "v1.4.2 v1.4.1 v1.6.0 v1.5.1 1.4.3 v2 next",
        ),
        ("1.0.0 2.0.0-rc1", "2.0.0 2.0.0-rc2 1.0.1", "1.0.0-rc1 4.0.0"),
        ("2026.11.0", "2027.1.0", "2026.3.0"),
        ("", "v0.1.0 v1.0.0", "v3.2.1"),
    ],
)
def test_which_versions_may_be_the_next(tags, next_ones, others):
    candidates = f"{next_ones} {others}".split()
    assert [tag for tag in candidates if is_next_version(tag, tags.split())] == next_ones.split()


@pytest.mark.parametrize(
    ("fragment", "content", "is_past"),
    [
        ("L2", b"a\r\nb", False),
        ("L3", b"a\nb\n", True),
        ("L1-3", b"a\nb\n", True),
        ("L1C4-L2C9", b"a\nb", False),
    ],
)
def test_a_line_past_the_end(fragment, content, is_past):
    assert bool(judge_line(fragment, content)) == is_past
