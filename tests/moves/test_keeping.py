"""`fix` keeps the URLs that a site has published."""

import shutil

import pytest

from support.projects import report, write
from support.reorganising import PELICAN, Project, mkdocs, post, prose

pytestmark = pytest.mark.usefixtures("clone")

GUIDE = f"# Guide\n\n## macOS version support\n\n{prose('mac')}\n\n## iOS version support\n\n{prose('ios')}\n"
DOCS = {"docs/index.md": "# Home\n\n[g](guide.md)\n", "docs/guide.md": GUIDE}
REDIRECTS = "- redirects:\n    redirect_maps:\n      ancient.md: guide.md\n"


def published(root, files):
    project = Project(root, files)
    project.publish()
    return project


@pytest.mark.parametrize("has_git", [True, False])
def test_a_renamed_page_gets_a_redirect_and_keeps_its_anchors(tmp_path, has_git):
    project = published(
        tmp_path, {**mkdocs(plugins=REDIRECTS), **DOCS, "docs/index.md": '<a href="guide/">g</a>'}
    )
    if not has_git:
        shutil.move(tmp_path / ".git", tmp_path / "git")
    project.move("docs/guide.md", "docs/use/handbook.md")
    project.edit("docs/use/handbook.md", "macOS version support", "Macs")
    assert project.fix().returncode == 0
    assert "      ancient.md: use/handbook.md\n      guide.md: use/handbook.md\n" in project["mkdocs.yml"]
    project.assert_clean()
    assert 'id="macos-version-support"' in project["site/use/handbook/index.html"]


def test_a_renamed_page_keeps_no_anchor_whose_section_is_a_guess(tmp_path):
    guide = f"{GUIDE}\n## Upgrading\n\n{prose('upgrading')}\n"
    project = published(tmp_path, {**mkdocs(plugins=REDIRECTS), **DOCS, "docs/guide.md": guide})
    project.move("docs/guide.md", "docs/handbook.md")
    project.edit(
        "docs/handbook.md", f"macOS version support\n\n{prose('mac')}", f"Pricing\n\n{prose('price')}"
    )
    project.edit("docs/handbook.md", "Upgrading", "New releases")
    project.fix()
    assert '## <span id="upgrading"></span>New releases\n' in project["docs/handbook.md"]
    assert "macos-version-support" not in project["docs/handbook.md"]


@pytest.mark.parametrize("has_git", [True, False])
def test_a_page_that_moves_into_a_folder_of_its_own_name(tmp_path, has_git):
    guide = f"# Guide\n\n{prose('guide')}\n\n[home](index.md)\n"
    project = published(tmp_path, {**mkdocs(plugins=REDIRECTS), **DOCS, "docs/guide.md": guide})
    if not has_git:
        shutil.move(tmp_path / ".git", tmp_path / "git")
    project.move("docs/guide.md", "docs/guide/intro.md")
    project.fix()
    assert project["docs/guide/intro.md"].endswith("[home](../index.md)\n")


def test_a_page_that_moves_back_is_not_overwritten(tmp_path):
    project = published(tmp_path, {**mkdocs(plugins=REDIRECTS), **DOCS})
    project.move("docs/guide.md", "docs/ancient.md")
    project.fix()
    assert "redirect_maps:\n      guide.md: ancient.md\n- linkguard" in project["mkdocs.yml"]
    project.assert_clean()


def test_the_hosts_file_takes_pages_and_downloads(tmp_path):
    rules = "/g /guide/ 301\r\n# All else\r\n/* /index.html 404\r\n"
    files = {
        **DOCS,
        "docs/index.md": "[g](guide.md) [m](m.pdf)",
        "docs/m.pdf": "manual",
        "docs/_redirects": rules,
    }
    project = published(tmp_path, {**mkdocs(), **files})
    project.move("docs/guide.md", "docs/hand book.md")
    project.move("docs/m.pdf", "docs/files/m.pdf")
    project.fix()
    assert sorted(project["docs/_redirects"].split("\r\n")[:3]) == [
        "/g /hand%20book/ 301",
        "/guide/ /hand%20book/ 301",
        "/m.pdf /files/m.pdf 301",
    ]
    assert project["docs/_redirects"].endswith("\r\n# All else\r\n/* /index.html 404\r\n")
    project.assert_clean()


