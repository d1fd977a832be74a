"""What each generator's config says about its project, read with no plugin."""

import pytest

from linkcore.errors import LinkguardError
from linkcore.generators.mkdocs import MkDocs
from linkcore.generators.pelican import Pelican
from linkcore.generators.pelican_config import read_plain_values
from linkcore.generators.versions import Versions
from linkcore.model import Place
from linkcore.source import format_of

from support.projects import write
from support.sources import source

REPOSITORY = "repo_url: https://github.com/o/r\n"
MIKE = "extra: {version: {provider: mike}}\n"


def mkdocs(root, config, files=None):
    write(root, {"mkdocs.yml": f"site_name: Acme\n{config}", **(files or {})})
    return MkDocs().read(root / "mkdocs.yml").project


def pelican(root, config, files=None):
    write(root, {"pelicanconf.py": f'PATH = "content"\n{config}', **(files or {})})
    return Pelican().read(root / "pelicanconf.py").project


@pytest.mark.parametrize(
    "config",
    [
        REPOSITORY,
        REPOSITORY + "edit_uri: blob/main/docs",
        REPOSITORY + "edit_uri: ''",
        REPOSITORY + "edit_uri: '?path=docs/'",
        REPOSITORY + "edit_uri: /other/edit/",
        REPOSITORY + "edit_uri_template: 'edit/main/{path}?plain=1'",
        REPOSITORY + "edit_uri_template: 'wiki/{path_noext}/_edit'",
        REPOSITORY + "edit_uri_template: '?file={path!q}'",
        "edit_uri: https://code.acme.org/edit/",
        "repo_url: https://bitbucket.org/o/r/",
        "repo_url: https://code.acme.org/o/r",
    ],
)
def test_edit_links_are_those_that_mkdocs_makes(tmp_path, config):
    from mkdocs.config import load_config
    from mkdocs.structure.files import File
    from mkdocs.structure.pages import Page

    project = mkdocs(tmp_path, config, {"docs/a/my page.md": ""})
    loaded = load_config(str(tmp_path / "mkdocs.yml"))
    expected = Page(None, File("a/my page.md", loaded.docs_dir, loaded.site_dir, True), loaded).edit_url
    assert next(iter(project.edit_links), None) == (expected and expected.replace(" ", "%20"))


def test_the_view_source_link_is_an_edit_link_too(tmp_path):
    project = mkdocs(tmp_path, REPOSITORY, {"docs/a.md": ""})
    assert project.edit_links["https://github.com/o/r/raw/master/docs/a.md"] == tmp_path / "docs/a.md"


def test_relative_include_folders_are_the_same_raw_and_loaded(tmp_path):
    from mkdocs.config import load_config

    bases = "    - !relative $docs_dir/a\n    - !relative $config_dir/b\n    - !relative\n    - c\n"
    raw = mkdocs(
        tmp_path, f"markdown_extensions:\n- pymdownx.snippets:\n    base_path:\n{bases}", {"docs/a.md": ""}
    )
    loaded = MkDocs().describe(raw.config_file, load_config(str(raw.config_file))).project
    assert raw.include_dirs == loaded.include_dirs
    assert raw.include_dirs[:3] == [tmp_path / "docs/a", tmp_path / "b", tmp_path / "c"]


def test_a_setting_is_found_in_an_inherited_config(tmp_path):
    project = mkdocs(
        tmp_path, "INHERIT: base.yml", {"base.yml": f"\ufeff{REPOSITORY}edit_uri: 'edit/x/'\r\n"}
    )
    assert project.generator.place_of_setting(project, project.edit_setting) == Place(
        "base.yml", 2, "edit/x/"
    )


@pytest.mark.parametrize(
    ("config", "deploying", "versions"),
    [
        ("site_url: https://a.org/p/", "", None),
        (MIKE, "", Versions("")),
        (MIKE + "site_url: https://a.org/p", "", Versions("https://a.org/p/")),
        (MIKE + "site_url: https://a.org/p/2.0", "", Versions("https://a.org/p/", "2.0")),
        ("site_url: https://a.org/edge", "edge", Versions("https://a.org/", "edge")),
        (
            "site_url: https://a.org/p/now\nplugins: [{mike: {canonical_version: now}}]",
            "2.0",
            Versions("https://a.org/p/", "2.0", ("now",)),
        ),
    ],
)
def test_mike_s_versions(tmp_path, monkeypatch, config, deploying, versions):
    monkeypatch.setenv("MIKE_DOCS_VERSION", deploying)
    assert mkdocs(tmp_path, config).versions == versions


DATED = 'ARTICLE_SAVE_AS = "{date:%Y}/{slug}/index.html"\nYEAR_ARCHIVE_SAVE_AS = "{date:%Y}/index.html"\n'
FOLDERS = 'PAGINATION_PATTERNS = [(1, "{url}", "{save_as}"), (2, "", "{base_name}/page/{number}/index.html")]'


