"""From a real build with the plugin to the line, and from there to the edit."""

import json

import pytest

from support.projects import linkguard, report, run, write

URL = "https://docs.example/"
QUIET = {"LINKGUARD_OFFLINE": "1", "LINKGUARD_FAIL_ON": "never"}
PELICAN = f"""PATH = "content"\nTIMEZONE = "UTC"\nTHEME = "simple"\nSITEURL = "{URL[:-1]}"
FEED_ALL_ATOM = CATEGORY_FEED_ATOM = AUTHOR_FEED_ATOM = AUTHOR_FEED_RSS = None
PLUGINS = ["pelican_linkguard"]\n"""


def mkdocs(root, files, plugins="", more=""):
    config = f"site_name: S\nsite_url: {URL}\n{more}\nplugins: [{plugins}linkguard]\n"
    write(root, {"mkdocs.yml": config, "docs/index.md": "", "docs/guide.md": "# G\n\n## Setup", **files})
    return findings_after(root, "mkdocs", "build")


def pelican(root, files):
    write(root, {"pelicanconf.py": PELICAN, **files})
    return findings_after(root, "pelican")


def findings_after(root, *command):
    done = run(*command, cwd=root, env=QUIET)
    assert done.returncode == 0, done.stderr
    return report("check", cwd=root, env=QUIET)["findings"]


def places(findings):
    return [(finding["file"], finding["line"]) for finding in findings]


def mended(root, name):
    linkguard("fix", "--apply", cwd=root, env=QUIET)
    return (root / name).read_bytes().decode()


def post(title, body, more=""):
    return f"Title: {title}\nDate: 2020-01-02\n{more}\n{body}\n"


CORE = f'''def load():
    """Loads.

    Args:
        x: See [the guide]({URL}Guide/) and [its setup](guide.md#Setup).
    """

def _private():
    """Not shown: [the guide]({URL}Guide/)."""
'''


def test_docstrings(tmp_path):
    files = {
        "docs/index.md": f"[g]({URL}Guide/)\n\n::: widget.core\n\n::: widget.save",
        "src/widget/__init__.py": "from widget._io import save\n__all__ = ['save']",
        "src/widget/_io.py": f"def save():\r\n    '''See <{URL}Guide/>.'''\r\n",
        "src/widget/core.py": CORE,
        "src/other.py": CORE,
    }
    findings = mkdocs(tmp_path, files, "{mkdocstrings: {handlers: {python: {paths: [src]}}}}, ")
    assert places(findings) == [
        ("docs/index.md", 1),
        ("src/widget/_io.py", 2),
        *[("src/widget/core.py", 5)] * 2,
    ]
    assert mended(tmp_path, "src/widget/core.py") == CORE.replace("Guide/", "guide/", 1).replace(
        "#Setup", "#setup"
    )
    assert (tmp_path / "src/widget/_io.py").read_bytes().endswith(b"/guide/>.'''\r\n")


def test_notebooks(tmp_path):
    lines = [
        "# Démo\n",
        f'<a href="{URL}Guide/">a</a>\n',
        "[b](guide.md#setup)\n",
        "[c](#lost)\n",
        "## Twice\n",
        "## Twice",
    ]
    cell = {"cell_type": "markdown", "id": "a", "metadata": {}, "source": lines}
    text = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1)
    findings = mkdocs(tmp_path, {"docs/a.ipynb": text, "docs/b.ipynb": text}, "mkdocs-jupyter, ")
    assert places(findings) == [(f"docs/{name}.ipynb", line) for name in "ab" for line in (9, 10, 11)]
    assert "does not adjust paths in a notebook" in findings[1]["reason"]
    assert mended(tmp_path, "docs/a.ipynb") == text.replace("Guide/", "guide/").replace(
        "guide.md", "../guide/"
    )


NUMBERS_ITS_TOC = """
def on_page_context(context, page, **_):
    for number, entry in enumerate(page.toc):
        entry.id += f"_{number}" if number else ""
"""


