import pytest

from linkcore.mend.policy import doubt_about_redirect
from linkcore.model import Hop


def doubt(way):
    addresses = [url if "://" in url else f"https://a.org{url}" for url in way.split()]
    chain = [*(Hop(url, 301) for url in addresses[:-1]), Hop(addresses[-1], 200)]
    return doubt_about_redirect(chain, addresses[-1] + "#usage")


@pytest.mark.parametrize(
    "way",
    [
        "/old /new",
        "/paper /papers/2020/paper",
        "/docs/guide /docs/guide/",
        "/docs/install.html /docs/install",
        "/docs/install.htm /docs/install.html",
        "/docs/guide/index.html /docs/guide",
        "/notes/readme.html /notes/Readme.html",
        "/v1/install.html /docs/install.html",
        "/a.pdf /files/a.pdf",
        "/find?q=a+b /search?q=a%20b",
        "/old?utm_source=feed /new",
        "/old /new?utm_source=old",
        "/en/latest/a https://b.org/en/latest/a",
        "/en/a /a",
        "/team https://b.org/teams",
        "/a /guide/session/overview",
        "http://a.org/ https://www.a.org/",
        "/ https://docs.a.org/",
        "/a https://a.de/a",
        "/project/ https://project.org/",
    ],
)
def test_a_plain_move_is_sure(way):
    assert doubt(way) is None


@pytest.mark.parametrize(
    ("way", "words"),
    [
        ("/a.zip /files/a.zip?Expires=1700000000&hmac=ab12", "adds parameters"),
        ("/api https://b.org/api?view=net-9.0", "adds parameters"),
        ("/shop /store?sid=77aa11", "session id"),
        ("/shop /store;jsessionid=77AA11", "session id"),
        ("/shop /(S(lit3py55t21z5v55vlm25s55))/store", "session id"),
        ("/shop /store/sid/0123456789abcdef0123/", "session id"),
        ("/a.html?lang=fr /a", "drops the link's query"),
        ("/?p=100 /2020/03/news/", "drops the link's query"),
        ("/old /en-us/new", "pins a language"),
        ("/de/old /en/new", "pins a language"),
        ("/old https://de.b.org/new", "pins a language"),
        ("/ https://casino.org/", "another domain"),
        ("https://shop.org/ https://betshop.org/", "another domain"),
        ("/index.html https://b.org/welcome", "another domain"),
        ("https://me.a.org/ https://www.a.org/", "another domain"),
        ("/ /wiki/Main_Page", "home page is the lasting address"),
        ("/latest/install /3.2/install", "pins a version"),
        ("/docs/tuning.html /docs/", "folder above"),
        ("/manual.pdf /support", "kind of file"),
        ("/team/ /2020/03/teamwork-tires-me/", "guessed"),
        ("/release-1/ /release-10-is-out/", "guessed"),
        ("/notes/v1.html /notes/v2.html", "guessed"),
        ("/v1/notes.html /v2/notes.html", "guessed"),
        ("/form.html /from.html", "guessed"),
        ("/plant.html /plan.html", "guessed"),
        ("https://old.org/team/ /team/ /teamwork/", "guessed"),
    ],
)
def test_what_only_looks_like_a_move_is_doubted(way, words):
    assert words in doubt(way)


def test_temporary_hops_after_the_new_address_raise_no_doubt():
    chain = [Hop("https://a.org/old", 301), Hop("https://a.org/v", 302), Hop("https://a.org/v2", 200)]
    assert doubt_about_redirect(chain, "https://a.org/v") is None


def test_a_refresh_is_doubted():
    chain = [Hop("https://a.org/old", 200), Hop("https://a.org/new", 200)]
    assert "sends its reader on" in doubt_about_redirect(chain, "https://a.org/new")


@pytest.mark.parametrize(
    ("old", "new"),
    [("o/tool", "o/tool-js"), ("o/lib2/pull/1", "o/lib3/pull/1"), ("o/a.js", "it/a"), ("o/latest", "o/b")],
)
def test_a_renamed_repository_is_a_move(old, new):
    assert doubt(f"https://github.com/{old} https://github.com/{new}") is None
    assert doubt(f"https://a.org/{old} https://a.org/{new}")
