"""A built folder is judged as its readers get it."""

import subprocess
import sys

import pytest

from linkcore.context import HeadStart, Run
from linkcore.generators.base import Project
from linkcore.run.check import check
from linkcore.run.pipeline import read_links
from linkcore.settings import load_settings
from linkcore.site import scan
from linkcore.site.documents import EarlyDocuments
from linkcore.site.read import NO_SITE_URL

from support.checking import ALLOW_LOOPBACK, article, check_site, classes
from support.projects import write

SITE = "https://acme.org/"


def links(*targets):
    return "\n".join(f'<a href="{target}">x</a>' for target in targets)


def found(tmp_path, files, **settings):
    return classes(check_site(tmp_path, files, **{"site_url": SITE, "offline": True, **settings}))


def test_the_host_s_rules(tmp_path):
    rules = "/old /guide/ 301\n/v1/* /:splat\n/forced.html /guide/ 301!\n/ping /pong\n/pong /ping\n/* /404.html 404"
    good = ["/old#setup", "v1/guide/", "forced.html#setup"]
    bad = {
        "/old#lost": "anchor",
        "v1/lost/": "missing",
        "forced.html#own": "anchor",
        "ping": "dead",
        "zz": "missing",
    }
    files = {
        "_redirects": rules,
        "guide/index.html": '<p id="setup">',
        "forced.html": '<p id="own">',
        "404.html": "",
    }
    rule_faults = {"/pong": "suspect", "/ping": "suspect"}
    assert found(tmp_path, {**files, "index.html": links(*good, *bad)}) == bad | rule_faults


def test_a_rule_that_hides_a_built_page_is_the_cause(tmp_path):
    files = {
        "_redirects": "/*/feed/ /:splat/rss.xml 301!",
        "tag/feed/index.html": "",
        "tag/fed/index.html": "",
    }
    (finding,) = check_site(tmp_path, {**files, "index.html": links("tag/feed/")}, offline=True).findings
    assert finding.reason.startswith("tag/feed/index.html is built, but the rule at site/_redirects:1")
    assert finding.fix is None


def test_a_proxied_link_is_asked_of_the_far_host(tmp_path, serve):
    api = serve({"/": article(), "/v2/pets": article("pets")})
    files = {"_redirects": f"/api/* {api.url}/v2/:splat 200", "index.html": links("/api/pets", "/api/gone")}
    assert found(tmp_path, files, offline=False, site_url="", **ALLOW_LOOPBACK) == {"/api/gone": "dead"}


def test_a_forgotten_subpath_is_asked_of_the_host(tmp_path, serve):
    host = serve({"/": article(), "/both.html": article("both")})
    files = {"index.html": links("/both.html", "/own.html"), "both.html": "", "own.html": ""}
    settings = {"site_url": host.url + "/project/", **ALLOW_LOOPBACK}
    assert found(tmp_path, files, **settings) == {"/both.html": "suspect", "/own.html": "suspect"}
    (finding,) = check_site(tmp_path, files, **settings).findings
    assert (finding.url, finding.kind, finding.fix.url) == ("/own.html", "missing", "/project/own.html")


@pytest.mark.parametrize(
    ("markup", "made", "not_made"),
    [
        ('<a id="__codelineno-0-2"></a>', "__codelineno-0-2:3", "__codelineno-7-2:3"),
        ('<script id="__config"></script><pre></pre>', "__code_0_annotation_1", "code"),
        ("<redoc></redoc>", "tag/Pets/operation/listPets", "pets"),
        ("<script>Redoc.init(spec)</script>", "section/Introduction", "sections"),
        ('<div id="swagger-ui-1"></div>', "operations-Pets-listPets", "tag/Pets"),
        ("<script>s.src = 'https://a.disqus.com/embed.js'</script>", "disqus_thread", "comments"),
        ('<div id="mkdocs-encrypted-content"></div>', "anything", None),
    ],
)
def test_anchors_that_scripts_make(tmp_path, markup, made, not_made):
    bad = [f"plain.html#{made}", f"page.html#{not_made}"] if not_made else [f"plain.html#{made}"]
    files = {"page.html": markup, "plain.html": "", "index.html": links(f"page.html#{made}", *bad)}
    assert found(tmp_path, files) == dict.fromkeys(bad, "anchor")


def test_the_version_banner_is_not_asked_for(tmp_path, serve):
    host = serve({"/": article()})
    banner = '<div data-md-component="outdated"><a href="%s">Newest</a></div>'
    files = {"index.html": banner % "../." + links("../gone/"), "404.html": banner % "..//p/2.0/"}
    assert found(tmp_path, files, offline=False, site_url=host.url + "/p/2.0/", **ALLOW_LOOPBACK) == {
        "../gone/": "dead"
    }


