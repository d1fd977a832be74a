import pytest

from support.checking import article
from support.projects import report, run, write
from support.web import Reply

pytestmark = pytest.mark.usefixtures("clone")
TEXT = "".join(f"Paragraph {n} of a page that git can recognise.\n\n" for n in range(20))
SETTINGS = {
    "linkguard.toml": "ignore = ['^https://(?!site[.]invalid)']\n[external_links]\nallow_private = true\n"
}
MKDOCS = {"mkdocs.yml": "site_name: t\nmarkdown_extensions: [pymdownx.snippets]\n", "docs/index.md": ""}


@pytest.fixture
def web(serve):
    return serve({"/": article(), "/v1.0/": article()}, other=Reply(410))


def commit(site, files):
    site.commit(
        {**SETTINGS, "src/app.py": "", ".gitignore": "site\noutput\nignored.md\n__pycache__\n", **files}
    )


def failing(site, *options, build=None):
    if build:
        assert run(*build.split(), cwd=site.root).returncode == 0
    findings = report("check", *options, "--since", "main", cwd=site.root)["findings"]
    assert findings
    assert all(found["severity"] == "error" for found in findings)
    return [(found["file"], found["line"]) for found in findings if not found["excused"]]


def test_only_added_links_count(site, web):
    url = f"{web.url}/old"
    names = ["same", "reworded", "renamed", "moved", "grown", "unstaged"]
    commit(site, {f"{name}.md": f"{TEXT}[{name}]({url})\n" for name in names})
    site.git("switch", "-c", "work")
    site.git("mv", "renamed.md", "new name.md")
    site.commit({"reworded.md": f"\n\nSee [this]({url}).", "committed.md": url})
    site.git("switch", "main")
    site.commit({"same.md": "The link is gone on main, after the merge base."})
    site.git("switch", "work")
    (site.root / "unstaged.md").rename(site.root / "elsewhere.md")
    files = {"moved.md": TEXT, "target.md": f"[moved]({url})", "grown.md": f"<{url}>\n{TEXT}[grown]({url})\n"}
    write(site.root, {**files, "untracked.md": url, "ignored.md": url})
    expected = [("committed.md", 1), ("grown.md", 1), ("ignored.md", 1), ("untracked.md", 1)]
    assert failing(site, "--sources") == expected


def test_a_generated_link_counts_if_any_file_gained_it(site, web):
    commit(site, {"api.py": '"""Nothing yet."""', "site/a.html": f'<a href="{web.url}/old"><a href="inner">'})
    assert len(failing(site, "site")) == 1  # the internal one
    write(site.root, {"api.py": f'"""See {web.url}/old."""'})
    assert len(failing(site, "site")) == 2


def test_a_version_that_is_bumped_in_a_template_makes_a_new_link(site, web):
    config = "site_name: t\ntheme: {name: null, custom_dir: t}\nextra: {release: '%s', other: %s}\n"
    template = (
        f'<a href="{web.url}/v{{{{ config.extra.release }}}}/"></a>\n<a href="{web.url}/{{{{ "old" }}}}"></a>'
    )
    commit(site, {"mkdocs.yml": config % ("1.0", "a"), "docs/index.md": "", "t/main.html": template})
    write(site.root, {"mkdocs.yml": config % ("1.0", "b"), "docs/new.md": "Words such as old."})
    assert failing(site, build="mkdocs build") == []
    write(site.root, {"mkdocs.yml": config % ("1.1", "a")})
    assert len(failing(site, build="mkdocs build")) == 1


@pytest.mark.parametrize(
    ("old", "is_new"),
    [("drafts/a.md", True), ("README.md", True), ("docs/hidden/a.md", True), ("docs/b.md", False)],
)
def test_a_file_that_is_moved_into_the_site_adds_its_links(site, web, old, is_new):
    config = MKDOCS["mkdocs.yml"] + "exclude_docs: hidden/\n"
    commit(site, {**MKDOCS, "mkdocs.yml": config, old: f"[a]({web.url}/old)\n\n{TEXT}"})
    site.git("mv", old, "docs/a.md")
    assert failing(site, build="mkdocs build") == ([("docs/a.md", 1)] if is_new else [])


