"""Git's list of refs, and GraphQL."""

import json
import os
import re

import pytest

from linkcore import log
from linkcore.report import FORMATS, render

from support.checking import check_links, classes
from support.forge import TOKEN, Repository
from support.web import Reply, redirect

needs_schema = pytest.mark.skipif("GITHUB_SCHEMA" not in os.environ, reason="$GITHUB_SCHEMA is not set")

LISTED = [
    "",
    "/pull/1",
    "/pull/3",
    "/issues/5",
    "/releases/tag/v1.0.0",
    "/compare/v1.0.0...main",
    "/tree/main",
]
UNLISTED = ["/issues/2", "/blob/main/src/file0.py", "/tree/v1.0.0/src"]
GONE = ["/pull/99", "/releases/tag/v7", "/compare/v1.0.0...v7", "/blob/main/no.py", "/commit/" + "f" * 40]


def in_engine(forge, paths):
    return [f"{forge.url}/acme/engine{path}" for path in paths]


def asked(forge, links):
    return [link for link in links if link.removeprefix(forge.url) in forge.paths()]


def test_one_list_of_refs_clears_what_it_shows_and_no_more(tmp_path, forge):
    commit = forge.repositories["acme/engine"].commits[0]
    listed, rest = in_engine(forge, [*LISTED[1:], f"/commit/{commit[:9]}"]), in_engine(forge, UNLISTED + GONE)
    assert classes(check_links(tmp_path, *listed, *rest)) == dict.fromkeys(in_engine(forge, GONE), "dead")
    assert (asked(forge, listed + rest), forge.paths().count("/acme/engine.git/info/refs")) == (rest, 1)


def test_a_second_run_asks_only_about_the_links_that_fail(tmp_path, forge):
    links = in_engine(forge, LISTED + GONE)
    check_links(tmp_path, *links)
    forge.log.clear()
    check_links(tmp_path, *links)
    assert {forge.url + path for path in forge.paths() if path != "/"} == set(in_engine(forge, GONE))


def test_a_few_links_are_not_worth_a_list_and_an_anchor_needs_its_page(tmp_path, forge):
    links = in_engine(forge, ["/pull/1", "/pull/3#no-such", "/pull/5#top-heading", "/pull/7#issuecomment-1"])
    assert classes(check_links(tmp_path, *links)) == {links[1]: "remote-anchor"}
    assert "/acme/engine.git/info/refs" not in forge.paths()


def test_many_home_pages_are_cleared_by_git_s_greeting(tmp_path, forge):
    tool = Repository.make(tmp_path / "tool")
    forge.repositories.update({f"team/tool{n}": tool for n in range(10)})
    links = [f"{forge.url}/team/tool{n}" for n in range(11)]
    assert classes(check_links(tmp_path, *links)) == {links[10]: "dead"}
    assert asked(forge, links) == links[10:]


@pytest.mark.parametrize("reply", [Reply(500), Reply(403), Reply(200, "0" * 40 + " refs/pull/99/head\n")])
def test_a_list_that_fails_loses_only_time(tmp_path, forge, reply):
    forge.routes["/acme/engine.git/info/refs"] = reply
    assert list(classes(check_links(tmp_path, *in_engine(forge, [*LISTED, "/pull/99"]))).values()) == ["dead"]


@pytest.mark.parametrize("token", ["", pytest.param(TOKEN, marks=needs_schema)])
def test_a_private_or_renamed_repository_is_not_cleared(tmp_path, forge, monkeypatch, token):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    links = [f"{forge.url}/acme/{name}/pull/{n}" for name in ("plans", "motor") for n in (1, 3, 5, 7)]
    found = {finding.url: finding for finding in check_links(tmp_path, *links).findings}
    assert [found[link].kind for link in links] == ["dead"] * 4 + ["permanent"] * 4
    assert found[links[4]].fix.url == forge.url + "/acme/engine/pull/1"


def test_a_transferred_issue_is_not_cleared(tmp_path, forge, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    stayed, transferred = in_engine(forge, ["/issues/2", "/issues/4"])
    addresses = {"2": stayed, "4": forge.url + "/acme/widget/issues/8"}

    def answer(request):
        """With no schema, so that the test runs everywhere."""
        query = json.loads(request.body)["query"]
        node = {"nameWithOwner": "acme/engine", "isPrivate": False, "isDisabled": False}
        for alias, number in re.findall(r"(\w+): issueOrPullRequest\(number: (\d+)\)", query):
            node[alias] = {"url": addresses[number]}
        return Reply(200, json.dumps({"data": {re.search(r"(\w+): repository\(", query)[1]: node}}))

    forge.routes["/api/graphql"] = answer
    forge.routes["/acme/engine/issues/4"] = redirect(301, addresses["4"])
    [finding] = check_links(tmp_path, stayed, transferred).findings
    assert (finding.url, finding.kind, finding.fix.url) == (transferred, "permanent", addresses["4"])
    assert asked(forge, [stayed, transferred]) == [transferred]


@needs_schema
def test_graphql_clears_a_hundred_links_a_query_and_its_token_goes_nowhere_else(tmp_path, forge, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    forge.repositories["acme/widget"].numbers = 150
    live = [
        *in_engine(forge, LISTED[1:] + UNLISTED),
        *(f"{forge.url}/acme/widget/issues/{n}" for n in range(1, 151)),
    ]
    live.append(forge.url + "/someone")
    gone = [
        *in_engine(forge, [*GONE, "/blob/main/a%22)%7B%5C.py"]),
        forge.url + "/nobody",
        forge.url + "/no/such",
    ]
    lines = []
    monkeypatch.setattr(log, "_writer", lines.append)
    result = check_links(tmp_path / "project", *live, *gone)
    assert (classes(result), asked(forge, live)) == (dict.fromkeys(gone, "dead"), [])
    assert forge.handler.query_errors == []
    assert [request.path for request in forge.log if TOKEN in str(request.headers)] == ["/api/graphql"] * 2
    assert TOKEN not in str([*lines, *(render(result, name, root=tmp_path) for name in FORMATS)])
    assert not any(TOKEN.encode() in file.read_bytes() for file in tmp_path.glob("project/.cache/*/*"))


@pytest.mark.parametrize(
    "reply", [Reply(401), Reply(200, '{"errors": []}'), Reply(200, "[" * 9999), "elsewhere"]
)
def test_an_api_that_fails_loses_only_time(tmp_path, forge, serve, monkeypatch, reply):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    elsewhere = serve()
    forge.routes["/api/graphql"] = redirect(307, elsewhere.url) if reply == "elsewhere" else reply
    links = in_engine(forge, [*LISTED[1:], "/pull/99"])
    assert classes(check_links(tmp_path, *links)) == {links[-1]: "dead"}
    assert (asked(forge, links), elsewhere.log) == (links[-1:], [])
