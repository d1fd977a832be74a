from pathlib import Path

import pytest

from linkcore.extract import html
from linkcore.model import Hop
from linkcore.verdict import hosts
from linkcore.verdict.outbound import has_remote_anchor, remote_anchor_of
from linkcore.verdict.walls import NO_SUCH_SITE, WALLS, platform_without_site, wall_of

OEMBED = "https://www.youtube.com/oembed?url=https%3A//www.youtube.com/watch%3Fv%3Dabcdefgh-_1"


@pytest.mark.parametrize(
    ("link", "asked"),
    [
        ("m.youtube.com/watch?t=1&v=abcdefgh-_1", [OEMBED]),
        ("www.youtube-nocookie.com/embed/abcdefgh-_1?rel=0", [OEMBED]),
        ("youtu.be/abcdefgh", [OEMBED.removesuffix("-_1")]),
        ("www.youtube.com/shorts/abcdefgh-_1", [OEMBED]),
        ("www.youtube.com/embed/live_stream?channel=a", []),
        ("www.youtube.com/@abcdefghijk", []),
        ("notyoutube.com/watch?v=abcdefgh-_1", []),
        (
            "crates.io/crates/Rand/versions",
            ["https://index.crates.io/ra/nd/rand", "https://crates.io/api/v1/crates/rand"],
        ),
        ("crates.io/crates/log", ["https://crates.io/api/v1/crates/log"]),
        ("crates.io/crates/rand/0.9.0-beta.1", ["https://crates.io/api/v1/crates/rand/0.9.0-beta.1"]),
        ("crates.io/keywords/cli", []),
        ("discord.gg/aB3?event=1", ["https://discord.com/api/v9/invites/aB3"]),
        ("discord.gg/invite/aB3", ["https://discord.com/api/v9/invites/aB3"]),
        ("discord.com/developers", []),
    ],
)
def test_what_is_asked_in_a_link_s_place(link, asked):
    host = hosts.host_with_queries(f"https://{link}")
    queries = host.queries(f"https://{link}") if host else []
    assert [query.url for query in queries] == asked


@pytest.mark.parametrize(
    ("origin", "redirect", "name"),
    [
        ("github.com", "/o/r/wiki/Lost /o/r/wiki", "GitHub"),
        ("github.com", "/o/r/wiki/Lost /o/r", "GitHub"),
        ("github.com", "/o/r/wiki/Home /o/r/wiki", None),
        ("github.com", "/o/r/wiki/_new /o/r/wiki", None),
        ("github.com", "/o/old/wiki/Setup /o/r/wiki/Setup", None),
        ("a.org", "/o/r/wiki/Lost /o/r/wiki", None),
        ("a.org", "/g/p/-/blob/main/lost.md /g/p/-/tree/main", "GitLab"),
        ("a.org", "/g/p/-/blob/main/docs /g/p/-/tree/main/docs", None),
        ("a.org", "/g/p/-/tree/master /g/p/-/tree/main", None),
        ("www.linkedin.com", "/pulse/lost /top-content/?trk=article_not_found", "LinkedIn"),
    ],
)
def test_redirects_that_stand_for_a_404(origin, redirect, name):
    host = hosts.host_that_lacks_page([Hop(f"https://{origin}{path}", 302) for path in redirect.split()])
    assert (host and host.name) == name


@pytest.mark.parametrize(
    ("fragment", "found"),
    [
        ("usage", True),
        ("Install", True),
        ("4-7", True),
        ("4-8", False),
        ("L3-L9", True),
        ("readme-ov-file", True),
        ("Apache-2.0-1-ov-file", True),
        ("issuecomment-12", True),
        ("lost", False),
    ],
)
def test_remote_anchors(fragment, found):
    anchor = remote_anchor_of(fragment)
    assert (not anchor or has_remote_anchor({"usage", "user-content-install", "4", "7"}, anchor)) is found


@pytest.mark.parametrize(
    ("status", "headers", "body", "wall"),
    [
        (403, {"cf-mitigated": "challenge"}, "", "Cloudflare"),
        (404, {"server": "cloudflare", "cf-ray": "1"}, "Just a moment", ""),
        (403, {"server": "AkamaiGHost"}, "Access&#32;Denied", "Akamai"),
        (403, {"server": "nginx"}, "Access Denied", ""),
        (200, {}, "<div id=px-captcha></div>", "PerimeterX"),
        (200, {}, "<div id=px-captcha></div><p>" + "word " * 300, ""),
        (200, {}, "<code>&lt;div id=px-captcha&gt;</code>", ""),
    ],
)
def test_walls(status, headers, body, wall):
    assert wall_of(status, headers, html.parse(body)) == wall


@pytest.mark.parametrize(
    ("headers", "body", "platform"),
    [
        ({}, "<p>This domain is not recognized, it may not yet be configured.", "Read the Docs"),
        ({}, "<Error><Code>NoSuchBucket</Code></Error>", "Amazon S3"),
        ({}, "404 error unknown site!", "Pantheon"),
        ({"server": "Netlify"}, "Site not found", "Netlify"),
        ({"server": "nginx"}, "Site not found", ""),
        ({}, "<h1>Not found</h1>", ""),
    ],
)
def test_platforms_that_host_no_such_site(headers, body, platform):
    assert platform_without_site(headers, html.parse(body)) == platform


def test_the_manual_lists_every_host():
    manual = (Path(__file__).parents[2] / "docs" / "hosts.md").read_text(encoding="utf-8")
    manual = " ".join(manual.split())
    assert [
        entry.name for entry in (*hosts.KNOWN_HOSTS, *WALLS, *NO_SUCH_SITE) if entry.name not in manual
    ] == []
