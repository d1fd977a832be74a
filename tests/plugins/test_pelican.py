import json
import subprocess
import sys
import time

import pytest

from linkcore.run.discover import find_project

from support.projects import program, report, run, write

BASE = """TIMEZONE = "UTC"
PATH = "content"
THEME = "simple"
FEED_ALL_ATOM = CATEGORY_FEED_ATOM = AUTHOR_FEED_ATOM = AUTHOR_FEED_RSS = TRANSLATION_FEED_ATOM = None
"""
ON = 'PLUGINS = ["pelican_linkguard"]\nLINKGUARD = {"reports": ["links.json"], "offline": True}\n'


def post(title, body="Text.", more=""):
    return f"Title: {title}\nDate: 2020-01-02\nTags: t\n{more}\n{body}\n"


def build(root, files=None, settings=ON, *flags):
    write(root, {"pelicanconf.py": BASE + settings, **(files or {})})
    done = run("pelican", *flags, cwd=root)
    assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
    return done


def places(root):
    findings = json.loads((root / "links.json").read_text())["findings"]
    return [(f["file"], f["line"], f["class"], f["typed"]) for f in findings]


@pytest.mark.parametrize(
    "settings",
    [
        "",
        'SITEURL = "https://acme.org/blog"',
        'SITEURL = "/blog"',
        'SITEURL = "https://acme.org"\nRELATIVE_URLS = True\nARTICLE_URL = "p/{slug}/"\nARTICLE_SAVE_AS = "p/{slug}/index.html"',
        'ARTICLE_URL = "{slug}"',
        'ARTICLE_URL = ARTICLE_SAVE_AS = "{slug}"',
    ],
)
def test_every_cause_is_one_finding_at_its_line(tmp_path, settings):
    files = {
        "content/a.md": post(
            "A", "[ok]({filename}b.rst) [no]({filename}b.rst#nope)\n\n[gone]({filename}gone.md)"
        ),
        "content/b.rst": "B\n=\n\n:date: 2020-01-03\n\nSee `this <{static}/none.pdf>`_.\n",
    }
    menu = '\nMENUITEMS = [("Shop", "/blog/shop/")]\n'
    assert build(tmp_path, files, ON + settings + menu).returncode == 1
    assert places(tmp_path) == [
        ("content/a.md", 5, "anchor", "{filename}b.rst#nope"),
        ("content/a.md", 7, "invalid", "{filename}gone.md"),
        ("content/b.rst", 6, "missing", "{static}/none.pdf"),
        ("pelicanconf.py", (BASE + ON + settings + menu).count("\n"), "missing", "/blog/shop/"),
    ]
    assert (
        report("check", cwd=tmp_path)["findings"]
        == json.loads((tmp_path / "links.json").read_text())["findings"]
    )


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ("", 0),
        ('I18N_SUBSITES = {"fr": {}}', 0),
        ("LINKGUARD = {}", 1),
        ('PLUGINS = ["pelican_linkguard"]', 1),
        ('PLUGINS = ["linkguard"]', 1),
        ('LINKGUARD = {"fail_on": "never"}', 0),
        ('LINKGUARD = {"failon": "never"}', 2),
    ],
)
def test_what_turns_it_on(tmp_path, settings, status):
    assert build(tmp_path, {"content/a.md": post("A", "[x](/gone)")}, settings).returncode == status


def test_placeholders_for_what_is_not_there(tmp_path):
    links = ["{static}pics/a.png", "{attach}b.zip", "{tag}zz", "{category}zz", "{index}#no"]
    build(tmp_path, {"content/posts/a.md": post("A", "\n".join(f"[x]({link})" for link in links))})
    assert [(line, typed) for _, line, _, typed in places(tmp_path)] == list(enumerate(links, 5))


def test_fatal_acts_on_warnings_after_the_whole_report(tmp_path):
    files = {"content/a.md": post("A", "[x](/tags.html)\n[y](/archives.html)")}
    write(tmp_path, {"pelicanconf.py": BASE + ON + 'SITEURL = "https://acme.org/blog"', **files})
    assert run("pelican", cwd=tmp_path).returncode == 0
    done = run("pelican", "--fatal", "warnings", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("warning [suspect]")) == (1, 2)


