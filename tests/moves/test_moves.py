"""One `fix` mends the links that a move breaks."""

import shutil

import pytest

from support.clones import LACK_OLD_FILES
from support.projects import linkguard, run
from support.reorganising import OFFLINE, PELICAN, Project, mkdocs, post, prose

pytestmark = pytest.mark.usefixtures("clone")
GUIDE = f"# Guide\n\n## macOS version support\n\n{prose('mac')}\n\n## iOS version support\n\n{prose('ios')}\n"


@pytest.mark.parametrize("state", ["committed", "staged", "on disk", "with no record"])
def test_a_moved_mkdocs_page(tmp_path, state, clone):
    own = '[h](index.md) [b](b.md#tips) ![p](img/p.png) [c](c.md)\n<img src="../img/p.png"> <a href="../b/">b</a>'
    project = Project(
        tmp_path,
        {
            **mkdocs("nav: [index.md, a.md, b.md, c.md]\n"),
            "docs/index.md": '[a](a.md#a) [a](a/) <a href="/c/">c</a>',
            "docs/a.md": f"# A\n\n{own}\n",
            "docs/b.md": "# B\n\n## Tips\n",
            "docs/c.md": f"# C\n\n{prose('c')}",
            "docs/img/p.png": "image",
        },
    )
    project.move("docs/a.md", "docs/guide/deep/first.md")
    project.move("docs/c.md", "docs/guide/c.md")
    if state == "staged":
        project.git("add", "-A")
    if state == "committed":
        project.commit()
        if clone == "shallow":
            project.assert_no_edit()
            return
    assert "fix: guide/deep/first.md#a" in project.build().stderr
    if state == "with no record":
        project.edit("mkdocs.yml", "plugins:\n- linkguard\n", "")
    assert project.fix().returncode == 0
    assert (
        project["docs/index.md"]
        == '[a](guide/deep/first.md#a) [a](guide/deep/first/) <a href="/guide/c/">c</a>'
    )
    assert project["docs/guide/deep/first.md"] == (
        "# A\n\n[h](../../index.md) [b](../../b.md#tips) ![p](../../img/p.png) [c](../c.md)\n"
        '<img src="../../../img/p.png"> <a href="../../../b/">b</a>\n'
    )
    assert "nav: [index.md, guide/deep/first.md, b.md, guide/c.md]" in project["mkdocs.yml"]
    project.assert_clean()


def test_a_moved_pelican_article(tmp_path):
    project = Project(
        tmp_path,
        {
            "pelicanconf.py": PELICAN,
            "content/a.md": post("A", "[b]({filename}b.rst) ![p]({static}images/p.png) ![q]({attach}q.png)"),
            "content/b.rst": "B\n=\n\n:date: 2020-01-01\n\n`a <{filename}/a.md>`_ `a <{filename}a.md>`__\n",
            "content/images/p.png": "p",
            "content/q.png": "q",
        },
    )
    project.move("content/a.md", "content/old/a.md")
    project.fix()
    assert (
        "({filename}../b.rst) ![p]({static}../images/p.png) ![q]({attach}../q.png)"
        in project["content/old/a.md"]
    )
    assert "<{filename}/old/a.md>`_ `a <{filename}old/a.md>" in project["content/b.rst"]
    project.assert_clean()


def test_a_link_that_now_reaches_a_namesake_keeps_its_meaning(tmp_path):
    files = {
        "docs/index.md": "[a](a.md)",
        "docs/a.md": "# A\n\n[home](index.md)",
        "docs/guide/index.md": "# G",
    }
    project = Project(tmp_path, {**mkdocs(), **files})
    project.move("docs/a.md", "docs/guide/a.md")
    project.fix()
    assert project["docs/guide/a.md"] == "# A\n\n[home](../index.md)"


def test_a_link_that_reaches_a_namesake_is_not_rewritten_on_a_guess(tmp_path):
    page = "# Tour\n\nStart at [home](index.md), and then [set it up](setup.md).\n"
    files = {
        "docs/index.md": "[tour](tour.md)",
        "docs/tour.md": page,
        "docs/setup.md": f"# Setup\n\n{prose('setup')}",
        "docs/guide/index.md": "# Guide",
        "docs/guide/setup.md": f"# Your first project\n\n{prose('project')}",
    }
    project = Project(tmp_path, {**mkdocs(), **files})
    project.move("docs/tour.md", "docs/guide/tour.md")
    (tmp_path / "docs/setup.md").unlink()
    project["docs/server/setup.md"] = f"# Running a server\n\n{prose('server')}"
    project.fix()
    assert project["docs/guide/tour.md"] == page.replace("index.md", "../index.md")