def test_a_404_page_that_was_built_for_the_root_is_one_line(tmp_path):
    files = {
        "index.html": links("/a.html"),
        "a.html": "",
        "b.html": "",
        "404.html": links("/a.html", "/b.html"),
    }
    result = check_site(tmp_path, files, site_url=SITE + "en/", offline=True)
    assert [(finding.url, finding.pages) for finding in result.findings] == [("/a.html", ("index.html",))]
    assert ["404.html" in note for note in result.notes] == [True]
    assert "/b.html" in found(tmp_path, {"404.html": links("/en/a.html", "/b.html")}, site_url=SITE + "en/")


def test_no_site_url_is_said_once(tmp_path):
    files = {f"{n}.html": f'<link rel="canonical" href="{SITE}{n}.html">' for n in range(3)}
    assert check_site(tmp_path, files, offline=True).notes == [NO_SITE_URL]
    assert check_site(tmp_path, files, offline=True, site_url=SITE).notes == []


@pytest.mark.parametrize(
    ("rules", "markup", "kind"),
    [
        ("", "", None),
        ("p{font-family:'Fancy Slab'} /* p{font-family:Fancy} */", "", None),
        ("body{font:12px/1 FANCY,serif}", "", "missing"),
        (":root{--text:'Fancy'}", "", "missing"),
        ("", '<p style="font-family:&quot;Fancy&quot;">', "missing"),
        (".icon{font-family:Fancy}", '<i class="big icon">', "missing"),
        (".icon{font-family:Fancy}", "", "suspect"),
        ('@import "fonts.css";h1{font:1em Fancy}', "", "missing"),
    ],
)
def test_a_font_matters_only_if_it_is_used(tmp_path, rules, markup, kind):
    files = {
        "index.html": '<link rel="stylesheet" href="fonts.css"><link rel="stylesheet" href="rules.css">'
        + markup,
        "fonts.css": "@font-face{font-family:'Fancy';src:url(fancy.woff2)}",
        "rules.css": rules,
    }
    assert found(tmp_path, files).get("fancy.woff2") == kind


@pytest.mark.parametrize(("markup", "kind"), [("", "suspect"), ('<i class="icon-star">', "missing")])
def test_a_framework_s_image_matters_only_if_a_page_has_its_class(tmp_path, markup, kind):
    sheet = ".grid{float:left}" * 2000 + '[class^="icon-"],.a .b{background:url(icons.png)}'
    files = {"index.html": '<link rel="stylesheet" href="s.css">' + markup, "s.css": sheet}
    assert found(tmp_path, files) == {"icons.png": kind}


def test_faults_that_a_browser_does_not_show_are_warnings(tmp_path):
    head = (
        f'<meta property="og:image" content="{SITE}card.png"><meta property="og:url" content="{SITE}">'
        '<link rel="manifest" href="app/m.json"><redoc spec-url="api.json"></redoc>'
        '<script src="http://cdn.org/a.js"></script><img src="http://cdn.org/a.png">'
    )
    entries = (
        f'<link href="{SITE}"/><link href="{SITE}post/"/><link href="https://other.org/"/><id>{SITE}id</id>'
    )
    files = {
        "index.html": head + links("mailto:nobody", "on-a-page.html"),
        "app/m.json": '{"icons": [{"src": "icon.png"}, {"src": "../index.html"}]}',
        "sitemap.xml": f"<urlset><loc>{SITE}</loc><loc>{SITE}old/</loc><loc>https://other.org/x</loc></urlset>",
        "feeds/all.atom.xml": f'<feed>{entries}<link href="{SITE}on-a-page.html"/></feed>',
        "ping.html": '<meta http-equiv="refresh" content="0; url=ping.html">',
    }
    warned = [SITE + "card.png", "icon.png", "api.json", "http://cdn.org/a.js", "mailto:nobody", "ping.html"]
    warned += [SITE + "old/", SITE + "post/"]
    assert found(tmp_path, files) == {**dict.fromkeys(warned, "suspect"), "on-a-page.html": "missing"}


def test_a_dead_preview_image_is_a_warning_unless_a_page_shows_it(tmp_path, serve):
    host = serve({"/": article()})
    page = f'<meta property="og:image" content="{host.url}/a.png">'
    result = check_site(
        tmp_path, {"index.html": page, "b.html": f'<img src="{host.url}/a.png">'}, **ALLOW_LOOPBACK
    )
    assert {(finding.file, finding.kind, finding.roles) for finding in result.findings} == {
        ("site/index.html", "suspect", ("metadata",)),
        ("site/b.html", "dead", ("media",)),
    }


@pytest.mark.parametrize(
    ("entry", "is_imported"), [(SITE, False), ("index.html", False), (SITE + "gone/", True)]
)
def test_the_feed_parser_is_imported_only_for_a_doubtful_feed(tmp_path, entry, is_imported):
    write(tmp_path, {"site/index.html": "", "site/feeds/rss.xml": f"<rss><link>{entry}</link></rss>"})
    write(tmp_path, {"linkguard.toml": f'site_url = "{SITE}"'})
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from linkcore.cli import main; main()",
        "check",
        "site",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (" bs4\n" in done.stderr) == is_imported