def test_a_table_of_contents_that_numbers_a_repeated_heading_otherwise_than_its_page(tmp_path):
    cell = {"cell_type": "markdown", "id": "a", "metadata": {}, "source": ["## Twice\n", "## Twice"]}
    text = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1)
    files = {"docs/a.ipynb": text, "toc.py": NUMBERS_ITS_TOC}
    [finding] = mkdocs(tmp_path, files, "mkdocs-jupyter, ", "hooks: [toc.py]")
    assert places([finding]) == [("docs/a.ipynb", 9)]
    assert "repeats the one on line 8" in finding["reason"]


def test_attribute_lists_and_authors(tmp_path):
    authors = f"authors:\n  a:\n    name: A\n    description: D\n    avatar: Face.png\n    url: {URL}Guide/\n"
    files = {
        "docs/index.md": "[a](){ href='Guide.md' }\n\n![b](face.png){ srcset=\"Face.png 2x\" }",
        "docs/face.png": "",
        "docs/blog/.authors.yml": authors,
        "docs/blog/posts/p.md": "---\ndate: 2020-01-02\nauthors: [a]\n---\n# P",
    }
    findings = mkdocs(tmp_path, files, "blog, ", "theme: {name: material}\nmarkdown_extensions: [attr_list]")
    assert places(findings) == [
        ("docs/blog/.authors.yml", 5),
        ("docs/blog/.authors.yml", 6),
        ("docs/index.md", 1),
        ("docs/index.md", 3),
    ]
    assert mended(tmp_path, "docs/blog/.authors.yml") == authors.replace("Face", "face").replace(
        "Guide", "guide"
    )
    assert findings_after(tmp_path, "mkdocs", "build") == []


HOOK = """import re
def on_page_markdown(markdown, **_):
    markdown = re.sub(r"{{ to[(]'(.*)'[)] }}", r'<a href="/\\1/">x</a>', markdown)
    return markdown.replace("{{ n }}", "7").replace("{{ top }}", "[x](#lost)").replace("BADGE", "![x](/badge.png)")
"""


def test_a_generated_link_names_the_source_of_its_page(tmp_path):
    files = {
        "docs/a.md": "{{ to('first') }}\n\n{{ to('absent') }}",
        "docs/b.md": "\n{{ top }}",
        "docs/c.md": "{{ top }}",
        "docs/d.md": "BADGE",
    }
    findings = mkdocs(tmp_path, {**files, "hook.py": HOOK}, more="hooks: [hook.py]")
    assert places(findings) == [
        ("docs/a.md", 1),
        ("docs/a.md", 3),
        ("docs/b.md", 2),
        ("docs/c.md", 1),
        ("docs/d.md", None),
    ]
    assert findings[-1]["built_at"].startswith("site/d/index.html:")


def test_a_link_that_a_template_builds_names_the_template(tmp_path):
    theme = '{% extends "base.html" %}{% block footer %}\n<a href="/print/{{ page.url }}">x</a>{% endblock %}'
    findings = mkdocs(tmp_path, {"over/main.html": theme}, more="theme: {name: mkdocs, custom_dir: over}")
    assert places(findings) == [("over/main.html", 2)] * 2


def test_true_causes_in_mkdocs(tmp_path):
    page = (
        f'[a](docs/guide.md#setup)\n[b]({URL}docs/guide/)\n<a href="../guide.md">c</a>\n[d](/docs/guide.md)'
    )
    findings = mkdocs(tmp_path, {"docs/sub/a.md": page})
    assert [(f["code"], f["fix"]["url"], f["fix"].get("guess", False)) for f in findings] == [
        ("spare-source-folder", "../guide.md#setup", False),
        ("spare-folder", f"{URL}guide/", True),
        ("not-rewritten", "../../guide/", False),
        ("spare-source-folder", "/guide.md", True),
    ]