def test_a_link_that_two_moves_explain_differently_is_a_guess(tmp_path):
    page = "# Tour\n\nFirst [set it up](setup.md).\n"
    files = {
        "docs/index.md": "# Home",
        "docs/tour.md": page,
        "docs/setup.md": f"# Setup\n\n{prose('setup')}",
        "docs/guide/setup.md": f"# Your first project\n\n{prose('project')}",
    }
    project = Project(tmp_path, {**mkdocs(), **files})
    project.move("docs/tour.md", "docs/guide/tour.md")
    project.move("docs/guide/setup.md", "docs/guide/project.md")
    assert "another fits just as well" in project.fix().stdout
    assert project["docs/guide/tour.md"] == page


def test_a_folder_that_moves_whole_keeps_its_inner_links(tmp_path):
    inner = "# A\n\n[i](index.md) ![p](p.png) [home](../index.md)"
    files = {
        "docs/index.md": "[a](g/a.md)",
        "docs/g/a.md": inner,
        "docs/g/index.md": "# G",
        "docs/g/p.png": "p",
    }
    project = Project(tmp_path, {**mkdocs(), **files})
    project.move("docs/g", "docs/new/g")
    project.fix()
    assert project["docs/new/g/a.md"] == inner.replace("../", "../../")
    project.assert_clean()


def test_older_redirects_follow_a_move(tmp_path):
    redirects = "- redirects:\n    redirect_maps:\n      'ancient.md': 'guide.md#guide'\n"
    files = {
        "docs/index.md": "[g](guide.md)",
        "docs/guide.md": GUIDE,
        "docs/_redirects": "/g /guide/#guide 301\n",
    }
    project = Project(tmp_path, {**mkdocs(plugins=redirects), **files})
    project.move("docs/guide.md", "docs/handbook.md")
    project.fix()
    assert "'ancient.md': 'handbook.md#guide'" in project["mkdocs.yml"]
    assert project["docs/_redirects"] == "/g /handbook/#guide 301\n"
    project.assert_clean()


def test_the_hosts_redirect_is_not_pointed_at_itself_when_a_page_moves_back(tmp_path):
    files = {
        "docs/index.md": "[g](guide.md)",
        "docs/guide.md": GUIDE,
        "docs/_redirects": "/handbook/ /guide/ 301\n/manual/ /guide/ 301\n",
    }
    project = Project(tmp_path, {**mkdocs(), **files})
    project.move("docs/guide.md", "docs/handbook.md")
    project.fix()
    assert "/manual/ /handbook/ 301" in project["docs/_redirects"]
    assert "/handbook/ /handbook/" not in project["docs/_redirects"]


def test_an_entry_of_redirect_maps_is_not_pointed_at_itself_when_a_page_moves_back(tmp_path):
    redirects = "- redirects:\n    redirect_maps:\n      handbook.md: guide.md\n      manual.md: guide.md\n"
    files = {"docs/index.md": "[g](guide.md)", "docs/guide.md": GUIDE}
    project = Project(tmp_path, {**mkdocs(plugins=redirects), **files})
    project.move("docs/guide.md", "docs/handbook.md")
    project.fix()
    assert "manual.md: handbook.md" in project["mkdocs.yml"]
    assert "handbook.md: handbook.md" not in project["mkdocs.yml"]


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_reworded_heading_is_followed_by_its_text(tmp_path, is_committed, clone):
    files = {
        "docs/index.md": "[m](guide.md#macos-version-support)",
        "docs/guide.md": GUIDE + "\n[m](#macos-version-support)",
    }
    project = Project(tmp_path, {**mkdocs(), **files})
    project.edit("docs/guide.md", "## macOS version support\n", "## Supported `Macs`\n\nA new sentence.\n")
    if is_committed:
        project.commit()
        if clone in LACK_OLD_FILES:
            project.assert_no_edit()
            return
    assert "fix: guide.md#supported-macs" in project.build().stderr
    project.fix()
    assert project["docs/index.md"] == "[m](guide.md#supported-macs)"
    project.assert_clean()