def test_renaming_the_folder_of_sources_adds_nothing(site, web):
    commit(site, {**MKDOCS, "docs/a.md": f"[a]({web.url}/old)\n\n{TEXT}"})
    site.git("mv", "docs", "manual")
    write(site.root, {"mkdocs.yml": "site_name: t\ndocs_dir: manual\n"})
    assert failing(site, build="mkdocs build") == []


def test_a_file_that_is_newly_included_adds_its_links(site, web):
    commit(site, {**MKDOCS, "NOTES.md": f"[a]({web.url}/old)\n"})
    write(site.root, {"docs/index.md": '--8<-- "NOTES.md"\n'})
    assert failing(site, build="mkdocs build") == [("NOTES.md", 1)]


def test_a_draft_that_is_published_adds_its_links(site, web):
    post = f"Title: A\nDate: 2020-01-02\nStatus: %s\n\n[a]({web.url}/old)\n"
    commit(
        site,
        {
            "pelicanconf.py": 'PATH = "content"\nTHEME = "simple"\nTIMEZONE = "UTC"\n',
            "content/a.md": post % "draft",
        },
    )
    write(site.root, {"content/a.md": post % "published"})
    assert failing(site, build="pelican") == [("content/a.md", 5)]


def test_a_project_in_a_folder_of_its_repository(site, web):
    site.commit({"web/a.md": f"{web.url}/old"})
    site.root = write(site.root / "web", {**SETTINGS, "b.md": f"{web.url}/old"})
    assert failing(site, "--sources") == [("b.md", 1)]


@pytest.mark.parametrize("extra", ["\n  base: %s", " {base: '%s'}"])
def test_links_built_on_a_new_address_are_new(site, web, extra):
    config = "site_name: t\ntheme: {name: null, custom_dir: t}\nextra:" + extra
    template = f'<a href="{{{{ config.extra.base }}}}/a"></a><a href="{web.url}/{{{{ "twofold" }}}}"></a>'
    commit(site, {"mkdocs.yml": config % f"{web.url}/one", "docs/index.md": "", "t/main.html": template})
    write(site.root, {"mkdocs.yml": config % f"{web.url}/two"})
    assert len(failing(site, build="mkdocs build")) == 1


@pytest.mark.parametrize("setting", ["exclude_docs", "draft_docs"])
def test_a_page_that_is_no_longer_excluded_adds_its_links(site, web, setting):
    pages = {f"docs/{name}.md": f"[a]({web.url}/{name})" for name in ("index", "a")}
    commit(site, {**pages, "mkdocs.yml": f"site_name: t\n{setting}: a.md\n"})
    write(site.root, {"mkdocs.yml": "site_name: t\n"})
    assert failing(site, build="mkdocs build") == [("docs/a.md", 1)]


def test_a_template_that_is_newly_included_adds_its_links(site, web):
    parts = {f"t/{name}.html": f'<a href="{web.url}/{name}"></a>' for name in ("old", "new")}
    config = "site_name: t\ntheme: {name: null, custom_dir: t}\n"
    commit(
        site, {**parts, "mkdocs.yml": config, "docs/index.md": "", "t/main.html": "{% include 'old.html' %}"}
    )
    write(site.root, {"t/main.html": "{% include 'old.html' %}" * 2 + "{% include 'new.html' %}"})
    assert failing(site, build="mkdocs build") == [("t/new.html", 1)]


def test_a_submodule_that_moves_on_hides_no_added_link(site, web):
    commit(site, {"a.md": "Text."})
    for tip in "12":
        site.git("update-index", "--add", "--cacheinfo", f"160000,{tip * 40},theme")
        (site.root / "theme").mkdir(exist_ok=True)
        site.git("commit", "-m", "Move the theme on")
        site.git("switch", "-C", "work")
    site.commit({"a.md": f"{web.url}/new"})
    [finding] = report("check", "--sources", "--since", "main", cwd=site.root)["findings"]
    assert finding["severity"] == "error"
