import functools
import gzip
import json
import ssl
import subprocess
import threading
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from linkcore.errors import LinkguardError
from linkcore.generators.base import Project
from linkcore.run.check import crawl
from linkcore.settings import load_settings

from support.checking import ALLOW_LOOPBACK, article, check_site, classes, closed_port
from support.ctrl_c import Keyboard
from support.projects import linkguard, program, report, write
from support.web import Reply, redirect


def links(*targets):
    return "\n".join(f'<a href="{target}">x</a>' for target in targets)


@pytest.fixture
def run(tmp_path):
    def start(url, browser=False, **settings):
        return crawl(
            url, Project(root=tmp_path), load_settings(("test", settings)), browser=browser, quiet=True
        )

    return start


def test_a_crawl_finds_what_a_check_of_the_folder_finds(tmp_path, run):
    files = {
        "index.html": links(
            "a", "a/#here", "a/#gone", "gone.html", "was.html#gone2", "{filename}x.md", "http://["
        )
        + '\n<link rel="stylesheet" href="s.css"><img src="i.png#dark"><svg><use href="i.svg#no"/></svg>',
        "a/index.html": '<p id="here"><a href="https://acme.org/b.html#x">own, deployed</a>',
        "b.html": '<img src="gone.png">',
        "was.html": '<meta http-equiv="refresh" content="0;url=a/">',
        "s.css": "p{background:url(gone.gif)}",
        "i.png": "",
        "i.svg": "<svg></svg>",
    }
    built = check_site(tmp_path, files, site_url="https://acme.org/", offline=True)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        crawled = run(f"http://127.0.0.1:{server.server_port}/", site_url="https://acme.org/")
        server.shutdown()
    assert {(f.url, f.kind, f.line) for f in crawled.findings} == {
        (f.url, f.kind, f.line) for f in built.findings
    }
    assert len(built.findings) == 9


def test_it_keeps_to_the_path_that_the_start_url_leads_to(serve, run):
    other = serve({"/": links("/deeper")})
    server = serve({"/start": redirect(302, "/docs/"), "/docs/out": redirect(302, other.url)})
    server.routes["/docs/"] = links("/blog/", "/docs-old/", "out", other.url) + '<img src="/logo.png">'
    result = run(server.url + "/start")
    assert classes(result) == {"/logo.png": "missing"}
    assert (other.log, {"/blog/", "/docs-old/"} & set(server.paths())) == ([], set())

    result = run(server.url + "/start", crawler={"check_extern": True}, **ALLOW_LOOPBACK)
    assert "/" in other.paths()
    assert "/deeper" not in other.paths()
    assert "/blog/" in classes(result)


def test_a_home_page_that_redirects_does_not_narrow_the_crawl(serve, run):
    server = serve({"/": redirect(302, "/docs/intro"), "/docs/intro": links("/gone"), "/login": ""})
    assert classes(run(server.url)) == {"/gone": "missing"}
    server.routes["/"] = redirect(302, "/login")
    with pytest.raises(LinkguardError, match="login page"):
        run(server.url)


def test_a_forgotten_subpath(serve, run):
    server = serve({"/docs/": links("guide/", "/guide/", "/elsewhere/"), "/docs/guide/": ""})
    assert classes(run(server.url + "/docs/", site_url="https://acme.org/docs/")) == {"/guide/": "missing"}
    server.routes["/guide/"] = ""
    assert classes(run(server.url + "/docs/", site_url="https://acme.org/docs/")) == {}


def test_only_the_named_host_may_be_private(serve, run):
    inside = serve(host="inside.test")
    server = serve({"/": links(inside.url, "/go"), "/go": redirect(302, inside.url)})
    assert run(server.url, crawler={"check_extern": True}).coverage.skipped == {"private address": 1}
    with pytest.raises(LinkguardError, match="private address"):
        run(server.url + "/go")
    assert inside.log == []


def test_sitemaps_and_an_index_of_them(serve, run):
    server = serve({"/": "", "/orphan": links("/gone")})
    xml = {"Content-Type": "application/xml"}
    server.routes["/sitemap.xml"] = Reply(200, f"<sitemapindex><loc>{server.url}/more.xml.gz</loc>", xml)
    more = gzip.compress(f"<urlset><loc>{server.url}/orphan</loc><loc>{server.url}/old</loc>".encode())
    server.routes["/more.xml.gz"] = Reply(200, more, {"Content-Type": "application/gzip"})
    assert classes(run(server.url)) == {"/gone": "missing", server.url + "/old": "suspect"}


def test_the_site_s_own_faults(serve, run):
    flaky = lambda request: Reply(502) if request.nth == 1 else ""  # noqa: E731
    routes = {"/500": Reply(500), "/flaky": flaky, "/moved": redirect(301, "/flaky"), "/403": Reply(403)}
    server = serve({"/": links(*routes), **routes})
    result = run(server.url)
    assert classes(result) == {"/500": "dead", "/moved": "permanent", "/403": "unverifiable"}
    assert result.findings[0].pages == (server.url + "/",)
    server.routes["/500"] = ""
    assert not run(server.url).failing()