def test_a_page_that_is_both_moved_and_reworded_takes_one_fix(tmp_path):
    project = Project(
        tmp_path, {**mkdocs(), "docs/index.md": "[m](guide.md#macos-version-support)", "docs/guide.md": GUIDE}
    )
    project.move("docs/guide.md", "docs/use/handbook.md")
    project.edit("docs/use/handbook.md", "macOS version support", "Macs")
    project.fix()
    assert project["docs/index.md"] == "[m](use/handbook.md#macs)"


@pytest.mark.parametrize(("name", "folder"), [("docs/index.md", ""), ("README.md", "docs/")])
def test_a_sure_move_is_a_guess_for_a_link_whose_section_is_one(tmp_path, name, folder):
    links = (
        f"Read [the guide]({folder}guide.md), above all [on Macs]({folder}guide.md#macos-version-support)."
    )
    files = {
        "docs/index.md": "",
        "docs/guide.md": f"{GUIDE}\n## Upgrading\n\n{prose('upgrading')}\n",
        "README.md": "",
        "linkguard.toml": 'extra_files = ["README.md"]',
    }
    project = Project(tmp_path, {**mkdocs(), **files, name: links})
    project.move("docs/guide.md", "docs/handbook.md")
    project.edit(
        "docs/handbook.md", f"macOS version support\n\n{prose('mac')}", f"Pricing\n\n{prose('price')}"
    )
    assert "only its place on the page is the same" in project.fix().stdout
    assert project[name] == links.replace("guide.md)", "handbook.md)")


@pytest.mark.parametrize("is_split", [False, True])
def test_a_section_is_followed_to_another_page(tmp_path, is_split):
    links = '[m](guide.md#macos-version-support) <a href="guide/#macos-version-support">m</a>'
    project = Project(tmp_path, {**mkdocs(), "docs/index.md": links, "docs/guide.md": GUIDE})
    project["docs/os/mac.md"] = f"# Mac\n\n{prose('new')}\n\n## Versions\n\n{prose('mac')}\n"
    project["docs/guide.md"] = (
        f"# Guide\n\n[m](#macos-version-support)\n\n## iOS version support\n\n{prose('ios')}\n"
    )
    if is_split:
        (tmp_path / "docs/guide.md").unlink()
    project.fix()
    assert project["docs/index.md"] == '[m](os/mac.md#versions) <a href="os/mac/#versions">m</a>'
    assert is_split or "[m](os/mac.md#versions)" in project["docs/guide.md"]


def test_a_heading_in_an_included_file(tmp_path):
    config = mkdocs("markdown_extensions: [pymdownx.snippets]\n")
    files = {
        "docs/index.md": "[m](g.md#macos-version-support)",
        "docs/g.md": '--8<-- "README.md"\n',
        "README.md": GUIDE,
    }
    project = Project(tmp_path, {**config, **files})
    project.edit("README.md", "macOS version support", "Macs")
    project.fix()
    assert project["docs/index.md"] == "[m](g.md#macs)"


def test_a_deleted_section_or_page_is_not_sent_to_another(tmp_path, clone):
    licence = prose("licence", 200)
    links = "[m](guide.md#macos-version-support) [o](old.md)"
    files = {
        "docs/index.md": links,
        "docs/guide.md": GUIDE,
        "docs/old.md": f"# Old\n\n{licence}\n\n{prose('old', 9)}",
    }
    project = Project(tmp_path, {**mkdocs(), **files})
    project["docs/guide.md"] = f"# Guide\n\n## iOS version support\n\n{prose('ios')}\n"
    (tmp_path / "docs/old.md").unlink()
    project["docs/new.md"] = f"# New\n\n{licence}\n\n{prose('new', 9)}"
    project.commit()
    assert ("boilerplate" in project.fix().stdout) == (clone not in LACK_OLD_FILES)
    assert project["docs/index.md"] == links


def test_a_move_with_no_git_is_a_guess(tmp_path):
    project = Project(tmp_path, {**mkdocs(), "docs/index.md": "[g](guide.md)", "docs/guide.md": GUIDE})
    shutil.move(tmp_path / ".git", tmp_path / "git")
    project.move("docs/guide.md", "docs/use/guide.md")
    project.build()
    [finding] = project.findings()
    assert (finding["fix"]["url"], finding["fix"]["guess"]) == ("use/guide.md", True)


