import os
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkcore import processes, urls
from linkcore.errors import LinkguardError
from linkcore.extract import limits
from linkcore.hosting.routing import Hosting
from linkcore.site import workers
from linkcore.site.files import SiteFiles
from linkcore.site.scan import Scanner

from support.checking import check_site, classes
from support.projects import write

SITE_URL = "https://docs.acme.org/v2/"
FILES = {
    "guide/index.html": '<h2 id="install">I</h2><p id="naïve"></p><a name="legacy"></a><b name="bold"></b>',
    "about.html": '<h2 id="team">T</h2>',
    "img/logo.png": "",
    "icons.svg": '<svg xmlns="http://www.w3.org/2000/svg"><symbol id="star"/></svg>',
    "a b/100%.html": "",
    "moved/index.html": '<meta http-equiv="refresh" content="0; url=../guide/">',
    "loop.html": '<meta http-equiv="refresh" content="60; url=loop.html">',
}


def findings(tmp_path, markup, files=None, **options):
    options = {"site_url": SITE_URL, "offline": True, **options}
    return check_site(tmp_path, {**FILES, "index.html": markup, **(files or {})}, **options).findings


@pytest.mark.parametrize(
    "link",
    [
        *("guide", "guide/#install", "guide/index.html?x#legacy", "guide/#na%C3%AFve", "guide/#naïve "),
        *(
            "about#team",
            " about\n.html",
            "guide\\index.html",
            "guide//",
            "a%20b/100%25.html",
            "a b/100%.html",
        ),
        *("/v2/about.html", "/v2", "../v2/", "http://docs.acme.org/v2/about#team", "//DOCS.acme.org:443/v2/"),
        *("#", "#Top", "?q", "about#:~:text=x", "about#team:~:text=x", "about#/route", "about#q=word"),
        *("moved/#install", "loop.html#x", "img/logo.png#dark", "icons.svg#only-light"),
        *("mailto:me@acme.org", "JavaScript:go('{{x}}')", "irc://acme.org", "/", "../v1/gone/", "/v22/"),
    ],
)
def test_links_that_work(tmp_path, link):
    assert findings(tmp_path, f'<a href="{link}">x</a>') == []


@pytest.mark.parametrize(
    ("link", "kind", "reason", "fix"),
    [
        ("nothing-like-it", "missing", "the build has no nothing-like-it", None),
        ("img/", "missing", "the build has no img/", None),
        ("abot.html", "missing", "nearest is about.html", "about.html"),
        ("gide/#install", "missing", "nearest is guide/", "guide/#install"),
        ("old/logo.png", "missing", "nearest is img/logo.png", "img/logo.png"),
        ("Guide/#install", "missing", "letter case", "guide/#install"),
        ("ABOUT", "missing", "letter case", "about"),
        ("http://docs.acme.org/v2/zzzzzzz", "missing", "the build has no zzzzzzz", None),
        ("www.python.org/doc", "missing", "https:// is missing", "https://www.python.org/doc"),
        ("https//python.org", "missing", "https:// is missing", "https://python.org"),
        ("me@acme.org", "missing", "mailto:", "mailto:me@acme.org"),
        ("setup.py", "missing", "the build has no setup.py", None),
        ("/about.html", "suspect", "sub-path /v2/ is missing", "/v2/about.html"),
        ("guide/#Install", "anchor", "letter case", "guide/#install"),
        ("guide/#instal", "anchor", "nearest is #install", "guide/#install"),
        ("guide/#bold", "anchor", "guide/index.html has no anchor #bold", None),
        ("moved/#zzz", "anchor", "guide/index.html has no anchor #zzz", None),
        ("%7Bfilename%7D/a.md", "invalid", "leftover {filename}", None),
        ("https://acme.org/{{ version }}/", "invalid", "placeholder", None),
        ("https://acme.org:port/", "invalid", "not a valid URL", None),
        ("/Guide.md", "suspect", "sub-path /v2/ is missing", "/v2/guide/"),
        ("file:///home/me/a.pdf", "invalid", "own disk", None),
        ("acme.org:8080/a", "invalid", "https:// is missing", None),
        ("htps://acme.org", "invalid", "mistyped scheme", None),
        ("http://https://acme.org", "invalid", "twice", None),
        ("C:\\pics\\a.png", "invalid", "own disk", None),
    ],
)
def test_links_that_do_not(tmp_path, link, kind, reason, fix):
    (finding,) = findings(tmp_path, f'<p>\n<a href="{link}">x</a>')
    assert (finding.kind, finding.url, finding.file, finding.line) == (kind, link, "site/index.html", 2)
    assert reason in finding.reason
    assert (finding.fix and finding.fix.url) == fix


def test_base_and_symbols(tmp_path):
    markup = (
        '<base href="guide/"><a href="#install"></a><img src="../img/logo.png"><svg><g id="own"/>'
        '<use href="#own"/><use href="../icons.svg#star"/><use href="../icons.svg#moon"/></svg>'
    )
    assert [f.url for f in findings(tmp_path, markup)] == ["../icons.svg#moon"]


def test_only_sheets_that_a_page_loads_are_read(tmp_path):
    sheets = {
        "a.css": '@import "css/b.css";',
        "css/b.css": "p{background:url(x.png)}",
        "c.css": "@import 'y';",
    }
    (finding,) = findings(tmp_path, '<link rel="stylesheet" href="a.css?v=1">', sheets)
    assert (finding.url, finding.pages) == ("x.png", ("css/b.css",))


def test_a_link_on_every_page_is_one_finding(tmp_path):
    pages = {f"{'d/' * n}p.html": f'<a href="{"../" * n}zzzzzz.html#{n}">x</a>' for n in range(5)}
    (finding,) = findings(tmp_path, "", pages)
    assert sorted(finding.pages) == sorted(pages)


