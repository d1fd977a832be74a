import asyncio
import os
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme

from linkcore.browser import proxy
from linkcore.browser.renderer import Renderer
from linkcore.errors import LinkguardError
from linkcore.settings import load_settings

from support.web import Reply, Server, redirect

pytestmark = pytest.mark.browser

JS = {"Content-Type": "text/javascript"}
SCRIPTED = """<script>fetch("/data").then(r => r.text()).then(href =>
    document.body.append(Object.assign(document.createElement("a"), {href})))</script><body>"""


def settings(**values):
    return load_settings(("test", values))


def loads_in_every_way(target):
    """Routes whose page asks for paths under `target`, and the paths that it asks for."""
    page = f"""<img src="{target}/img"><img src="/hop"><iframe src="{target}/frame"></iframe>
        <link rel="prefetch" href="{target}/prefetch"><script>
        fetch("{target}/fetch"); navigator.sendBeacon("{target}/beacon"); open("{target}/popup");
        new Worker("/worker.js"); new WebSocket("{target.replace("http", "ws")}/socket")</script>"""
    routes = {
        "/": page,
        "/hop": redirect(302, f"{target}/redirected"),
        "/worker.js": Reply(body=f'fetch("{target}/worker")', headers=JS),
    }
    return routes, {"img", "redirected", "frame", "prefetch", "fetch", "beacon", "popup", "worker", "socket"}


def last_segments(server):
    return {path.rpartition("/")[2] for path in server.paths()}


@pytest.fixture(scope="module")
def shared():
    server = Server()
    with Renderer(settings(ignore=["/logout"]), trusted=[server.url], cookies=["sid=1; b=2"]) as renderer:
        yield renderer, server
    server.stop()


@pytest.fixture
def renderer(shared):
    return shared[0]


@pytest.fixture
def site(shared):
    shared[1].routes.clear()
    shared[1].log.clear()
    return shared[1]


def test_gives_the_dom_after_scripts_and_redirects(renderer, site):
    page = Reply(body=SCRIPTED, headers={"X-Kind": "page"})
    site.routes.update({"/": redirect(301, "/app"), "/app": page, "/data": Reply(body="/made", delay=0.8)})
    rendered = renderer.render(site.url)
    assert (rendered.url, rendered.status, rendered.error) == (f"{site.url}/app", 200, None)
    assert rendered.headers["x-kind"] == "page"
    assert '<a href="/made">' in rendered.html


def test_follows_a_navigation_by_script(renderer, site):
    site.routes["/"] = "<script>setTimeout(() => location = '/gone', 50)</script>"
    rendered = renderer.render(site.url)
    assert (rendered.url, rendered.status) == (f"{site.url}/gone", 404)


@pytest.mark.parametrize(
    "reply",
    [
        Reply(404),
        Reply(500),
        Reply(204),
        Reply(body=b"PK", headers={"Content-Type": "application/zip"}),
        Reply(body=b"%PDF-1.4", headers={"Content-Type": "application/pdf"}),
        Reply(body="<a href=x>", headers={"Content-Type": "text/plain"}),
    ],
)
def test_an_answer_with_no_page_has_a_status(renderer, site, reply):
    site.routes["/x"] = reply
    rendered = renderer.render(f"{site.url}/x")
    assert (rendered.status, rendered.html, rendered.error) == (reply.status, "", None)


def test_dialogs_and_event_streams_do_not_hold_a_page(renderer, site):
    def stream(file):
        file.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: live\n\n")
        site.closing.wait()

    site.routes["/events"] = Reply(raw=stream)
    site.routes["/"] = """<body><script>alert(1); onbeforeunload = () => "stay";
        new EventSource("/events").onmessage = e => document.title = e.data</script>"""
    assert "<title>live</title>" in renderer.render(site.url).html


def test_the_user_agent_is_the_browsers_with_our_name(renderer, site):
    site.routes["/"] = "<img src=/a>"
    renderer.render(site.url)
    renderer.render(site.url)
    (agent,) = {request.headers["User-Agent"] for request in site.log}
    assert "Chrome/" in agent
    assert agent.split()[-1].startswith("linkguard/")


@pytest.mark.parametrize("url", ["file:///etc/hostname", "chrome://version", "http://", "nonsense"])
def test_only_web_urls_are_opened(renderer, url):
    assert renderer.render(url).error == "not an http or https URL"