def test_a_page_that_a_hook_adds_from_outside_the_docs(tmp_path):
    hook = "from mkdocs.structure.files import File\ndef on_files(files, config):\n    files.append(File('plans/a.md', '.', config.site_dir, True))\n"
    files = {"hook.py": hook, "plans/a.md": "[g](../guide.md)", "docs/index.md": "", "docs/guide.md": GUIDE}
    project = Project(tmp_path, {**mkdocs("hooks: [hook.py]\n"), **files})
    project.move("docs/guide.md", "docs/use/guide.md")
    project.fix()
    assert project["plans/a.md"] == "[g](../use/guide.md)"


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_moved_section_s_own_links_are_mended(tmp_path, is_committed, clone):
    section = f"## Macs\n\n{prose('mac')}\n\nSee [phones](#phones) and [home](index.md).\n\n![p](p.png)\n"
    rest = f"# Guide\n\n## Phones\n\n{prose('ios')}\n\n"
    project = Project(
        tmp_path, {**mkdocs(), "docs/index.md": "", "docs/p.png": "p", "docs/guide.md": rest + section}
    )
    project["docs/guide.md"], project["docs/os/mac.md"] = rest, section
    if is_committed:
        project.commit()
        if clone in LACK_OLD_FILES:
            project.assert_no_edit()
            return
    project.fix()
    assert project["docs/os/mac.md"].endswith(
        "(../guide.md#phones) and [home](../index.md).\n\n![p](../p.png)\n"
    )


def test_a_moved_page_s_link_to_a_generated_one(tmp_path):
    hook = "from mkdocs.structure.files import File\ndef on_files(files, config):\n    files.append(File.generated(config, 'api.md', content='# API'))\n"
    files = {"hook.py": hook, "docs/index.md": "", "docs/a.md": "[api](api.md#API)"}
    project = Project(tmp_path, {**mkdocs("hooks: [hook.py]\n"), **files})
    project.move("docs/a.md", "docs/use/a.md")
    project.fix()
    assert project["docs/use/a.md"] == "[api](../api.md#api)"


def test_a_url_of_a_pelican_article_follows_its_title_and_folder(tmp_path):
    config = PELICAN + 'ARTICLE_URL = ARTICLE_SAVE_AS = "{category}/{slug}.html"\n'
    articles = {"content/a.md": post("First steps", prose("a")), "content/b.md": post("Last", prose("b"))}
    links = post("C", "[a](/misc/first-steps.html) [b](last.html)")
    project = Project(tmp_path, {"pelicanconf.py": config, "content/c.md": links, **articles})
    project.edit("content/a.md", "First steps", "Begin")
    project.move("content/b.md", "content/news/b.md")
    project.fix()
    assert "[a](/misc/begin.html) [b](../news/last.html)" in project["content/c.md"]


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        (
            "netlify.toml",
            '[[redirects]]\n  from = "/a"\n  to = "/guide/"\n\n[[redirects]]\n  to = "/guide/"\n  from = "/b"\n',
        ),
        (
            "vercel.json",
            '{"redirects": [\n  {"source": "/a", "destination": "/guide/"},\n  {"source": "/b",\n   "destination": "/guide/"}\n]}',
        ),
        (
            "vercel.json",
            '{"redirects":[{"source":"/a","destination":"/guide/"},{"destination":"/guide/","source":"/b"}]}',
        ),
    ],
)
def test_the_hosts_older_redirects_follow_a_move(tmp_path, name, rules):
    project = Project(
        tmp_path, {**mkdocs(), "docs/index.md": "[g](guide.md)", "docs/guide.md": GUIDE, name: rules}
    )
    project.move("docs/guide.md", "docs/handbook.md")
    project.fix()
    assert project[name] == rules.replace("/guide/", "/handbook/")


def test_a_name_with_a_space_is_encoded_in_links_but_not_in_nav(tmp_path):
    project = Project(
        tmp_path,
        {**mkdocs("nav: [index.md, guide.md]\n"), "docs/index.md": "[g](guide.md)", "docs/guide.md": GUIDE},
    )
    project.move("docs/guide.md", "docs/le café.md")
    project.fix()
    assert ("le café.md]" in project["mkdocs.yml"], project["docs/index.md"]) == (True, "[g](le%20café.md)")
    project.assert_clean()


