"""An entry is mended only if the run could have seen its fault."""

import json

import pytest

from support.projects import linkguard, report, run, write
from support.web import Reply

OFFLINE = {"LINKGUARD_OFFLINE": "1"}
DEVELOP = """PATH = "content"
TIMEZONE = "UTC"
THEME = "simple"
PLUGINS = ["pelican_linkguard"]
DELETE_OUTPUT_DIRECTORY = True
FEED_ALL_ATOM = CATEGORY_FEED_ATOM = AUTHOR_FEED_ATOM = AUTHOR_FEED_RSS = None
"""
PUBLISH = """SITEURL = "https://acme.org/blog"
DRAFT_SAVE_AS = ""
MENUITEMS = [("Shop", "/blog/shop/")]
"""
ONLY_WHEN_PUBLISHED = "[a](https://acme.org/blog/old.html) [b]({filename}draft.md) [c](/tags.html)"


def post(title, text, more=""):
    return f"Title: {title}\nDate: 2020-01-02\n{more}\n{text}\n"


def make(root, config):
    return run("pelican", "-s", config, cwd=root, env=OFFLINE)


def accept(root):
    assert linkguard("baseline", cwd=root, env=OFFLINE).returncode == 0
    return json.loads((root / "linkguard-baseline.json").read_text())


def mended(root):
    return [line.split()[1] for line in report("check", cwd=root, env=OFFLINE)["mended"]]


@pytest.fixture
def blog(tmp_path):
    files = {
        "pelicanconf.py": DEVELOP,
        "publishconf.py": DEVELOP + PUBLISH,
        "content/a.md": post("A", ONLY_WHEN_PUBLISHED + " [d](lost.html)"),
        "content/draft.md": post("Draft", "", "Status: draft\n"),
    }
    assert make(write(tmp_path, files), "publishconf.py").returncode == 1
    return tmp_path


def test_a_build_for_development_keeps_the_entries_of_the_published_one(blog):
    accepted = accept(blog)
    assert (accepted["version"], len(accepted["entries"])) == (3, 5)
    assert "Mended" not in make(blog, "pelicanconf.py").stderr
    assert "and keeps 4 that this run could not see" in linkguard("baseline", cwd=blog, env=OFFLINE).stdout
    assert accept(blog) == accepted
    assert make(blog, "publishconf.py").returncode == 0


def test_a_link_that_is_edited_away_is_mended_in_any_build(blog):
    accept(blog)
    make(write(blog, {"content/a.md": post("A", ONLY_WHEN_PUBLISHED)}), "pelicanconf.py")
    assert mended(blog) == ["lost.html"]


def test_a_page_that_is_added_mends_the_links_to_it_in_the_build_that_lacked_it(blog):
    accept(blog)
    make(write(blog, {"content/old.md": post("Old", "")}), "publishconf.py")
    assert mended(blog) == ["https://acme.org/blog/old.html"]


def test_an_entry_of_version_2_is_kept_where_its_link_is_not_looked_up(blog):
    entries = [
        entry for entry in accept(blog)["entries"] if entry.pop("config") and "old.html" in entry["url"]
    ]
    write(blog, {"linkguard-baseline.json": json.dumps({"version": 2, "entries": entries})})
    make(blog, "pelicanconf.py")
    assert mended(blog) == []


@pytest.mark.parametrize(
    "setting",
    [
        "plugins: [linkguard: {ignore: [lost]}]",
        "plugins: [linkguard: {ignore_pages: [docs/a.md]}]",
        "plugins: [linkguard: {severity: {missing: 'off'}}]",
        "plugins: [linkguard]\ndraft_docs: a.md",
    ],
)
def test_a_link_that_is_no_longer_looked_at_is_not_mended(tmp_path, setting):
    config = "site_name: T\nsite_url: https://acme.org/\n"
    write(
        tmp_path,
        {"mkdocs.yml": config + "plugins: [linkguard]", "docs/index.md": "", "docs/a.md": "[a](/lost/)"},
    )
    run("mkdocs", "build", cwd=tmp_path, env=OFFLINE)
    assert accept(tmp_path)["version"] == 2
    run("mkdocs", "build", cwd=write(tmp_path, {"mkdocs.yml": config + setting}), env=OFFLINE)
    assert mended(tmp_path) == []


def test_another_mkdocs_config_does_not_see_the_usual_ones_entries(tmp_path):
    config = "site_name: T\nplugins: [linkguard]\n"
    files = {"mkdocs.yml": config + "extra_css: [lost.css]", "mkdocs.print.yml": config, "docs/index.md": ""}
    run("mkdocs", "build", cwd=write(tmp_path, files), env=OFFLINE)
    accept(tmp_path)
    assert "Mended" not in run("mkdocs", "build", "-f", "mkdocs.print.yml", cwd=tmp_path, env=OFFLINE).stderr


def test_a_file_that_is_not_checked_out_is_not_mended(site, clone):
    settings = {"linkguard.toml": "extra_files = ['src/*.md']", "site/index.html": ""}
    site.commit({**settings, "src/README.md": "[a](lost.md)"})
    entry = {"file": "src/README.md", "url": "lost.md", "class": "missing", "context": "12345678"}
    write(site.root, {"linkguard-baseline.json": json.dumps({"version": 2, "entries": [entry]})})
    assert report("check", "site", cwd=site.root, env=OFFLINE)["mended"] == []


def test_a_build_with_no_https_address_cannot_see_a_downgrade(tmp_path, serve):
    link = serve(other=Reply(headers={"Content-Type": "application/pdf"})).url + "/a"
    entry = {"file": "site/index.html", "url": link, "class": "downgrade", "target": link, "outbound": True}
    files = {
        "site/index.html": f'<a href="{link}">a</a>',
        "linkguard.toml": "external_links.allow_private = true",
        "linkguard-baseline.json": json.dumps({"version": 2, "entries": [entry]}),
    }
    assert report("check", "site", cwd=write(tmp_path, files))["mended"] == []