def test_a_forgotten_or_encoded_placeholder(tmp_path):
    body = "[a](./net.md#x)\n![b](img/a.png)\n[c](Net.md)\n[d](%7Bfilename%7Dnet.md)"
    files = {
        "content/a.md": post("A", body),
        "content/net.md": post("Home net", "<i id=x></i>"),
        "content/img/a.png": "",
    }
    findings = pelican(tmp_path, files)
    assert findings[0]["reason"].startswith("{filename} is missing")
    assert "percent-encoded" in findings[3]["reason"]
    right = "[a]({filename}./net.md#x)\n![b]({static}img/a.png)\n[c]({filename}net.md)\n[d]({filename}net.md)"
    assert mended(tmp_path, "content/a.md") == post("A", right)
    assert findings_after(tmp_path, "pelican") == []


def test_url_and_save_as(tmp_path):
    files = {
        "content/a.md": post("A", "[b]({filename}b.rst) [c]({filename}c.md)", "URL: first\n"),
        "content/b.rst": "B\n=\n\n:date: 2020-01-02\n:url: two/\n:save_as: second/index.html\n\nText.",
        "content/c.md": post("Third one", "Text.", "Save_as: third.html\n").replace("\n", "\r\n"),
    }
    findings = pelican(tmp_path, files)
    assert places(findings) == [("content/a.md", 3), ("content/b.rst", 5), ("content/c.md", 3)]
    assert "add `url: third.html`" in findings[2]["fix"]["advice"]
    assert ":url: second/\n" in mended(tmp_path, "content/b.rst")
    assert b"\r\nSave_as: third.html\r\nurl: third.html\r\n" in (tmp_path / "content/c.md").read_bytes()
    assert findings_after(tmp_path, "pelican") == []


MARKED = "<!-- linkguard-ignore -->\n[a](no1.md)\n\n<!-- linkguard-off -->\n\n[b](no2.md)\n\n<!-- linkguard-on -->\n\n"
MINIFY = "import re\ndef on_post_page(page_html, **_):\n    return re.sub('<!--.*?-->', '', page_html)"


@pytest.mark.parametrize("hook", ["", MINIFY])
def test_ignore_comments_hold_even_if_the_build_drops_them(tmp_path, hook):
    page = MARKED + "[c](no3.md){ data-proofer-ignore } [d](yes.md) [e](no1.md)"
    findings = mkdocs(
        tmp_path,
        {"docs/a.md": page, "hook.py": hook},
        more="hooks: [hook.py]\nmarkdown_extensions: [attr_list]",
    )
    assert [(finding["line"], finding["typed"]) for finding in findings] == [(10, "no1.md"), (10, "yes.md")]


def test_ignore_comments_in_pelican(tmp_path):
    rst = (
        "B\n=\n\n:date: 2020-01-02\n\nText.\n\n.. linkguard-ignore\n\n`a <no1>`_ `b <no2>`_\n\n`c </yes>`_\n"
    )
    findings = pelican(tmp_path, {"content/a.md": post("A", MARKED), "content/b.rst": rst})
    assert [finding["typed"] for finding in findings] == ["/yes"]


def test_the_debug_log_names_the_rule(tmp_path):
    mkdocs(tmp_path, {"docs/a.md": "[a](guide.md#lost)"})
    log = linkguard("check", "--debug", cwd=tmp_path, env=QUIET).stderr
    assert "is typed at docs/a.md:1, read as the path of a source file" in log


def test_a_link_of_an_installed_theme_names_the_theme_setting(tmp_path):
    [finding] = mkdocs(tmp_path, {}, more="theme: {name: mkdocs}\nexclude_docs: css/base.css")
    assert (finding["file"], finding["line"], len(finding["pages"])) == ("mkdocs.yml", 3, 3)
    assert finding["built_at"].startswith("site/")


def test_a_link_to_a_listing_names_the_tag(tmp_path):
    files = {
        "content/a.md": post("A", "Text.", "Category: Food\nTags: one, Green tea\n"),
        "pelicanconf.py": PELICAN + "TAG_SAVE_AS = ''",
    }
    findings = pelican(tmp_path, files)
    assert [(f["file"], f["line"]) for f in findings if "green-tea" in f["url"]] == [("content/a.md", 4)]