def test_a_readme_follows_a_file_and_its_heading_as_a_code_host_names_it(tmp_path):
    readme = f"## Old words\n\n{prose('r')}\n\n[m](docs/guide.md#macos-version-support) [o](#old-words)"
    files = {
        "docs/index.md": "",
        "docs/guide.md": GUIDE,
        "README.md": readme,
        "linkguard.toml": 'extra_files = ["README.md"]',
    }
    project = Project(tmp_path, {**mkdocs(), **files})
    project.move("docs/guide.md", "docs/use/guide.md")
    project.edit("docs/use/guide.md", "macOS version support", "Macs & more")
    project.edit("README.md", "Old words", "New words")
    project.fix()
    assert project["README.md"].endswith("[m](docs/use/guide.md#macs--more) [o](#new-words)")


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_copy_that_was_always_there_is_no_move(tmp_path, is_committed, clone):
    link = "[m](v2/guide.md#macos-version-support)"
    project = Project(
        tmp_path, {**mkdocs(), "docs/index.md": link, "docs/v1/guide.md": GUIDE, "docs/v2/guide.md": GUIDE}
    )
    project.edit("docs/v2/guide.md", f"## macOS version support\n\n{prose('mac')}\n", "")
    if is_committed:
        project.commit()
        if clone == "shallow":
            project.assert_no_edit()
            return
    assert "had the same text before" in project.fix().stdout
    assert project["docs/index.md"] == link


def test_an_extra_file_above_the_site_is_mended_with_no_build(tmp_path):
    files = {**mkdocs(), "docs/guide.md": GUIDE, "linkguard.toml": 'extra_files = ["../README.md"]'}
    files = {f"web/{name}": text for name, text in files.items()}
    project = Project(tmp_path, {**files, "README.md": "[g](web/docs/Guide.md)"})
    assert (
        "fix: web/docs/guide.md"
        in linkguard("check", "../README.md", cwd=tmp_path / "web", env=OFFLINE).stdout
    )
    run("mkdocs", "build", cwd=tmp_path / "web", env=OFFLINE)
    linkguard("fix", "--apply", cwd=tmp_path / "web", env=OFFLINE)
    assert project["README.md"] == "[g](web/docs/guide.md)"


def test_a_page_whose_earlier_text_cannot_be_read_may_have_had_the_section(tmp_path):
    link, section = "[m](v2/guide.md#macos-version-support)", f"## macOS version support\n\n{prose('mac')}\n"
    pages = {
        "docs/index.md": link,
        "docs/v1/guide.md": GUIDE,
        "docs/v2/guide.md": GUIDE,
        "docs/copy.md": GUIDE,
    }
    project = Project(tmp_path, {**mkdocs(), **pages})
    # The old text of v2 stays readable through its copy, which is no page; that of v1 does not.
    project.move("docs/copy.md", "copy.md")
    project["docs/v1/guide.md"] = "Another start.\n\n" + GUIDE
    project.commit()
    project.edit("docs/v1/guide.md", "Another start.", "Yet another.")
    project.edit("docs/v2/guide.md", section, "")
    project.commit()
    project.assert_no_edit()


def test_a_code_sample_is_not_taken_for_metadata(tmp_path):
    sample = post(
        "Menus", "An entry reads:\n\n```yaml\nname: Team\nurl: /team/\nsave_as: team/index.html\n```"
    )
    files = {
        "pelicanconf.py": PELICAN,
        "content/hello.md": post("Hello", "Meet [us](/team/)."),
        "content/menus.md": sample,
    }
    project = Project(tmp_path, files)
    project.assert_no_edit()
    assert project["content/menus.md"] == sample


def test_an_anchor_is_sought_on_the_page_that_the_host_serves(tmp_path):
    project = Project(
        tmp_path,
        {
            **mkdocs("use_directory_urls: false\n"),
            "linkguard.toml": 'hosting = "github-pages"\n',  # which serves /tool from tool.html
            "docs/index.md": "[x](/tool#start)\n",
            "docs/tool.md": f"# Client\n\n## Start\n\n{prose('client')}\n",
            "docs/tool/index.md": f"# Server\n\n## Start\n\n{prose('server')}\n",
        },
    )
    project.edit("docs/tool.md", "## Start", "## Connect")
    project.edit("docs/tool/index.md", "## Start", "## Listen")
    assert project.fix().returncode == 0
    assert project["docs/index.md"] == "[x](/tool#connect)\n"
