import os
import subprocess
import sys

import pytest

from linkcore.errors import LinkguardError
from linkcore.generators.pelican import Pelican
from linkcore.model import Fix, Problem, Use, Verdict

from support.projects import write

U = "https://e.example/old"
MKDOCS = "site_name: S\nsite_url: https://docs.example/sub/\n"
SITE_URL = "https://docs.example/sub/"
PELICAN = "PATH = 'content'\nTIMEZONE = 'UTC'\nRELATIVE_URLS = True\nSTATIC_PATHS = ['img']\n"
needs_posix = pytest.mark.skipif(os.name == "nt", reason="makes symlinks and pipes")


@pytest.fixture(params=["plugin", "command"])
def either(request, site):
    site.is_plugin = request.param == "plugin"


def mkdocs(site, files, config=""):
    return site.build(
        "mkdocs", {"mkdocs.yml": MKDOCS + config, "docs/index.md": "", **files}, site_url=SITE_URL
    )


def article(title, body):
    return f"Title: {title}\nDate: 2020-01-02\nTags: one\n\n{body}\n"


def fixes(findings):
    return [(f.typed, f.fix and f.fix.url, f.fix and f.fix.guess) for f in findings]


@pytest.mark.usefixtures("either")
def test_one_finding_for_each_place_to_edit(site):
    text = f"[a]({U}) [b]({U})\n[c][r] [d][r] [r]\n`{U}` {U} [e]({U}/more)\n\n[r]: {U}\n[unused]: {U}\n"
    mkdocs(site, {"docs/a.md": text, "docs/b.md": f"<{U}>"})
    assert site.places("/old") == [("docs/a.md", 1, U), ("docs/a.md", 5, U), ("docs/b.md", 1, U)]
    assert site.locate("/old", "permanent")[0].severity == "notice"


def test_a_bare_url_counts_where_it_became_a_link(site):
    mkdocs(site, {"docs/a.md": f"[a]({U})\n{U}\n"}, "markdown_extensions: [pymdownx.magiclink]")
    assert [line for _, line, _ in site.places("/old")] == [1, 2]


@pytest.mark.parametrize("directory_urls", [True, False])
@pytest.mark.usefixtures("either")
def test_matches_links_that_mkdocs_rewrote(site, directory_urls):
    files = {
        "docs/a.md": "",
        "docs/g/b.md": "[x](../a.md#ok)\n[x](../a.md#x)\n[x](c.md#x)\n[x](#x)",
        "docs/g/c.md": "",
    }
    mkdocs(site, files, f"use_directory_urls: {directory_urls}")
    assert fixes(site.locate("#x", "anchor", "#y", "nearest")) == [
        ("../a.md#x", "../a.md#y", False),
        ("c.md#x", "c.md#y", False),
        ("#x", "#y", False),
    ]


@pytest.mark.usefixtures("either")
def test_tells_raw_html_from_the_markdown_link_that_works(site):
    mkdocs(site, {"docs/a.md": '![x](i.png)\n\n<img src="i.png">\n', "docs/i.png": ""})
    assert site.places("a/i.png") == [("docs/a.md", 3, "i.png")]


@pytest.mark.usefixtures("either")
def test_diagnoses_links_to_source_files(site):
    text = "[x](Guide.md#x)\n[x](guidde.md#x)\n[x](deep.md#x)\n[x](zzz.md#x)\n![x](./IMG/a.png#x)"
    files = {"docs/a.md": text, "docs/guide.md": "", "docs/sub/deep.md": "", "docs/img/a.png": ""}
    findings = mkdocs(site, files).locate("#x")
    assert fixes(findings) == [
        ("Guide.md#x", "guide.md#x", False),
        ("guidde.md#x", "guide.md#x", True),
        ("deep.md#x", "sub/deep.md#x", True),
        ("zzz.md#x", None, None),
        ("./IMG/a.png#x", "./img/a.png#x", False),
    ]
    assert findings[0].reason == "the letter case differs from the source file docs/guide.md"
    assert findings[3].reason == "there is no source file docs/zzz.md"