def test_an_earlier_build_s_feed_may_name_its_own_pages(tmp_path):
    feed = f"<rss><link>{SITE}old.html</link><link>{SITE}gone.html</link></rss>"
    site = write(tmp_path / "site", {"index.html": "", "old.html": "", "old.rss": feed})
    project = Project(root=tmp_path, site_dir=site, leftovers=frozenset({"old.html"}))
    assert classes(check(project, load_settings(("test", {"site_url": SITE})))) == {
        SITE + "gone.html": "suspect"
    }


def test_a_listing_may_repeat_a_link_whose_anchor_it_cuts_off(tmp_path):
    note = '<p>A note<sup><a href="#fn1">1</a></sup>.</p>'
    title = '<h2><a href="post.html">Post</a></h2>'
    files = {
        "post.html": note + '<li id="fn1">',
        "index.html": title + note,
        "other-text.html": title + '<p>See <a href="#fn1">1</a>',
        "no-title.html": links("post.html") + note,
    }
    result = check_site(tmp_path, files, offline=True)
    assert {page for finding in result.findings for page in finding.pages} == {
        "other-text.html",
        "no-title.html",
    }


def test_a_page_that_was_read_early_is_reused_unless_it_changed(tmp_path, monkeypatch):
    site = write(tmp_path / "site", {"same.html": links("gone1"), "changed.html": links("gone2")})
    early = EarlyDocuments()
    for page in ("same.html", "changed.html", "never-written.html"):
        early.read(site / page)
    write(site, {"changed.html": links("gone3")})
    parsed, read_page = [], scan.read_page
    monkeypatch.setattr(
        scan, "read_page", lambda page, **options: parsed.append(page) or read_page(page, **options)
    )
    with Run(
        Project(root=tmp_path, site_dir=site),
        load_settings(("test", {})),
        head_start=HeadStart(documents=early),
    ) as run:
        problems = read_links(run).problems()
    assert {problem.uses[0].url for problem in problems} == {"gone1", "gone3"}
    assert parsed == [links("gone3").encode()]


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        ('for (h of document.querySelectorAll("h2")) h.id = h.textContent.toLowerCase()', "suspect"),
        ("$('h2').each(function () { $(this).attr('id', slug(this)) })", "suspect"),
        ("h.setAttribute('id', 'to' + name)", "suspect"),
        ("h.id = `${name}`", "suspect"),
        ("h.id = 'tools'", "suspect"),
        ("""h.innerHTML = '<a class="x" id="' + name + '">'""", "suspect"),
        ("anchors.add('h2')", "suspect"),
        ("$(h).attr({title: t, id: slug(t)})", "suspect"),
        ("Object.assign(h, {id: name})", "suspect"),
        ("h.id ||= name", "suspect"),
        ("a = document.createElement('a'); a.name = name", "suspect"),
        ("h.dataset.id = h.title", "anchor"),
        ("// h.id = name", "anchor"),
        ("</script><script>user.id = number", "anchor"),
        ("h.id = 'menu'", "anchor"),
        ("h.id = 'note-' + n", "anchor"),
        ("""h.innerHTML = '<div id="tool">'""", "anchor"),
        ("if (h.id == name) h.dataset.grid = 1", "anchor"),
        ("js = d.createElement(s); js.id = id; js.src = p + '://platform.example/widgets.js'", "anchor"),
    ],
)
def test_an_anchor_that_the_pages_own_script_may_make_is_a_warning(tmp_path, script, kind):
    files = {
        "index.html": links("a.html#tools"),
        "a.html": f'<h2 id="Tools"></h2><script>h = document.body;\n{script}</script>',
    }
    [finding] = check_site(tmp_path, files, offline=True).findings
    assert (finding.kind, "--browser" in finding.reason, finding.fix.guess) == (
        kind,
        *[kind == "suspect"] * 2,
    )


def test_a_relative_link_that_climbs_out_of_the_site_is_suspect_until_its_host_answers(tmp_path, serve):
    host = serve({"/": article(), "/sibling/": article()})
    files = {"index.html": links("../CONTRIBUTING.md", "../sibling/", "../", "../docs/")}
    settings = {"site_url": host.url + "/docs/", **ALLOW_LOOPBACK}
    assert found(tmp_path, files, **settings) == {"../CONTRIBUTING.md": "suspect", "../sibling/": "suspect"}
    assert found(tmp_path, files, **settings, offline=False) == {"../CONTRIBUTING.md": "dead"}
    del host.routes["/"], host.routes["/sibling/"]  # as on a host that has only project sites
    assert found(tmp_path / "b", files, **settings, offline=False)["../CONTRIBUTING.md"] == "missing"