@pytest.mark.parametrize(
    ("read", "config", "listings", "others"),
    [
        (
            pelican,
            "",
            "index.html index12.html tags.html tag/a.html author/b2.html",
            "a.html indexes.html pages/a.html",
        ),
        (pelican, DATED, "2020/index.html", "2020/a/index.html about/index.html"),
        (pelican, FOLDERS, "page/2/index.html tag/a/page/3/index.html", "index2.html"),
        (
            pelican,
            'CATEGORY_SAVE_AS = "{slug}.html"\nTAG_SAVE_AS = False',
            "index.html",
            "news.html tag/a.html",
        ),
        (pelican, 'I18N_SUBSITES = {"fr": {}}', "fr/index.html fr/tag/a.html", "fr/a.html de/index.html"),
        (mkdocs, "", "", "blog/page/2/index.html"),
        (
            mkdocs,
            "plugins: [blog]",
            "blog/page/2/index.html blog/archive/2020.html blog/category/a/page/2/index.html",
            "blog/index.html blog/2020/01/02/a/index.html blog/archive/tips/index.html",
        ),
        (
            mkdocs,
            "plugins: [{blog: {blog_dir: ., archive_url_date_format: yyyy/MM}}]",
            "archive/2020/01/index.html",
            "index.html",
        ),
    ],
)
def test_which_pages_are_listings(tmp_path, read, config, listings, others):
    project = read(tmp_path, config)
    assert list(filter(project.is_listing, f"{listings} {others}".split())) == listings.split()


def test_drafts_are_where_pelican_saves_them(tmp_path):
    built = {"output/wip/a/index.html": "", "output/drafts/pages/p.html": "", "output/a.html": ""}
    project = pelican(tmp_path, 'DRAFT_SAVE_AS = "wip/{slug}/index.html"', built)
    assert project.unchecked == {"wip/a/index.html", "drafts/pages/p.html"}
    assert (project.is_draft_page("wip/old/index.html"), project.is_draft_page("a.html")) == (True, False)


@pytest.mark.parametrize(
    ("read", "config", "name", "text", "is_draft"),
    [
        (mkdocs, "", "a.md", "---\ndraft: true\n---\n", False),
        (mkdocs, "", ".old/a.md", "", True),
        (mkdocs, "draft_docs: |\n  wip/\n  !wip/done.md", "wip/a.md", "", True),
        (mkdocs, "exclude_docs: |\n  wip/*\n  !wip/done.md", "wip/done.md", "", False),
        (mkdocs, "plugins: [blog]", "blog/posts/a.md", "\ufeff---\r\ndraft: true\r\n---\r\n", True),
        (mkdocs, "plugins: [blog]", "blog/posts/a.md", "---\ndate: 2020-01-02\n---\ndraft: true\n", False),
        (pelican, "", "a.md", "Title: A\n\nText.", False),
        (pelican, "", "a.md", "Title: A\nStatus: Draft\n\nText.", True),
        (pelican, "", "a.md", "Title: A\n\nThe server says:\n\nStatus: draft\n", False),
        (pelican, "", "a.rst", "A\n=\n\n:status: skip\n", True),
        (pelican, "", "a.md", "Title: A\nStatus: hidden\n", False),
        (pelican, 'DEFAULT_METADATA = {"status": "draft"}', "a.md", "Title: A\n", True),
        (pelican, 'DEFAULT_METADATA = {"status": "draft"}', "a.md", "Status: published\n", False),
        (pelican, 'ARTICLE_PATHS = ["blog"]', "notes/a.md", "", True),
        (pelican, 'ARTICLE_PATHS = ["blog"]', "blog/2020/a.md", "", False),
        (pelican, 'ARTICLE_EXCLUDES = ["old", "pages"]', "old/a.md", "", True),
        (pelican, 'ARTICLE_EXCLUDES = ["old", "pages"]', "pages/a.md", "", False),
        (pelican, 'EXTRA_PATH_METADATA = {"wip": {"status": "draft"}}', "wip/a.md", "", True),
    ],
)
def test_which_sources_are_left_unpublished(tmp_path, read, config, name, text, is_draft):
    project = read(tmp_path, config)
    assert (
        project.generator.is_draft(project, project.content_dir / name, source(text, format_of(name)))
        is is_draft
    )


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ('A = B = {"a": [1]}\nC: int = 2', {"A": {"a": [1]}, "B": {"a": [1]}, "C": 2}),
        ("\ufeffA = 1\r\nA = 2\r\n", {"A": 2}),
        ('A = open("ran", "w")', {}),
        ("B = 1\nA = B", {"A": 1, "B": 1}),
        ("B = 1\nB += 1\nA = B", {}),
        ("A = []\nA += [1]", {}),
        ('A = {}\nA["a"] = 1', {}),
        ("A = []\nA.append(1)", {}),
        ("A = 1\nif True:\n    A = 2", {}),
        ("from other import A\nA = 1", {"A": 1}),
    ],
)
def test_only_literal_values_are_known_without_running_a_config(tmp_path, text, known):
    values, computed = read_plain_values(write(tmp_path, {"conf.py": text}) / "conf.py")
    assert {name: value for name, value in values.items() if name not in computed} == known
    assert ("A" in computed) is ("A" not in known)


@pytest.mark.parametrize(
    ("read", "config"),
    [
        (mkdocs, "docs_dir: [a]"),
        (mkdocs, "extra: 3"),
        (mkdocs, "a: ["),
        (pelican, "PATH = 3"),
        (pelican, "("),
    ],
)
def test_a_bad_config_gets_a_message(tmp_path, read, config):
    with pytest.raises(LinkguardError, match=r"mkdocs\.yml|pelicanconf\.py"):
        read(tmp_path, config)