def test_with_no_place_for_redirects_the_advice_is_exact(tmp_path):
    project = published(tmp_path, {**mkdocs(), **DOCS})
    project.move("docs/guide.md", "docs/handbook.md")
    project.build()
    [removed] = [finding for finding in project.findings("fix", "--apply") if finding["class"] == "removed"]
    assert (removed["file"], removed["line"], bool(removed["manual"])) == ("docs/handbook.md", 1, True)
    project["mkdocs.yml"] += removed["fix"]["advice"].split("`")[1]
    project.assert_clean()


def test_a_deleted_page_is_not_redirected_to_a_stranger(tmp_path):
    project = published(
        tmp_path, {**mkdocs(plugins=REDIRECTS), **DOCS, "docs/faq.md": f"# FAQ\n\n{prose('faq')}"}
    )
    (tmp_path / "docs/faq.md").unlink()
    project["docs/news.md"] = f"# News\n\n{prose('news')}"
    assert project.fix().returncode == 1
    assert "faq" not in project["mkdocs.yml"]


def test_a_deleted_page_is_not_redirected_to_a_twin_that_was_published_beside_it(tmp_path):
    project = published(tmp_path, {**mkdocs(plugins=REDIRECTS), **DOCS, "docs/v1/guide.md": GUIDE})
    (tmp_path / "docs/v1/guide.md").unlink()
    assert "its text is now part of something else" in project.fix().stdout
    assert "v1" not in project["mkdocs.yml"]


def test_a_reworded_heading_keeps_each_old_anchor(tmp_path):
    project = published(tmp_path, {**mkdocs(), **DOCS})
    project.edit("docs/guide.md", "macOS version support", "Supported Macs")
    assert "docs/guide.md:3: warning [removed-anchor]" in project.build().stderr
    project.fix()
    assert '## <span id="macos-version-support"></span>Supported Macs\n' in project["docs/guide.md"]
    project.assert_clean()
    shutil.rmtree(tmp_path / "live")
    project.publish()
    project.edit("docs/guide.md", "Supported Macs", "Macs")
    project.fix()
    project.assert_clean()


def test_a_section_on_another_page_is_named(tmp_path):
    project = published(tmp_path, {**mkdocs(), **DOCS})
    project.edit("docs/guide.md", f"## macOS version support\n\n{prose('mac')}\n", "")
    project["docs/mac.md"] = f"# Macs\n\n{prose('mac')}\n"
    project.build()
    [finding] = project.findings()
    assert '"Macs" in docs/mac.md' in finding["reason"]
    project["docs/guide.md"] += "\n" + finding["fix"]["advice"].split("`")[1]
    project.assert_clean()


@pytest.mark.parametrize(
    ("name", "text", "pinned"),
    [
        ("a.md", post("First steps", prose("a")), "Title: Étapes, revised\nSlug: first-steps\nDate"),
        (
            "a.rst",
            f"First steps\n{'=' * 20}\n\n:date: 2020-01-02\n\n{prose('a')}\n",
            "02\n:slug: first-steps\n\n",
        ),
    ],
)
def test_a_retitled_post_keeps_its_slug(tmp_path, name, text, pinned):
    other = post("Other", f"{prose('b')} [a](/2020/first-steps/)")
    config = PELICAN + 'ARTICLE_URL = "{date:%Y}/{slug}/"\nARTICLE_SAVE_AS = ARTICLE_URL + "index.html"\n'
    project = published(tmp_path, {"pelicanconf.py": config, f"content/{name}": text, "content/b.md": other})
    project.edit(f"content/{name}", "First steps", "Étapes, revised")
    assert project.fix().returncode == 0
    assert pinned in project[f"content/{name}"]
    assert project["content/b.md"] == other
    project.assert_clean()


def test_another_post_in_the_same_file_does_not_take_the_slug(tmp_path):
    project = published(tmp_path, {"pelicanconf.py": PELICAN, "content/a.md": post("Tea", prose("tea"))})
    project["content/a.md"] = post("Boats", prose("boats"))
    assert project.fix().returncode == 1
    assert "Slug" not in project["content/a.md"]