@pytest.mark.usefixtures("either")
def test_follows_includes(site):
    files = {
        "docs/a.md": '--8<-- "parts/one.txt"\n',
        "docs/g/b.md": '--8<-- "parts/two.md:shown"\n--8<-- "parts/one.txt"\n\n[x][r]',
        "parts/one.txt": f'\n[r]: {U}\n\n[x][r]\n\n--8<-- "parts/one.txt"\n',
        "parts/two.md": f"<{U}>\n# --8<-- [start:shown]\n<{U}>\n# --8<-- [end:shown]\n<{U}>",
    }
    findings = mkdocs(site, files, "markdown_extensions: [pymdownx.snippets]").locate("/old")
    assert [(f.file, f.line, f.pages) for f in findings] == [
        ("parts/one.txt", 2, ("a/index.html", "g/b/index.html")),
        ("parts/two.md", 3, ("g/b/index.html",)),
    ]


@pytest.mark.usefixtures("either")
def test_a_link_of_the_config_or_theme_is_one_finding(site):
    theme = """{% extends "base.html" %}{% block footer %}
<a href="{{ base_url }}/One/">1</a>
<a href="{{ "Two/" | url }}">2</a>
<a href="#three">3</a>{% endblock %}"""
    config = f"theme: {{name: mkdocs, custom_dir: theme}}\nrepo_url: {U}\nextra_css: [css/Four.css]\n"
    config += "nav: [index.md, a.md, {Five: G/b.md}]"
    mkdocs(site, {"docs/a.md": f"[x]({U})", "docs/g/b.md": "", "theme/main.html": theme}, config)
    assert fixes(site.locate("One/", fix="one/")) == [("{{ base_url }}/One/", "{{ base_url }}/one/", False)]
    assert fixes(site.locate("Two/", fix="two/")) == [("Two/", "two/", False)]
    assert site.places("#three", "anchor") == [("theme/main.html", 4, "#three")]
    assert fixes(site.locate("Four.css", fix="four.css")) == [("css/Four.css", "css/four.css", False)]
    assert fixes(site.locate("b.md")) == [("G/b.md", "g/b.md", False)]
    assert [(f.file, f.line, len(f.pages)) for f in site.locate("/old")] == [
        ("docs/a.md", 1, 1),
        ("mkdocs.yml", 4, 4),
    ]


@pytest.mark.usefixtures("either")
def test_a_packaged_theme_is_not_blamed_on_a_page_with_the_same_link(site):
    mkdocs(site, {"docs/a.md": "Our generator is [this one](https://www.mkdocs.org/).", "docs/b.md": ""})
    own, theme = site.locate("www.mkdocs.org/")
    assert (own.file, own.pages) == ("docs/a.md", ("a/index.html",))
    assert (theme.file, theme.line, theme.pages) == (
        "docs/b.md",
        None,
        ("404.html", "b/index.html", "index.html"),
    )
    assert "a template, macro or plugin" in theme.reason
    built, line = theme.built_at.split(":")
    assert theme.url in (site.root / built).read_text().split("\n")[int(line) - 1]


@pytest.mark.usefixtures("either")
def test_an_excerpt_of_a_material_blog_belongs_to_its_post(site):
    post = f"---\ndate: 2020-01-02\n---\n# Post\n\nRead [the manual][m] and [a](../../a.md#x).\n\n[m]: {U}\n"
    files = {"docs/blog/index.md": "# Blog", "docs/blog/posts/p.md": post, "docs/a.md": ""}
    mkdocs(site, files, "theme: {name: material, font: false}\nplugins: [blog]")
    for ending, line in ("/old", 8), ("#x", 6):
        [finding] = site.locate(ending, "anchor")
        assert (finding.file, finding.line, len(finding.pages)) == ("docs/blog/posts/p.md", line, 3)