def test_drafts_and_summaries_raise_no_alarm(tmp_path):
    files = {
        "content/a.md": post("A", "A note[^1].\n\n" + "word " * 200 + "\n\n[^1]: It."),
        "content/d.md": post("D", "[later](/unwritten.html)", "Status: draft\nCategory: New\n"),
    }
    assert build(tmp_path, files).returncode == 0


def test_pages_left_over_from_earlier_builds(tmp_path):
    other_tool = {"output/api/index.html": "", "output/api/style.css": ""}
    files = {"content/a.md": post("A", "[b](/b.html) [api](/api/)"), "content/b.md": post("B", "[x](/gone)")}
    build(tmp_path, files | other_tool)
    (tmp_path / "content/b.md").unlink()
    assert "left over from an earlier build" in build(tmp_path).stderr
    assert places(tmp_path) == [("content/a.md", 5, "missing", "/b.html")]


def test_subsites_are_checked_once_with_the_main_site(tmp_path):
    files = {
        "content/a.md": post("A", "[fr](/fr/)", "Slug: a\nLang: en\n"),
        "content/a-fr.md": post("A", "[en](/a.html) [x](/perdu)", "Slug: a\nLang: fr\n"),
    }
    done = build(tmp_path, files, ON + 'PLUGINS += ["i18n_subsites"]\nI18N_SUBSITES = {"fr": {}}')
    assert (done.returncode, done.stderr.count("Failed:")) == (1, 1)
    assert places(tmp_path) == [("content/a-fr.md", 7, "missing", "/perdu")]


def test_autoreload_reports_and_goes_on(tmp_path):
    log = tmp_path / "log"
    write(tmp_path, {"pelicanconf.py": BASE + ON, "content/a.md": post("A", "[x](/one)")})
    command = [program("pelican"), "--autoreload", "--fatal", "errors"]
    with log.open("w") as out, subprocess.Popen(command, cwd=tmp_path, stdout=out, stderr=out) as child:
        for _ in range(120):
            time.sleep(0.5)
            if "[missing] /two" in log.read_text() or child.poll() is not None:
                break
            if "[missing] /one" in log.read_text():
                write(tmp_path, {"content/a.md": post("A", "[x](/two)")})
        alive = child.poll() is None
        child.kill()
    assert alive
    assert (log.read_text().count("[missing] /one"), "[missing] /two" in log.read_text()) == (1, True)


# What the stock tasks.py does, with a stand-in for the livereload package's loop.
TASKS = """from pelican import main

def cached_build():
    main(["-s", "other.py"])

def livereload():
    cached_build()

livereload()
loop = {"__name__": "livereload.watcher", "task": cached_build}
exec("task()", loop)
print("still serving")
cached_build()
print("not reached")
"""


def test_invoke_livereload_goes_on_where_a_build_fails(tmp_path):
    write(tmp_path, {"other.py": BASE + ON + 'MENUITEMS = [("A", "/typo")]', "tasks.py": TASKS})
    done = run(sys.executable, "tasks.py", cwd=write(tmp_path, {"content/a.md": post("A")}))
    assert (done.returncode, "still serving" in done.stdout, "not reached" in done.stdout) == (1, True, False)
    assert (done.stderr.count("other.py:7: error [missing] /typo"), done.stderr.count("Failed:")) == (2, 3)


def test_debug_says_why(tmp_path):
    files = {"content/a.md": post("A", "[x](/gone)")}
    assert "linkguard: debug:" not in build(tmp_path, files).stderr
    assert "linkguard: debug:" in run("pelican", "--debug", cwd=tmp_path).stderr


def test_the_record_tells_listings_drafts_and_hidden_pages(tmp_path):
    files = {
        "content/a.md": post("A"),
        "content/d.md": post("D", more="Status: draft\n"),
        "content/pages/h.md": post("H", more="Status: hidden\n"),
    }
    build(tmp_path, files, ON + 'TAG_URL = TAG_SAVE_AS = "{slug}.html"')
    project, _ = find_project(None, {}, tmp_path)
    assert (project.unchecked, project.hidden) == ({"drafts/d.html"}, {"pages/h.html"})
    pages = ["a.html", "t.html", "index.html", "pages/h.html"]
    assert list(filter(project.is_listing, pages)) == ["t.html", "index.html"]


