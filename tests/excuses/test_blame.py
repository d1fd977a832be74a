"""What the report for a pull request says that the change did."""

import pytest

from support.projects import linkguard
from support.reorganising import OFFLINE, PELICAN, Project, mkdocs, post, prose

pytestmark = pytest.mark.usefixtures("clone")
OLD_ROT = "[a](lost.md) [b](guide.md#lost)"
GUIDE = f"# Guide\n\n## Install\n\n{prose('guide')}\n"


def blamed(project):
    """Returns the report, and the links that it lists as the change's errors."""
    project.build()
    report = linkguard(
        "check", "--since", "main", "--format", "markdown", cwd=project.root, env=OFFLINE
    ).stdout
    errors = report.partition("### Errors (")[2].partition("###")[0]
    return report, [line.split("`")[3] for line in errors.splitlines() if line.startswith("- ")]


def test_old_rot_is_not_the_changes(tmp_path):
    files = {
        "docs/index.md": f"{OLD_ROT} [c](guide.md#install) [d](faq.md) [e](/news/) [f](hidden.md)",
        "docs/guide.md": GUIDE,
        "docs/moves.md": f"[g](guide.md)\n\n{prose('moves')}",
        **{f"docs/{name}.md": prose(name) for name in ("faq", "news", "hidden")},
    }
    project = Project(tmp_path, {**mkdocs(), **files})
    project.edit("docs/index.md", "[a]", "[h](typo.md) [reworded]")
    project.edit("docs/guide.md", "## Install", "## Set up")
    project.git("rm", "-q", "docs/faq.md", "docs/news.md")
    project.move("docs/moves.md", "docs/deep/moves.md")
    project["mkdocs.yml"] = mkdocs("exclude_docs: hidden.md\n")["mkdocs.yml"]
    report, links = blamed(project)
    assert sorted(links) == ["/news/", "faq.md", "guide.md", "guide.md#install", "hidden.md", "typo.md"]
    assert (
        "- 6 links broken, as far as can be traced\n\nThe site also has 2 broken links not traced to it."
        in report
    )
    assert "published URL" not in report and "not compared" in report


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("content/b.md", "Title: Old words", "Title: New words"),
        ("content/b.md", "Date:", "Slug: other\nDate:"),
        ("pelicanconf.py", "PLUGINS", 'ARTICLE_URL = ARTICLE_SAVE_AS = "{slug}/index.html"\nPLUGINS'),
    ],
)
def test_a_new_title_or_scheme_takes_a_url_away(tmp_path, name, old, new):
    posts = {"content/a.md": post("A", "[b](/old-words.html)"), "content/b.md": post("Old words", "")}
    project = Project(tmp_path, {"pelicanconf.py": PELICAN, **posts})
    project.edit(name, old, new)
    assert blamed(project)[1] == ["/old-words.html"]


def test_what_a_snippet_or_a_redirect_gave_is_traced_and_an_old_copy_of_a_new_link_is_not(tmp_path):
    redirects = "- redirects: {redirect_maps: {was.md: guide.md}}\n"
    snippets = "markdown_extensions: [pymdownx.snippets]\n"
    files = {
        "docs/index.md": "[a](guide.md#install) [b](/was/) [c](/gone/)",
        "docs/guide.md": '--8<-- "part.txt"',
        "part.txt": GUIDE,
    }
    project = Project(tmp_path, {**mkdocs(snippets, redirects), **files})
    project["mkdocs.yml"], project["docs/new.md"] = mkdocs(snippets)["mkdocs.yml"], "[c](../gone/)"
    project.edit("part.txt", "## Install", "## Set up")
    assert sorted(blamed(project)[1]) == ["../gone/", "/was/", "guide.md#install"]