@pytest.mark.usefixtures("either")
def test_pelican(site):
    body = f"Read [about apples]({U}).\n[x]({{filename}}b.rst#x)\n![x]({{static}}/img/A.png)\n![x](near.png)"
    files = {
        "pelicanconf.py": PELICAN + "MENUITEMS = [\n('Gone', '/gone.html')]\n",
        "content/a.md": article("A", body + "\n[x]({tag}No Such)"),
        "content/b.rst": "Bé b\n====\n\n:date: 2020-01-02\n:tags: two\n\n"
        f"On pears, `see this <{U}>`_.\n`x <|filename|/A.md>`_",
        "content/img/a.png": "",
    }
    site.build("pelican", files)
    apples, pears = site.locate("/old")
    assert (apples.file, apples.line, pears.file, pears.line) == ("content/a.md", 5, "content/b.rst", 7)
    assert {"a.html", "tag/one.html"} <= set(apples.pages) - set(pears.pages)
    assert {"be-b.html", "tag/two.html"} <= set(pears.pages) - set(apples.pages)
    assert site.places("#x", "anchor") == [("content/a.md", 6, "{filename}b.rst#x")]
    assert fixes(site.locate("A.png", "invalid")) == [("{static}/img/A.png", "{static}/img/a.png", False)]
    assert fixes(site.locate("A.md", "invalid")) == [("|filename|/A.md", "|filename|/a.md", False)]
    assert site.places("near.png") == [("content/a.md", 8, "near.png")]
    assert site.places("no-such.html") == [("content/a.md", 9, "{tag}No Such")]
    assert site.places("gone.html") == [("pelicanconf.py", 6, "/gone.html")]


@pytest.mark.usefixtures("either")
@pytest.mark.parametrize(("typed", "ending"), [("b/", "a/b/"), ("../b.html", "b.html"), ("../B/", "B/")])
def test_a_working_link_is_not_blamed_for_one_like_it(site, typed, ending):
    mkdocs(site, {"docs/a.md": f"[x](b.md)\n[x]({typed})", "docs/b.md": ""})
    assert site.places(ending) == [("docs/a.md", 2, typed)]


def test_an_old_build_among_pelicans_sources_is_no_source(site):
    pages = dict.fromkeys(["site/a.html", "old/a.html", "site/raw/b.html", "raw/b.html"], f"<a href={U}>")
    write(site.root, {**pages, "posts/x.md": article("A", f"<{U}>")})
    site.open({}, site_dir=site.root / "site", content_dir=site.root, generator=Pelican())
    assert site.places("/old") == [("posts/x.md", 5, U), ("raw/b.html", 1, U)]


def test_a_wide_glob_leaves_out_the_built_site(site):
    site.built({"a.md": "", "site/b.html": f"<a href={U}>"}, content=("*.md", "**/*.html"))
    assert "in no source" in site.plan(U, U + "er").findings[0].manual


def test_infers_sources_from_paths(site):
    files = {
        "content/posts/A b.md": f"[x]({U})\n[x](c.md#x)\n[x](/gone/)",
        "content/posts/c.md": "[x](/gone/)",
        "content/posts/slugged.md": f"\nAbout [other things]({U})",
        "layouts/base.html": '{{ .Title }}\n<a href="/legal/">',
        "site/posts/a-b/index.html": f'<a href={U}><a href="../c/#x"><a href=/gone/><a href=/legal/>',
        "site/posts/c/index.html": "<a href=/legal/>",
        "site/2020/other/index.html": f"About <a href={U}>other things</a>",
    }
    site.built(files, content=("content/**/*.md", "layouts"))
    assert [(f.file, f.line, f.pages) for f in site.locate("/old")] == [
        ("content/posts/A b.md", 1, ("posts/a-b/index.html",)),
        ("content/posts/slugged.md", 2, ("2020/other/index.html",)),
    ]
    assert site.places("#x") == [("content/posts/A b.md", 2, "c.md#x")]
    assert site.places("/gone/") == [("content/posts/A b.md", 3, "/gone/")]
    assert site.places("/legal/") == [("layouts/base.html", 2, "/legal/")]


def test_without_sources_names_the_line_of_the_first_built_file(site):
    page = (
        '<!-- <a href="U.html?a&amp;b"> -->\r\n<p>U.html?a&amp;b\r\n<a\r\nhref="U.html?a&amp;b"><a href="#x">'
    )
    site.built({"site/a.html": page, "site/b.html": page})
    [finding] = site.locate("U.html?a&b", fix="u.html?a&b")
    assert (finding.file, finding.line, finding.pages) == ("site/a.html", 4, ("a.html", "b.html"))
    assert finding.fix.url == "u.html?a&b"
    assert site.places("#x", "anchor") == [("site/a.html", 4, "#x"), ("site/b.html", 4, "#x")]