def test_without_the_plugin_the_command_finds_an_anchor_that_only_another_article_has(tmp_path):
    files = {
        "content/a.md": post("A", "[up](#intro)\n\n" + "word " * 200 + '\n\n<h2 id="intro">Intro</h2>'),
        "content/b.md": post("B", "[up](#intro)"),
    }
    build(tmp_path, files, "")
    assert [f["file"] for f in report("check", "--offline", cwd=tmp_path)["findings"]] == ["content/b.md"]


@pytest.mark.parametrize("has_plugin", [True, False])
def test_a_link_to_a_draft_that_is_not_built_is_missing(tmp_path, has_plugin):
    settings = 'SITEURL = "https://acme.org"\nDRAFT_URL = DRAFT_SAVE_AS = ""\n' + ON * has_plugin
    links = "[ok]({filename}c.md) [page]({filename}pages/p.md)\n\n[b]({filename}/later/b.md) `{filename}later/b.md`"
    files = {
        "content/a.md": post("A", links),
        "content/later/b.md": post("B", "[itself]({filename}b.md)", "Status: draft\n"),
        "content/pages/p.md": post("P", more="Status: draft\n"),
        "content/c.md": post("C"),
    }
    assert build(tmp_path, files, settings).returncode == has_plugin
    [finding] = report("check", "--offline", cwd=tmp_path)["findings"]
    assert (finding["file"], finding["line"], finding["code"]) == ("content/a.md", 7, "unpublished")


@pytest.mark.parametrize(
    ("settings", "link"), [('DRAFT_SAVE_AS = ""', "b.md"), ('DRAFT_SAVE_AS = DRAFT_URL = ""', "b.md#part")]
)
def test_any_link_to_an_unbuilt_draft_is_one_finding_at_its_line(tmp_path, settings, link):
    files = {
        "content/a.md": post("A", f"[b]({{filename}}{link})"),
        "content/b.md": post("B", more="Status: draft\n"),
    }
    build(tmp_path, files, ON + settings)
    assert places(tmp_path) == [("content/a.md", 5, "missing", "{filename}" + link)]


@pytest.mark.parametrize("address", ["{slug}.html", "2020/{slug}/index.html"])
def test_a_missing_picture_that_is_also_the_preview_image_is_one_finding(tmp_path, address):
    template = """{% extends "!simple/article.html" %}{% block head %}{{ super() }}
{% if article.cover %}<meta property="og:image" content="{{ SITEURL }}/{{ article.cover }}">
{% else %}<meta property="og:image" content="{{ SITEURL }}/{{ article.content.split('src="')[1].split('"')[0] }}">{% endif %}
{% endblock %}"""
    settings = f'SITEURL = "https://acme.org"\nTHEME_TEMPLATES_OVERRIDES = ["t"]\nARTICLE_URL = ARTICLE_SAVE_AS = "{address}"\n'
    files = {
        "t/article.html": template,
        "content/a.md": post("A", "![x](images/gone.png)"),
        "content/b.md": post("B", more="Cover: images/cover.png\n"),
        "content/c.md": post("C", "![x]({static}/images/both.png)", "Cover: images/both.png\n"),
    }
    build(tmp_path, files, ON + settings)
    assert [place[:3] for place in places(tmp_path)] == [
        ("content/a.md", 5, "missing"),
        ("content/b.md", 4, "suspect"),
        ("content/c.md", 6, "missing"),
    ]


def test_a_site_that_is_built_into_its_own_project_is_checked_and_mended(tmp_path):
    files = {
        "content/a.md": post("A", "[x](www.widget.org/a) [y](/by-hand.html)"),
        "by-hand.html": "",
        "t/page.html": '<a href="{{ SITEURL }}/{{ page.url }}">',
        "env/lib/site-packages/tool/help.html": '<a href="lost.html"><link rel="stylesheet" href="a.css">',
        "env/lib/site-packages/tool/a.css": "",
    }
    assert (
        build(tmp_path, files, ON + 'THEME_TEMPLATES_OVERRIDES = ["t"]', "content", "-o", ".").returncode == 1
    )
    assert places(tmp_path) == [("content/a.md", 5, "missing", "www.widget.org/a")]
    assert report("fix", "--apply", cwd=tmp_path)["summary"]["fixed"] == 1
    assert "[x](https://www.widget.org/a)" in (tmp_path / "content/a.md").read_text()
    assert run("pelican", "content", "-o", ".", cwd=tmp_path).returncode == 0