def test_the_old_slug_is_not_pinned_once_a_link_has_the_new_one(tmp_path):
    project = published(tmp_path, {"pelicanconf.py": PELICAN, "content/a.md": post("Tea", prose("tea"))})
    project.edit("content/a.md", "Tea", "Green tea")
    project["content/b.md"] = post("Boats", "[tea](/green-tea.html)")
    assert "url=/green-tea.html" in project.fix().stdout
    assert "Slug" not in project["content/a.md"]


def test_a_reworded_rst_heading_gets_a_label(tmp_path):
    text = f"A\n=\n\n:date: 2020-01-02\n\n{prose('a')}\n\nOld words\n---------\n\n{prose('b')}\n"
    project = published(tmp_path, {"pelicanconf.py": PELICAN, "content/a.rst": text})
    project.edit("content/a.rst", "Old words", "New terms")
    project.fix()
    assert "\n\n.. _old-words:\n\nNew terms\n" in project["content/a.rst"]
    project.assert_clean()


def test_a_plain_folder_is_told_where_its_page_went(tmp_path):
    page = f'<h1>Guide</h1><p>{prose("guide")}</p><h2 id="{{}}">Set-up</h2><p>{prose("set-up")}</p>'
    live = {
        "live/index.html": "",
        "live/old.html": page.format("a"),
        "live/kept.html": f'<h2 id="a">A</h2>{prose("a")}',
    }
    built = {
        "site/index.html": "",
        "site/new.html": page.format("a"),
        "site/kept.html": f'<h2 id="b">B</h2>{prose("a")}',
    }
    write(
        tmp_path,
        {**live, **built, "linkguard.toml": 'published = "live"\nsite_url = "https://docs.example/"\n'},
    )
    fixes = {f["class"]: f["fix"] for f in report("check", "site", "--offline", cwd=tmp_path)["findings"]}
    assert fixes["removed"]["url"] == "https://docs.example/new.html"
    assert 'content="0; url=/new.html"' in fixes["removed"]["advice"]
    assert fixes["removed-anchor"]["url"] == "https://docs.example/kept.html#b"


@pytest.mark.parametrize("has_git", [True, False])
def test_a_retitled_post_is_known_though_the_theme_repeats_its_title(tmp_path, has_git):
    article = "<main><h1>{{ article.title }}</h1>{{ article.content }}{% for a in articles %}<p>{{ a.title }}</p>{% endfor %}</main>"
    files = {
        "pelicanconf.py": PELICAN + 'THEME_TEMPLATES_OVERRIDES = ["over"]\n',
        "over/article.html": article,
        "content/my-first-steps.md": post("My first steps", prose("a")),
        "content/b.md": post("And then some more", prose("b")),
        "content/c.md": post("Closing", prose("c")),
    }
    project = published(tmp_path, files)
    if not has_git:
        shutil.move(tmp_path / ".git", tmp_path / "git")
    project.edit("content/my-first-steps.md", "My first steps", "Beginning")
    project.edit("content/b.md", "And then some more", "Going on")
    assert project.fix().returncode == 0
    project.assert_clean()


def test_with_no_git_the_published_site_mends_the_links_too(tmp_path):
    files = {
        "docs/index.md": "[m](guide.md#macos-version-support)",
        "docs/guide.md": GUIDE + "\n[home](index.md) ![p](p.png)",
        "docs/p.png": "p",
    }
    project = published(tmp_path, {**mkdocs(plugins=REDIRECTS), **files})
    shutil.move(tmp_path / ".git", tmp_path / "git")
    project.move("docs/guide.md", "docs/use/handbook.md")
    project.edit("docs/use/handbook.md", "macOS version support", "Macs")
    project.fix()
    assert project["docs/index.md"] == "[m](use/handbook.md#macs)"
    assert project["docs/use/handbook.md"].endswith("[home](../index.md) ![p](../p.png)")
    project.assert_clean()


def test_no_line_of_metadata_is_written_into_an_html_article(tmp_path):
    head = '<title>Old title</title><meta name="date" content="2020-01-02">'
    article = f"<html><head>{head}</head><body><p>{prose('article')}</p></body></html>"
    project = Project(tmp_path, {"pelicanconf.py": PELICAN, "content/a.html": article})
    project.publish()
    project.edit("content/a.html", "Old title", "New title")
    shutil.rmtree(tmp_path / "site")
    project.assert_no_edit()