@pytest.mark.parametrize(
    ("name", "content", "link"),
    [
        ("s.css", "/* url(x.png) */\na{b:url(x.png)}", "x.png"),
        ("feed.xml", f"<?xml?><id>{U}/more</id>\n&lt;a href=&quot;{U}&quot;&gt;", U),
        ("a.html", '<meta charset=latin1>\n<a href="é.html">'.encode("latin-1"), "é.html"),
    ],
)
def test_lines_in_other_built_files(site, name, content, link):
    site.built({f"site/{name}": content})
    [finding] = site.locator.locate([Problem(link, Verdict("missing", ""), [Use(name, link)])])
    assert finding.line == 2


@pytest.mark.parametrize(
    ("content", "place"), [((), ("https://s.example/a/", None)), (("*.md",), ("a.md", 2))]
)
def test_crawl(site, content, place):
    site.unbuilt({"a.md": f"\n[x]({U})"}, content=content)
    verdict = Verdict("permanent", "", Fix("redirect", U + "er"))
    [finding] = site.locator.locate([Problem(U, verdict, [Use("https://s.example/a/", U)], True)])
    assert (finding.file, finding.line, finding.fix.url) == (*place, U + "er")


@needs_posix
def test_a_source_that_cannot_be_read_leaves_the_built_file(site):
    write(site.root, {"site/a.html": f"<a href={U}>", "site/b.html": f"<a href={U}>"})
    os.symlink("loop.md", site.root / "loop.md")
    os.mkfifo(site.root / "pipe.md")
    sources = {"a.html": site.root / "loop.md", "b.html": site.root / "pipe.md"}
    assert site.open({}, site_dir=site.root / "site", page_sources=sources).places("/old") == [
        ("site/a.html", 1, U)
    ]


def test_without_sources_imports_no_parser(site):
    write(site.root, {"a.html": "<a href=x>"})
    code = """
import sys, pathlib
from linkcore.generators.base import Project
from linkcore.model import *
from linkcore.settings import Settings
from linkcore.locate.locator import Locator
from linkcore.site.map import SiteMap
project = Project(root=pathlib.Path.cwd(), site_dir=pathlib.Path.cwd())
[found] = Locator(SiteMap(project, Settings())).locate([Problem("x", Verdict("missing", ""), [Use("a.html", "x")])])
print(found.line, {"yaml", "rapidfuzz", "linkcore.source.markdown"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=site.root, text=True) == "1 set()\n"


@needs_posix
def test_links_of_a_folder_of_sources(site):
    skipped = dict.fromkeys([".git/a.md", "node_modules/a.md", "env/a.md", "env/pyvenv.cfg", "a.txt"], U)
    files = {"a.md": f"{U} {U} [x](b.md) `{U}/code` <!-- {U}/comment --> [x]({U}/{{{{v}}}})", "d/b.rst": U}
    site.unbuilt({**skipped, **files, "c.html": f'<a href="{U}?a&amp;b">'})
    os.symlink(site.root, site.root / "d/cycle")
    os.symlink("nowhere", site.root / "dangling.md")
    assert site.links() == {"a.md": [U], "c.html": [U + "?a&b"], "d/b.rst": [U]}
    assert site.places("a&b") == [("c.html", 1, U + "?a&amp;b")]


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*.md", ["a.md"]),
        ("**/*.md", ["a.md", "d/b.md", "d/e/c.md"]),
        ("./d/*/[a-c].md", ["d/e/c.md"]),
        ("d", ["d/b.md", "d/e/c.md"]),
        ("d/**", ["d/b.md", "d/e/c.md"]),
        (".github/*.md", [".github/f.md"]),
        ("d/b.md", ["d/b.md"]),
    ],
)
def test_content_globs(site, pattern, names):
    files = dict.fromkeys(["a.md", "d/b.md", "d/e/c.md", "d/i.png", ".github/f.md"], "")
    assert list(site.unbuilt(files, content=(pattern,)).links()) == names


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"b.txt": ""}, r"no file .* matches `content` \(\*.md\)"),
        ({"a.md": U.encode("utf-16")}, "a.md: .*UTF-16"),
    ],
)
def test_links_refuses_to_pass_on_nothing(site, files, message):
    with pytest.raises(LinkguardError, match=message):
        site.unbuilt(files, content=("*.md",)).links()
