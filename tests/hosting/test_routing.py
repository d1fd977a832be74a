import json
import pickle

import pytest

from linkcore import urls
from linkcore.generators.base import Project
from linkcore.hosting import rules as rules_module
from linkcore.hosting.faults import faulty_rules
from linkcore.hosting.find import find_hosting
from linkcore.settings import Settings

SITE = "https://docs.example.org/"
FILES = {"index.html", "404.html", "about.html", "guide/index.html", "v2/a/index.html", "café/index.html"}


@pytest.fixture(autouse=True)
def no_hosts_environment(monkeypatch):
    for name in ("NETLIFY", "CF_PAGES", "VERCEL", "READTHEDOCS"):
        monkeypatch.delenv(name, raising=False)


class Deployed:
    def __init__(self, root, files, site_url=SITE, **settings):
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        project = Project(root=root, site_dir=root / "site", content_dir=root / "docs")
        self.site_url = site_url
        self.hosting = find_hosting(project, Settings(site_url=site_url, **settings))

    def file_at(self, url):
        path = urls.decode(urls.path(url)).removeprefix(urls.path(self.site_url))
        return next((name for name in self.hosting.platform.spellings(path) if name in FILES), None)

    def get(self, link):
        """The file with its fragment, a URL elsewhere, or what else became of the link."""
        end = self.hosting.follow(urls.resolve(link, self.site_url), self.file_at)
        if end.effect and end.effect.name not in ("REDIRECT", "REWRITE"):
            return end.effect.name.lower()
        if end.file:
            return end.file + end.url[len(urls.without_fragment(end.url)) :]
        return "absent" if self.hosting.is_on_site(end.url) else end.url

    def faults(self):
        return [(p.place.line, p.verdict.code.name) for p in faulty_rules(self.hosting, self.file_at, FILES)]


@pytest.mark.parametrize(
    ("rules", "link", "outcome"),
    [
        ("/old /guide/", "/old/#setup", "guide/index.html#setup"),
        ("/old/ /guide/#top 302", "/old#setup", "guide/index.html#top"),
        ("/old /guide/", "/older", "absent"),
        ("old guide/", "/old", "guide/index.html"),
        ("/v1/* /v2/:splat", "/v1/a/", "v2/a/index.html"),
        ("/v1/* /v2/:splat", "/v1/b/", "absent"),
        ("/v1/* /:splat", "/v1", "index.html"),
        ("/v1/* /:splat", "/v1/caf%C3%A9/", "café/index.html"),
        ("/:year/:month/:slug /:slug/", "/2020/01/guide/", "guide/index.html"),
        ("/:year/:slug /:slug/", "/2020/01/guide/", "absent"),
        ("/*/feed /:splat/", "/v2/a/feed", "v2/a/index.html"),
        ("/caf%C3%A9s /café/", "/cafés", "café/index.html"),
        ("/a /b\n/b /guide/", "/a", "guide/index.html"),
        ("/a/* /about\n/a/b /guide/", "/a/b", "about.html"),
        ("/about /guide/", "/about", "about.html"),
        ("/about /guide/ 301!", "/about", "guide/index.html"),
        ("/guide /guide/ 301!", "/guide/", "loop"),
        ("/guide/* /404.html 404!", "/guide/", "gone"),
        ("/app/* /guide/index.html 200", "/app/x#s", "guide/index.html#s"),
        ("/a /b 200\n/b /guide/", "/a", "absent"),
        ("/api/* https://api.example.org/v1/:splat 200", "/api/x#y", "https://api.example.org/v1/x#y"),
        ("/go/* https://example.org:8443/:splat", "/go/a%3Fb", "https://example.org:8443/a%3Fb"),
        ("/fn /.netlify/functions/fn 200", "/fn", "unknown"),
        ("/* /404.html 404", "/lost/", "gone"),
        ("/* /404.html 200", "/lost/", "gone"),
        ("/* /404/ 301", "/lost/", "gone"),
        ("/* /index.html 200", "/lost/", "fallback"),
        ("/* / 301", "/guide/", "guide/index.html"),
        ("/a /b\n/b /a", "/a", "loop"),
        ("/store id=:id /items/:id 301", "/store?id=1", "unknown"),
        ("/store id=:id /items/:id 301", "/store", "absent"),
        ("/shop /guide/ 302 Country=nz\n/* /404.html 404", "/shop", "unknown"),
        ("/about /lost 302! Country=nz", "/about", "about.html"),
        ("/* /v2/:splat 302 Language=fr", "/a/", "unknown"),
        ("/* /v2/:splat 302 Language=fr", "/lost/", "absent"),
        ("/guide/* 200! Role=admin", "/guide/", "guide/index.html"),
        ("/odd 301", "/odd", "unknown"),
        ("/odd /guide/ permanently", "/odd", "unknown"),
        ("https://docs.example.org/old /guide/", "/old", "guide/index.html"),
        ("https://old.example.org/* https://docs.example.org/:splat 301!", "/guide/", "guide/index.html"),
        ("http://docs.example.org/* https://docs.example.org/:splat 301!", "/guide/", "guide/index.html"),
    ],
)
def test_redirects_file(tmp_path, rules, link, outcome):
    assert Deployed(tmp_path, {"site/_redirects": rules}).get(link) == outcome


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf# moved\r\n\r\n/old\t/guide/\t301\r\n",
        b"# d\xe9plac\xe9\n\n   /old    /guide/   # since May",
        b"# moved\r\r/old /guide/\r",
        b"stray\n\n/old\xc2\xa0/guide/ 301 #why\n",
    ],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    site = Deployed(tmp_path, {"site/_redirects": saved, "docs/extra/_redirects": saved})
    assert site.get("/old") == "guide/index.html"
    assert [rule.place for rule in site.hosting.rules] == ["docs/extra/_redirects:3"]