def test_without_site_url(tmp_path):
    (finding,) = findings(tmp_path, '<a href="/about"></a><a href="/v2/about.html"></a>', site_url="")
    assert "if the site is served under /v2/, set site_url" in finding.reason


def test_settings(tmp_path):
    markup = '<a href="about"></a><a href="api/x"></a><a href="old/a.html#gone"></a>'
    old = {"old/a.html": '<a href="zzz"></a>'}
    found = findings(
        tmp_path,
        markup,
        old,
        clean_urls=False,
        ignore=["^api/"],
        ignore_pages=["old/**/*.html"],
        severity={"anchor": "notice"},
    )
    assert {(f.url, f.severity) for f in found} == {("about", "error"), ("old/a.html#gone", "notice")}


@pytest.mark.skipif(os.name == "nt", reason="needs symlinks and a FIFO")
def test_symlinks(tmp_path):
    write(tmp_path, {"outside/secret.html": '<a href="leak">x</a>', "site/real/a.html": '<p id="a">'})
    links = {"cycle": ".", "latest": "real", "dangling.html": "none", "self": "self", "out": "../outside"}
    for name, target in {**links, "out.html": "../outside/secret.html"}.items():
        (tmp_path / "site" / name).symlink_to(target)
    os.mkfifo(tmp_path / "site" / "pipe.html")
    good = ["cycle/cycle/real/a.html#a", "latest/a#a", "out/secret.html#any", "out.html#any"]
    bad = {
        "latest/a#b": "anchor",
        "dangling.html": "missing",
        "self": "missing",
        "out/%00": "missing",
        "out/..%2Fsite/index.html": "missing",
    }
    result = check_site(tmp_path, {"index.html": "".join(f'<a href="{link}"></a>' for link in [*good, *bad])})
    assert classes(result) == bad
    assert "symlinks out of the site: out, out.html" in result.notes[0]


def test_pages_that_cannot_be_read_never_pass(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1 << 20)
    files = {"big.html": b" " * (2 << 20), "deep.html": "<div>" * 100_000, "junk.html": bytes(range(256))}
    reasons = {f.url: f.reason for f in findings(tmp_path, '<a href="big.html#x"></a>', files)}
    assert reasons.keys() == {"big.html", "deep.html"}
    assert "limit of 1 MB" in reasons["big.html"]


def test_nothing_to_check_is_an_error(tmp_path):
    with pytest.raises(LinkguardError, match="does not exist"):
        check_site(tmp_path, {})
    with pytest.raises(LinkguardError, match="has no HTML pages"):
        check_site(tmp_path, {"index.md": ""})
    with pytest.raises(LinkguardError, match="leaves no page"):
        check_site(tmp_path, {"index.html": ""}, ignore_pages=["*"])


@pytest.mark.parametrize("fate", ["works", "dies"])
@pytest.mark.parametrize(
    "forks", [False, pytest.param(True, marks=pytest.mark.skipif(sys.platform != "linux", reason="forks"))]
)
@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_worker_processes_change_no_finding(tmp_path, monkeypatch, forks, fate):
    menu = "".join(f'<a href="p{n}.html#s{n % 50}">x</a>' for n in range(0, 600, 3))
    pages = {f"p{n}.html": f'<p id="s{n % 51}">{menu}<img src="{n % 7}.png">' for n in range(600)}
    monkeypatch.setattr(processes, "can_fork", lambda: False)
    alone = check_site(tmp_path, pages)
    monkeypatch.setattr(processes, "can_fork", lambda: forks)
    monkeypatch.setattr(workers, "BYTES_PER_FORK" if forks else "BYTES_PER_SPAWN", 1)
    if fate == "dies" and forks:
        monkeypatch.setattr(workers, "work", lambda orders, answers: os.write(answers.fileno(), b"..."))
    elif fate == "dies":
        monkeypatch.setattr(processes, "_START", "import sys; sys.stdout.write('...')")
    shared = check_site(tmp_path, {})
    assert (shared.findings, shared.coverage.checked) == (alone.findings, alone.coverage.checked)
    assert len(alone.findings) > 100


parts = st.sampled_from(
    ["../", "./", "/", "a", "b/", "x.html", "?q", "#f", " ", "\\", "%2e%2e/", "v2/", "//"]
)


@settings(max_examples=150)
@given(st.lists(st.lists(parts, min_size=1, max_size=4).map("".join), max_size=8))
def test_shared_look_ups_agree_with_resolving_each_link_alone(tmp_path_factory, links):
    folder = tmp_path_factory.mktemp("site")
    markup = "".join(f'<a href="{link}"></a>' for link in links)
    write(
        folder,
        dict.fromkeys(
            ["x.html", "a.html", "b/x.html", "b/index.html", "b/b/x.html", "c/x.html", "v2/x.html"], markup
        ),
    )
    site = SiteFiles(folder, Hosting(site_url=SITE_URL), frozenset())
    scanner = Scanner(site, ())
    scanner.read(site.pages)

    def leads_nowhere(link, page):
        url = urls.resolve(link, urls.page_url(page, SITE_URL))
        return url is None or scanner.plain_file_at(url) is None

    assert all(
        url == urls.resolve(link, urls.page_url(page, SITE_URL))
        for (link, url, _), pages in scanner.index.unsettled.items()
        for page in pages
    )
    expected = {(link, page) for link in links for page in site.pages if leads_nowhere(link, page)}
    assert {(key.text, page) for key, pages in scanner.index.unsettled.items() for page in pages} == expected