def test_pages_reach_no_private_address(renderer, site, serve):
    private = serve()
    site.routes.update(loads_in_every_way(private.url)[0])
    site.routes["/leave"] = redirect(302, private.url)
    site.routes["/jump"] = f"<script>location = '{private.url}'</script>"
    assert renderer.render(site.url).status == 200
    for url in (private.url, f"{site.url}/leave", f"{site.url}/jump"):
        assert "private address" in renderer.render(url).error
    assert private.log == []


def test_a_public_name_is_judged_by_its_address(renderer, serve, monkeypatch):
    monkeypatch.setenv("TEST_HOSTS", "docs.public-looking.org")
    private = serve(host="docs.public-looking.org")
    assert "private address" in renderer.render(private.url).error
    assert renderer.render("https://lapsed.org/").error == "cannot resolve lapsed.org"
    assert private.log == []


def test_pages_have_no_way_round_the_proxy(renderer, site):
    site.routes["/"] = """<iframe></iframe><script>document.title = [window, frames[0]].flatMap(w =>
        [w.RTCPeerConnection, w.WebTransport, w.SharedWorker]).filter(Boolean).length</script>"""
    assert "<title>0</title>" in renderer.render(site.url).html


def test_ignored_urls_are_never_requested(renderer, site):
    site.routes.update(loads_in_every_way(f"{site.url}/logout")[0])
    assert renderer.render(site.url).status == 200
    assert renderer.render(f"{site.url}/hop").error == "leads to an ignored URL"
    assert "/worker.js" in site.paths()
    assert not [path for path in site.paths() if "logout" in path]


def test_speculation_rules_prefetch_nothing(renderer, site):
    rules = '{"prefetch": [{"urls": ["/logout/a"]}], "prerender": [{"urls": ["/logout/b"]}]}'
    page = f"<script type=speculationrules>{rules}</script>"
    site.routes["/"] = Reply(body=page, headers={"Speculation-Rules": '"/rules"'})
    site.routes["/rules"] = Reply(body=rules, headers={"Content-Type": "application/speculationrules+json"})
    assert renderer.render(site.url).status == 200
    assert not [path for path in site.paths() if "logout" in path]


def test_allow_private_lets_all_through_and_cookies_stay_on_their_origin(serve):
    other = serve(other="ok")
    routes, expected = loads_in_every_way(other.url)
    routes["/"] = Reply(body=routes["/"], headers={"Set-Cookie": "old=renewed"})
    site = serve(routes)
    options = {"trusted": [site.url], "cookies": ["sid=secret", "old=1"]}
    with Renderer(settings(external_links={"allow_private": True}), **options) as renderer:
        renderer.render(site.url)
    assert last_segments(other) >= expected
    assert not [request.path for request in other.log if "secret" in request.headers.get("Cookie", "")]
    sent = {request.path: request.headers["Cookie"] for request in site.log}
    assert (sent["/"], sent["/hop"]) == ("sid=secret; old=1", "old=renewed; sid=secret")


def test_ignore_rules_hold_in_a_cross_site_frame(serve):
    framed = serve({"/": "<img src=/seen><img src=/logout>"}, host="other.test")
    site = serve({"/": f"<iframe src={framed.url}></iframe>"})
    with Renderer(settings(ignore=["logout"]), trusted=[site.url, framed.url]) as renderer:
        renderer.render(site.url)
    assert framed.paths() == ["/", "/seen"]


def test_a_kept_connection_never_carries_another_hosts_request(serve):
    second = serve(other="ok")
    first = serve({"/": f"<script>setTimeout(() => fetch('{second.url}/late'), 100)</script>"})
    first.routes["/"] = Reply(body=first.routes["/"], headers={"Connection": "keep-alive"})
    with Renderer(settings(), trusted=[first.url, second.url]) as renderer:
        renderer.render(first.url)
    assert second.paths() == ["/late"]
    assert not [path for path in first.paths() if "late" in path]


def test_a_page_that_hangs_costs_that_page_alone(serve):
    site = serve(
        {
            "/spin": "<script>for (;;);</script>",
            "/silent": Reply(delay=60),
            "/poll": "<p>shown<script>fetch('/silent')</script>",
            "/fine": "<p>fine",
        }
    )
    limit = settings(external_links={"timeout_ms": 5000})
    with Renderer(limit, trusted=[site.url]) as renderer, ThreadPoolExecutor(Renderer.TABS) as pool:
        spin, silent, poll, fine = pool.map(renderer.render, [site.url + path for path in site.routes])
        assert spin.error == silent.error == "timed out after 5 s"
        assert "shown" in poll.html
        assert "fine" in fine.html
        assert "fine" in renderer.render(f"{site.url}/fine").html