def test_netlify_toml_comes_after_the_redirects_file(tmp_path):
    toml = """\ufeff[build]
publish = "site"
[[redirects]]
from = "/a"
to = "/guide/"
[[ redirects ]]  # forced
from = "/about"
force = true
to = "/lost/"
[[redirects]]
from = "/fr"
to = "/lost/"
[redirects.conditions]
Language = ["fr"]
"""
    site = Deployed(tmp_path, {"netlify.toml": toml, "site/_redirects": "/a /v2/a/"})
    assert [site.get(link) for link in ("/a", "/about", "/fr")] == ["v2/a/index.html", "absent", "unknown"]
    assert site.faults() == [(9, "LEADS_NOWHERE"), (12, "LEADS_NOWHERE")]


@pytest.mark.parametrize(
    ("section", "entry", "link", "outcome"),
    [
        ("redirects", {"source": "/v1/:path*", "destination": "/v2/:path*"}, "/v1/a/", "v2/a/index.html"),
        ("redirects", {"source": "/v1/:path*", "destination": "/:path*"}, "/v1", "index.html"),
        ("redirects", {"source": "/v1/:path+", "destination": "/guide/"}, "/v1", "absent"),
        ("redirects", {"source": "/v1/(.*)", "destination": "/v2/$1"}, "/v1/a/", "v2/a/index.html"),
        ("redirects", {"source": "/p/:n(\\d{1,})", "destination": "/guide/"}, "/p/12", "guide/index.html"),
        ("redirects", {"source": "/p/:n(\\d{1,})", "destination": "/guide/"}, "/p/x", "absent"),
        ("redirects", {"source": "/:l(en|fr)/:p", "destination": "/:p"}, "/fr/guide", "guide/index.html"),
        ("redirects", {"source": "/old{/}?", "destination": "/guide/"}, "/old/", "guide/index.html"),
        ("redirects", {"source": "/:p((?!v2/).*)", "destination": "/v2/:p"}, "/a/", "v2/a/index.html"),
        ("redirects", {"source": "/about.html", "destination": "/guide/"}, "/about.html", "guide/index.html"),
        ("redirects", {"source": "/x", "destination": "/y", "has": [{"type": "cookie"}]}, "/x", "unknown"),
        ("redirects", {"source": "/u/:p(\\p{L}+)", "destination": "/lost"}, "/u/x", "unknown"),
        ("rewrites", {"source": "/about.html", "destination": "/guide/"}, "/about.html", "about.html"),
        ("rewrites", {"source": "/(.*)", "destination": "/index.html"}, "/lost", "fallback"),
        ("routes", {"src": "/v1/(?<p>.*)", "dest": "/v2/$p"}, "/v1/a/", "v2/a/index.html"),
        ("routes", {"src": "/x", "status": 301, "headers": {"Location": "/"}}, "/x", "index.html"),
    ],
)
def test_vercel_json(tmp_path, section, entry, link, outcome):
    assert Deployed(tmp_path, {"vercel.json": json.dumps({section: [entry]})}).get(link) == outcome


def test_a_vercel_rule_is_reported_at_its_destination(tmp_path):
    entries = [
        {"source": "/a", "has": [{"key": "}"}], "destination": "/"},
        {"source": "/b", "destination": "/lost"},
    ]
    text = json.dumps({"headers": [{"source": "/"}], "redirects": entries}, indent=2)
    [(line, _)] = Deployed(tmp_path, {"vercel.json": text}).faults()
    assert "/lost" in text.splitlines()[line - 1]


@pytest.mark.parametrize(("name", "text"), [("vercel.json", "{,"), ("netlify.toml", "[[redirects]\n")])
def test_a_file_that_does_not_parse_is_one_note(tmp_path, name, text):
    [note] = Deployed(tmp_path, {name: text}).hosting.notes
    assert note.startswith(f"the rules in {name} are not applied")