def test_an_accepted_status_in_a_loop(serve, run):
    server = serve({"/": links("/a", "/a#x"), "/a": redirect(301, "/b"), "/b": redirect(301, "/a")})
    assert classes(run(server.url)) == {"/a": "dead", "/a#x": "dead"}
    assert classes(run(server.url, hosts={"127.0.0.1": {"accept": [301]}})) == {}


def test_ignored_urls_are_never_requested_and_nofollow_pages_never_read(serve, run):
    routes = {"/via": redirect(302, "/logout"), "/tags": links("/behind"), "/shop": ""}
    server = serve({"/": links("/logout", "/via", "/tags#no", "/list?page=2", "/shop?page=2"), **routes})
    rules = {"ignore": ["logout"], "ignore_unless": [{"pattern": "page=", "unless": "shop"}]}
    assert classes(run(server.url, crawler={"nofollow": ["/tags"]}, **rules)) == {"/tags#no": "anchor"}
    assert set(server.paths()) == {"/", "/via", "/tags", "/shop", "/sitemap.xml"}


@pytest.mark.parametrize(("limit", "pages"), [({"max_pages": 30}, 30), ({"max_depth": 3}, 4)])
def test_an_endless_calendar_is_cut_short(serve, run, limit, pages):
    result = run(serve({"/": lambda request: links(f"/?month={request.nth}")}).url, crawler=limit)
    assert result.coverage.pages == pages
    assert result.coverage.unchecked == 1
    assert f"crawler.{next(iter(limit))}" in result.notes[0]


def test_cookies_go_to_the_named_origin_alone(tmp_path, serve):
    other = serve(other=article())
    server = serve({"/": links("/out"), "/out": redirect(302, other.url)})
    settings = '[crawler]\ncookies = ["a=1"]\ncheck_extern = true\n[external_links]\nallow_private = true'
    write(tmp_path, {"linkguard.toml": settings})
    report("crawl", server.url, "--cookie", "b=2", "--cookie", "c=3", cwd=tmp_path)
    assert {request.headers["Cookie"] for request in server.log} == {"a=1; b=2; c=3"}
    assert {request.headers["Cookie"] for request in other.log} == {None}


def test_ssl_verify(serve, run):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("staging.test").configure_cert(context)
    url = serve({"/": ""}, host="staging.test", tls=context).url
    with pytest.raises(LinkguardError, match="TLS certificate"):
        run(url)
    assert run(url, crawler={"ssl_verify": False}).coverage.pages == 1


def test_what_keeps_a_crawl_from_starting_is_status_2(tmp_path, serve):
    server = serve({"/": ""})
    for url in (f"http://127.0.0.1:{closed_port()}/", server.url + "/gone", "acme.org"):
        assert linkguard("crawl", url, cwd=tmp_path).returncode == 2
    server.log.clear()
    write(tmp_path, {"linkguard.toml": '[crawler]\nnofollow = ["("]'})
    assert (linkguard("crawl", server.url, cwd=tmp_path).returncode, server.log) == (2, [])


def test_a_heartbeat_and_then_ctrl_c_still_writes_what_was_found(tmp_path, serve):
    server = serve({"/": links("/gone", "/slow"), "/slow": Reply(delay=60)})
    command = [program("linkguard"), "crawl", server.url, "--format", "jsonl"]
    keyboard = Keyboard(tmp_path)
    with subprocess.Popen(
        command, cwd=tmp_path, env=keyboard.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as child:
        assert child.stderr.readline().startswith("linkguard: crawling 3/4")
        time.sleep(0.1)
        keyboard.interrupt(child)
        out, err = child.communicate(timeout=30)
    line = json.loads(out)
    assert (line["url"], line["status"], line["parent"]) == (server.url + "/gone", 404, server.url + "/")
    assert (child.returncode, "cut short" in err) == (130, True)


@pytest.mark.browser
def test_a_browser_finds_the_links_and_anchors_that_scripts_make(serve, run):
    script = """<body><a href="#made">x</a><a href="#note-9">x</a><script>
        document.links[0].id = 'note-' + 1
        document.body.insertAdjacentHTML('beforeend', '<a id="made" hr' + 'ef="/gone">x</a>')</script>"""
    url = serve({"/": script}).url
    assert classes(run(url)) == {"#made": "suspect", "#note-9": "suspect"}
    assert classes(run(url, browser=True)) == {"/gone": "missing", "#note-9": "anchor"}


@pytest.mark.browser
def test_a_browser_gives_check_a_second_opinion(tmp_path, serve):
    app = """<div id="app"></div><script>app.innerHTML = location.pathname == '/doc'
        ? '<h1 id="made">Guide</h1><p>How to begin' : '<h1>Oops</h1><p>Nothing here'</script>"""
    spa, wall = serve(other=app), serve(other=Reply(403, headers={"cf-mitigated": "challenge"}))
    targets = [spa.url + "/doc#made", spa.url + "/doc#no", spa.url + "/gone", wall.url + "/"]
    write(
        tmp_path,
        {"site/index.html": links(*targets), "linkguard.toml": "external_links.allow_private = true"},
    )
    found = [
        [f["class"] for f in report("check", "site", *more, cwd=tmp_path)["findings"]]
        for more in ([], ["--browser"])
    ]
    assert found == [[*["unverifiable"] * 3, "blocked"], ["remote-anchor", "suspect", "blocked"]]
    assert len(wall.log) == 2