def test_a_link_to_a_file_that_a_rule_hides(tmp_path):
    files = {
        "pelicanconf.py": PELICAN + "STATIC_PATHS = ['_redirects']\nLINKGUARD = {'hosting': 'cloudflare'}",
        "content/_redirects": "/img/* /:splat 301\n",
        "content/a.md": post("A", "![a]({static}/img/a.png)"),
        "content/img/a.png": "",
    }
    assert ("content/a.md", 4) in places(pelican(tmp_path, files))


def test_a_link_that_is_formatted_from_a_setting_names_the_setting(tmp_path):
    files = {
        "pelicanconf.py": PELICAN + f"THEME_TEMPLATES_OVERRIDES = ['over']\nSHARE = '{URL}share/%s/'",
        "over/article.html": "{% set to = SHARE % article.slug %}<a href='{{ to }}'>x</a>",
        "content/a.md": post("A", "Text."),
    }
    assert places(pelican(tmp_path, files)) == [("pelicanconf.py", 8)]


def test_a_link_with_a_blank_names_its_line(tmp_path):
    page = "Release {{ n }}\n\n[a]({{ n }}.txt)\n"
    assert places(mkdocs(tmp_path, {"docs/a.md": page, "hook.py": HOOK}, more="hooks: [hook.py]")) == [
        ("docs/a.md", 3)
    ]


def test_a_menus_link_without_a_scheme_is_one_finding_at_any_depth(tmp_path):
    files = {
        "pelicanconf.py": PELICAN + "MENUITEMS = [('x', 'www.' + 'widget.org')]",
        "content/a.md": post("A", "Text."),
        "content/pages/b.md": "Title: B\n\nText.",
        "content/pages/c.md": "Title: C\nURL: lost/\nSave_as:\n\nText.",
    }
    assert places(pelican(tmp_path, files)) == [("content/pages/c.md", 2), ("pelicanconf.py", 3)]


def test_a_docstring_s_own_fragment_is_found_and_left_to_its_author(tmp_path):
    module = '''def a():
    """## Notes

    [up](#Notes) [fine](#notes)
    """

def b():
    """[lost](#Notes)"""
'''
    findings = mkdocs(tmp_path, {"docs/index.md": "::: widget", "widget.py": module}, "mkdocstrings, ")
    assert places(findings) == [("widget.py", 4), ("widget.py", 8)]
    assert mended(tmp_path, "widget.py") == module


def test_two_spellings_of_one_target_keep_their_own_verdicts(tmp_path):
    files = {"docs/index.md": f"[a]({URL}edge/)\n\n[b](edge/)"}
    findings = mkdocs(tmp_path, files, more="extra: {version: {provider: mike}}")
    assert sorted((each["line"], each["class"]) for each in findings) == [(1, "suspect"), (3, "missing")]


def test_a_feed_written_by_hand_is_named_at_its_source(tmp_path):
    feed = f'<rss version="2.0"><channel>\n<item><link>{URL}lost/</link></item></channel></rss>'
    assert places(mkdocs(tmp_path, {"docs/feed.xml": feed})) == [("docs/feed.xml", 2)]


def test_rules_that_are_copied_under_another_name(tmp_path):
    config = 'STATIC_PATHS = ["extra"]\nEXTRA_PATH_METADATA = {"extra/rules.txt": {"path": "_redirects"}}'
    files = {
        "pelicanconf.py": PELICAN + config,
        "content/a.md": post("A", "Text."),
        "content/extra/rules.txt": "/old /a.html\n/stale /lost\n",
    }
    assert places(pelican(tmp_path, files)) == [("content/extra/rules.txt", 2)]


def test_a_macro_s_short_argument_tells_its_line(tmp_path):
    hook = """import re
def on_page_markdown(text, **_):
    return re.sub(r"{{ ref..(.+).. }}", lambda call: "[r](/ref/" + call[1] + "/)", text)
"""
    files = {"hook.py": hook, "docs/index.md": "{{ ref('a') }}\n\n{{ ref('b') }}"}
    findings = mkdocs(tmp_path, files, more="hooks: [hook.py]")
    assert places(findings) == [("docs/index.md", 1), ("docs/index.md", 3)]