def test_an_endless_answer_is_cut_off(renderer, site, monkeypatch):
    def endless(file):
        file.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            file.write(b"x" * 65536)

    monkeypatch.setattr(proxy, "MAX_MEGABYTES", 1)
    site.routes["/endless"] = Reply(raw=endless)
    site.routes["/"] = """<script>fetch("/endless").then(r => r.text()).then(t => t.length, () => 0)
        .then(length => document.title = length <= 1e6)</script>"""
    assert "<title>true</title>" in renderer.render(site.url).html


@pytest.mark.parametrize("verify", [True, False])
def test_certificates_are_verified_unless_told_not_to(serve, verify):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("staging.test").configure_cert(tls)
    site = serve({"/": "<p>secure"}, host="staging.test", tls=tls)
    with Renderer(settings(), trusted=[site.url], verify_tls=verify) as renderer:
        rendered = renderer.render(site.url)
    assert (rendered.status, rendered.error) == (
        (None, "ERR_CERT_AUTHORITY_INVALID") if verify else (200, None)
    )


def test_the_users_proxy_variables_are_honoured(renderer, site, serve, monkeypatch):
    upstream = serve({"http://far.org/": "<p>by proxy"}, other=Reply(403))
    site.routes["/"] = "<p>direct"
    for scheme in ("http", "https"):
        monkeypatch.setenv(f"{scheme}_proxy", upstream.url.replace("//", "//me:p%40ss@"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert "by proxy" in renderer.render("http://far.org/").html
    assert renderer.render("https://far.org/").error == "the proxy answered 403"
    assert "direct" in renderer.render(site.url).html
    assert "private address" in renderer.render("http://intranet.test/").error
    assert {request.headers["Proxy-Authorization"] for request in upstream.log} == {"Basic bWU6cEBzcw=="}
    assert all("far.org" in path for path in upstream.paths())


def test_a_page_s_forms_are_not_described_to_google(renderer, site, serve, monkeypatch):
    upstream = serve()
    monkeypatch.setenv("https_proxy", upstream.url)
    form = "<form><input name=name><input name=email><input name=city></form>"
    site.routes |= {"/form": f"{form}<script>fetch('/slow')</script>", "/slow": Reply(delay=2)}
    assert renderer.render(f"{site.url}/form").status == 200
    assert [path for path in upstream.paths() if "google" in path] == []


def test_works_inside_a_running_event_loop(renderer, site):
    async def host_program():
        return renderer.render(site.url)

    assert asyncio.run(host_program()).status == 404


def test_closing_ends_the_renders_in_hand(serve):
    asked = threading.Event()
    site = serve({"/": lambda request: asked.set() or Reply(delay=60)})
    with ThreadPoolExecutor() as pool:
        with Renderer(settings(external_links={"timeout_ms": 60_000}), trusted=[site.url]) as renderer:
            waiting = pool.submit(renderer.render, site.url)
            assert asked.wait(30)
        assert waiting.result().error == renderer.render(site.url).error == "the browser was closed"


@pytest.mark.parametrize(
    ("executable", "message"),
    [
        ("", "found no browser: install Chromium"),
        ("/no/such/chrome", "cannot run the browser /no/such/chrome"),
        (sys.executable, "cannot start the browser"),
    ],
)
def test_a_missing_browser_is_one_line(monkeypatch, tmp_path, executable, message):
    monkeypatch.setenv("PATH", os.fspath(tmp_path))
    with (
        pytest.raises(LinkguardError, match=message) as error,
        Renderer(settings(browser={"executable": executable})),
    ):
        pass
    assert "\n" not in str(error.value)


def test_a_missing_extra_is_one_line():
    code = """import sys; sys.modules["playwright"] = None
from linkcore.browser.renderer import Renderer
from linkcore.settings import Settings
Renderer(Settings()).__enter__()"""
    last = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr.splitlines()[
        -1
    ]
    assert "LinkguardError: playwright is missing" in last
    assert "site-linkguard[browser]" in last