@pytest.mark.parametrize(
    ("rules", "faults"),
    [
        ("/a /guide/\n/b https://example.org/lost\n/* /missing-404.html 404", []),
        ("/a /guide/\n/b /lost/\n/* /404.html 404", [(2, "LEADS_NOWHERE")]),
        ("/a /lost/\n/* /index.html 200", [(1, "LEADS_NOWHERE")]),
        ("/a /b\n/b /lost/", [(2, "LEADS_NOWHERE")]),
        ("/a /v1/lost\n/v1/* /v2/:splat", [(1, "LEADS_NOWHERE")]),
        ("/in /a\n/a /b\n/b /a", [(2, "LOOPS"), (3, "LOOPS")]),
        ("/a/:x /guide/#:x\n/b/* /guide/?q=:splat\n/c/:x /lost/#:x", [(3, "LEADS_NOWHERE")]),
        ("/a /a", [(1, "LOOPS")]),
        ("/v1/* /v3/:splat", [(1, "LEADS_NOWHERE")]),
        ("/v0/* /v1/:splat\n/v1/* /v2/:splat", []),
        ("/x/* /y/:splat\n/y/* /x/:splat", [(1, "LOOPS"), (2, "LOOPS")]),
        ("/* /v2/:splat", []),
        ("/* /v2/:splat 301!", [(1, "LOOPS")]),
    ],
)
def test_faulty_rules(tmp_path, rules, faults):
    assert Deployed(tmp_path, {"site/_redirects": rules}).faults() == faults


@pytest.mark.parametrize(
    ("files", "settings", "variable", "name"),
    [
        ({}, {}, "", ""),
        ({"site/_redirects": ""}, {}, "", ""),
        ({"netlify.toml": "", "vercel.json": "{}"}, {}, "", ""),
        ({"vercel.json": "{}", "site/_redirects": ""}, {}, "", ""),
        ({"netlify.toml": "", "site/_redirects": ""}, {}, "", "netlify"),
        ({"wrangler.toml": ""}, {}, "", "cloudflare"),
        ({"netlify.toml": ""}, {}, "READTHEDOCS", "readthedocs"),
        ({"netlify.toml": ""}, {"site_url": "https://me.github.io/p/"}, "NETLIFY", "github-pages"),
        ({}, {"site_url": "https://me.github.io/p/", "hosting": "vercel"}, "", "vercel"),
    ],
)
def test_the_host_is_inferred(tmp_path, monkeypatch, files, settings, variable, name):
    if variable:
        monkeypatch.setenv(variable, "True")
    assert Deployed(tmp_path, files, **settings).hosting.name == name


@pytest.mark.parametrize(
    ("settings", "files", "served"),
    [
        ({}, {}, ["/about", "/about/"]),
        ({"clean_urls": False}, {}, []),
        ({"hosting": "github-pages"}, {}, ["/about"]),
        ({"hosting": "netlify"}, {}, ["/about", "/about/"]),
        ({"hosting": "readthedocs"}, {}, []),
        ({}, {"vercel.json": "{}"}, []),
        ({}, {"vercel.json": '{"cleanUrls": true}'}, ["/about", "/about/"]),
    ],
)
def test_path_rules(tmp_path, settings, files, served):
    site = Deployed(tmp_path, files, **settings)
    assert [link for link in ("/about", "/about/") if site.get(link) == "about.html"] == served


@pytest.mark.parametrize(
    ("hosting", "outcomes"),
    [
        ("netlify", ["guide/index.html", "guide/index.html", "index.html"]),
        ("cloudflare", ["absent", "guide/index.html", "guide/index.html"]),
        ("gitlab-pages", ["guide/index.html", "about.html", "index.html"]),
        ("github-pages", ["absent", "about.html", "index.html"]),
    ],
)
def test_hosts_read_one_file_differently(tmp_path, hosting, outcomes):
    site = Deployed(
        tmp_path, {"site/_redirects": "/old /guide/\n/about /guide/ 301!\n/ /guide/"}, hosting=hosting
    )
    assert [site.get(link) for link in ("/old/", "/about", "/")] == outcomes


@pytest.mark.parametrize("rules", ["/p/old /p/guide/", "/old /guide/", "/p/:x /guide/ 200"])
def test_a_site_below_a_path(tmp_path, rules):
    assert Deployed(tmp_path, {"site/_redirects": rules}, SITE + "p/").get("old") == "guide/index.html"


@pytest.mark.parametrize(
    ("publish", "outcome"), [("manual/site", "guide/index.html"), ("app/dist", "absent")]
)
def test_a_config_at_the_top_of_the_repository(tmp_path, publish, outcome):
    toml = f'[build]\npublish = "{publish}"\n[[redirects]]\nfrom = "/old"\nto = "/guide/"\n'
    site = Deployed(tmp_path / "manual", {"../.git/HEAD": "", "../netlify.toml": toml})
    assert site.get("/old") == outcome


def test_a_look_up_compiles_only_the_rules_that_could_match(tmp_path):
    rules = "".join(f"/:lang/docs/old{n}/* /guide/\n" for n in range(2000))
    site = Deployed(tmp_path, {"site/_redirects": rules})
    site.hosting = pickle.loads(pickle.dumps(site.hosting))  # as a worker gets it
    rules_module._compiled.cache_clear()
    assert site.get("/en/docs/old1999/x") == "guide/index.html"
    assert site.faults() == []
    assert rules_module._compiled.cache_info().currsize == 1
