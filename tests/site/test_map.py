import pytest

from linkcore.context import Run
from linkcore.generators.base import Project
from linkcore.run.pipeline import read_links
from linkcore.settings import load_settings

from support.projects import write

SITE = "https://acme.org/docs/"


def site_map(root, files, **settings):
    write(root, files)
    project = Project(root=root, site_dir=root / "site", content_dir=root / "docs")
    run = Run(project, load_settings(("test", {"site_url": SITE, "offline": True, **settings})))
    read_links(run)
    return run.site


def redirect_page(target):
    return f'<meta http-equiv="refresh" content="0; url={target}">'


@pytest.mark.parametrize(
    ("path", "file"),
    [("a", "a.html"), ("a/", "a/index.html"), ("a.html?q#top", "a.html"), ("b%20c", "b c.html"), ("d", None)],
)
def test_a_url_means_the_same_file_in_this_build_and_in_an_earlier_one(tmp_path, path, file):
    names = ["a.html", "a/index.html", "b c.html"]
    site = site_map(tmp_path, {f"site/{name}": "" for name in names}, hosting="github-pages")
    assert site.file_at(SITE + path) == site.file_among(SITE + path, names) == file


def test_a_url_outside_the_site_means_no_file(tmp_path):
    site = site_map(tmp_path, {"site/index.html": ""})
    assert site.file_among("https://acme.org/", ["index.html"]) is None


def test_a_page_has_its_urls_and_its_source(tmp_path):
    site = site_map(tmp_path, {"site/guide/index.html": "", "docs/guide.md": ""})
    page, source = "guide/index.html", str(tmp_path / "docs" / "guide.md")
    assert (site.url_of(page), site.address_of(page)) == (SITE + page, SITE + "guide/")
    assert site.source_of(page) == site.source_of(SITE + "guide/") == source
    assert site.page_of(source) == page


@pytest.mark.parametrize(
    ("second", "landing"),
    [("c.html", "c.html"), ("c.html#top", None), ("a.html", None), ("gone.html", None)],
)
def test_where_redirect_pages_end(tmp_path, second, landing):
    files = {"site/a.html": redirect_page("b.html"), "site/b.html": redirect_page(second), "site/c.html": ""}
    assert site_map(tmp_path, files).landing_page("a.html") == landing


def test_a_page_has_only_the_lines_that_it_includes_and_what_those_include(tmp_path):
    files = {
        "site/index.html": "",
        "docs/index.md": '--8<-- "part.md:2:2"\n',
        "docs/part.md": '--8<-- "left-out.md"\n--8<-- "shown.md"\n',
        "docs/left-out.md": "",
        "docs/shown.md": "",
    }
    parts = site_map(tmp_path, files).parts_of("index.html")
    assert [part.source.name for part in parts] == ["docs/index.md", "docs/part.md", "docs/shown.md"]
