import pytest

from linkcore.extract import html
from linkcore.model import Hop
from linkcore.verdict.evidence import Answer
from linkcore.verdict.pages import is_same_page, lands_alike, summarise
from linkcore.verdict.redirects import refresh_target

from support.checking import words

ARTICLE = f"<p>{words('article', 200)}</p>"
SCRIPT = "<script src=a.js></script>"
TRAITS = ("is_app", "needs_scripts", "is_interstitial", "says_not_found", "parked")


def summary(markup):
    return summarise(html.parse(markup), whole=True)


@pytest.mark.parametrize(
    ("markup", "traits"),
    [
        (ARTICLE, ""),
        (f"<h1>404 Not Found</h1>{ARTICLE}", ""),
        (f"<h1>Log in</h1>{ARTICLE}<input type=password>", ""),
        ("<title>Page not found</title>", "says_not_found"),
        ("<p>This topic does not exist yet", "says_not_found"),
        (f"<nav>{ARTICLE}</nav><p>No such file", "says_not_found"),
        (f"<div id=root></div>{SCRIPT}", "is_app needs_scripts"),
        (f"<div id=root>{ARTICLE}</div>{SCRIPT}", "is_app"),
        ("<div id=root></div><script type=application/json>{}</script>", ""),
        (f"<noscript>Enable JavaScript</noscript><p>Welcome to the shop of Acme{SCRIPT}", "needs_scripts"),
        (f"{ARTICLE}<div id=js-tree-list></div>{SCRIPT}", "needs_scripts"),
        ("<p>Who are you?<input type=password>", "is_interstitial"),
        ("<p>We use cookies<button>Agree</button>", "is_interstitial"),
        ("<div class=cookies>We use cookies<button>Agree</button></div><p>Hello", ""),
        ("<h1>This domain is for sale</h1>", "parked"),
    ],
)
def test_what_kind_of_page_it_is(markup, traits):
    page = summary(markup)
    assert [name for name in TRAITS if getattr(page, name)] == traits.split()


@pytest.mark.parametrize(
    ("data", "anchors"),
    [
        (r'{"a": ["\u003ch2 id=\"caf\u00e9\"\u003e <a name=\"old\">"]}', {"café", "old"}),
        (r'{"id": "no", "a": "<p data-id=\"no\">"}', set()),
        ("{broken", set()),
        ("[" * 5000, set()),
    ],
    ids=["markup", "data", "broken", "deep"],
)
def test_anchors_in_embedded_json(data, anchors):
    assert summary(f'<script type="application/json">{data}</script>').anchors == anchors


def answer(name, markup):
    return Answer((Hop(f"https://a.org/{name}", 200),), page=summary(markup))


@pytest.mark.parametrize(
    ("link", "probes", "same"),
    [
        ("<p>Nothing here", ["<p>Nothing here"], True),
        ("<p>Nothing at setup, 10:41", ["<p>Nothing at stray, 10:42"], True),
        ("<p>Write to us", ["<p>Nothing here"], False),
        ("<h1>Setup guide</h1><p>Soon", ["<h1>Other</h1><p>Soon"], False),
        ("<h1>Not found</h1>Try apples", ["<h1>Not found</h1>Try pears"], True),
        (f"<p>Lost? {words(1, 20)}", [f"<p>Lost? {words(2, 20)}", f"<p>Lost? {words(3, 20)}"], True),
        (ARTICLE, [f"<p>Lost? {words(2, 20)}", f"<p>Lost? {words(3, 20)}"], False),
        (ARTICLE, [], False),
    ],
)
def test_whether_two_pages_are_the_same(link, probes, same):
    assert is_same_page(answer("setup", link), [answer("stray", probe) for probe in probes]) is same


@pytest.mark.parametrize(
    ("link_end", "probe_end", "alike"),
    [
        ("/docs/", "/docs/", True),
        ("/docs/?visit=1", "/docs/?visit=2", True),
        ("/docs/setup", "/docs/stray", False),
        ("/w?title=setup", "/w?title=stray", False),
        ("/#/setup", "/#/stray", False),
    ],
)
def test_whether_two_redirects_land_alike(link_end, probe_end, alike):
    link = Answer((Hop("https://a.org/old/setup", 301), Hop(f"https://a.org{link_end}", 200)))
    probe = Answer((Hop("https://a.org/old/stray", 301), Hop(f"https://a.org{probe_end}", 200)))
    assert lands_alike(link, probe) is alike


@pytest.mark.parametrize(
    ("content", "target"),
    [
        ("0; url=b", "https://a.org/x/b"),
        ("5;URL='/b#c'", "https://a.org/b#c"),
        ("0;url=b.zip", "https://a.org/x/b.zip"),
        ("3;url=b.zip", None),
        ("900;url=/logout", None),
        ("30", None),
        ("0;url=a#top", None),
        ("0;url=app://open", None),
    ],
)
def test_where_a_refresh_leads(content, target):
    tree = html.parse(f'<meta http-equiv=REFRESH content="{content}">')
    assert refresh_target("https://a.org/x/a", {}, tree) == target
    assert refresh_target("https://a.org/x/a", {"refresh": content}, None) == target


def test_a_refresh_starts_from_the_base():
    tree = html.parse('<base href="/y/"><meta http-equiv=refresh content="0;url=b">')
    assert refresh_target("https://a.org/x/a", {}, tree) == "https://a.org/y/b"
