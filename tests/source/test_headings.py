"""A source's headings are those that Python-Markdown, CommonMark and docutils find in it."""

import markdown
import pytest
from docutils import nodes
from docutils.core import publish_doctree
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from linkcore.source.names import slug

from support.sources import source


@pytest.mark.parametrize(
    ("form", "text", "expected"),
    [
        (
            "markdown",
            "---\n# comment\na: b\n---\n# A #\n\n```\n# code\n```\n<!--\n# gone\n-->\n",
            [(1, "A", "")],
        ),
        ("markdown", "!!! note\n\n    ## A\n\n        # code\n\n> ## B\n", [(2, "A", ""), (2, "B", "")]),
        ("markdown", "Title: T\n\nA\n===\n\n`b`\n---\n\ntext\n\n---\n", [(1, "A", ""), (2, "`b`", "")]),
        (
            "markdown",
            "## `a` {: #x .c }\r\n### {{ b }}\n## `c`",
            [(2, "`a`", "x"), (3, "{{ b }}", ""), (2, "`c`", "")],
        ),
        (
            "rst",
            "===\nTop\n===\n\nSub\n---\n\ntext\n\n----\n\nNext\n----\n",
            [(1, "Top", ""), (2, "Sub", ""), (2, "Next", "")],
        ),
    ],
)
def test_headings_of_a_source(form, text, expected):
    assert [(s.level, s.title, s.stated_id) for s in source(text, form, True).headings] == expected


@pytest.mark.parametrize(
    ("anchor", "index"),
    [
        ("cafe-api", 0),
        ("usage", 1),
        ("usage_1", 2),
        ("usage_2", None),
        ("own", 3),
        ("kept", 3),
        ("stated", None),
    ],
)
def test_the_heading_that_made_an_anchor(anchor, index):
    text = '# :tada: Café [`API`](a.md)\n## Usage\n## Usage\n## <span id="kept"></span>Stated {#own}\n'
    assert source(text, python_markdown=True).headings.position_of(anchor) == index


@pytest.mark.parametrize(
    ("lines", "anchor"),
    [
        ("## Use `pip` :rocket:", "use-pip"),
        ("### See [the guide](guide.md) ###", "see-the-guide"),
        ("## Upgrade ![new](new.png)", "upgrade"),
        ("## The `Vec<T>` type", "the-vect-type"),
        ("## Options {: #opts}", "opts"),
        ("Café menu\r\n=========\r", "cafe-menu"),
        ("## 安装 pip", "pip"),
    ],
)
def test_a_line_is_known_by_its_anchor(lines, anchor):
    file = source(f"Text.\n\n{lines}\n", python_markdown=True)
    assert file.line(file.headings[file.headings.position_of(anchor)].title_start) == 3


TITLES = [
    "Install",
    "Use `pip` here",
    "*Very* **bold**",
    "See [it](a.md)",
    "Café & more",
    "Step 1",
    "`Vec<T>`",
]
HEADINGS = [
    "# %",
    "## % ##",
    "###%",
    "%\n===",
    "%\n-",
    "#### % {#own .c}",
    "text\n## %",
    "## %\ntext",
    " # %",
]
HEADINGS += ["two\n%\n---", "# a\n%\n===", "- # %", "%\n\n---", "####### %"]
AROUND = ["@", "> @", "!!! note\n    @", "- a\n\n    @", "```\n@\n```", "~~~ sh\n@\n~~~", "text\n\n    @"]
AROUND += ["<!--\n@\n-->", "<div>\n@\n</div>"]


def nested(around, inner):
    """Puts each line of the inner text where the @ is."""
    margin = around.partition("@")[0].rpartition("\n")[2]
    return around.replace("@", inner.replace("\n", "\n" + margin))


def documents(arounds, shapes, titles):
    heading = st.builds(lambda shape, title: shape(title), st.sampled_from(shapes), st.sampled_from(titles))
    block = st.builds(nested, st.sampled_from(arounds), heading)
    return st.lists(block, min_size=1, max_size=5).map(lambda blocks: "\n\nend\n\n".join(blocks) + "\n")


markdown_texts = documents(
    AROUND, [lambda title, shape=shape: shape.replace("%", title) for shape in HEADINGS], TITLES
)


def rendered(html):
    return LexborHTMLParser(html).css("h1, h2, h3, h4, h5, h6")


@settings(max_examples=400)
@given(markdown_texts)
def test_python_markdown_agrees(text):
    extensions = ["attr_list", "toc", "admonition", "pymdownx.superfences", "pymdownx.highlight"]
    configs = {"pymdownx.highlight": {"use_pygments": False}}
    built = rendered(markdown.markdown(text, extensions=extensions, extension_configs=configs))
    headings = source(text, python_markdown=True).headings
    assert [(h.level, h.name) for h in headings] == [(int(node.tag[1]), slug(node.text())) for node in built]
    assert all(text.startswith(heading.title, heading.title_start) for heading in headings)
    for position, node in enumerate(built):
        assert node.id == "own" or headings.position_of(node.id) == position


@given(markdown_texts)
def test_commonmark_agrees(text):
    headings = source(text).headings
    expected = [(int(node.tag[1]), slug(node.text())) for node in rendered(MarkdownIt().render(text))]
    assert [(h.level, h.name + slug(h.attributes)) for h in headings] == expected
    assert all(text.startswith(h.title.partition("\n")[0], h.title_start) for h in headings)


RST_TITLES = [
    "Install",
    "Use ``pip`` here",
    "*Very* plain",
    "`Docs <https://a.example/>`__ 2",
    "1. Step",
    "Go",
]
RST_SHAPES = [
    lambda title: f"{title}\n{'=' * len(title)}",
    lambda title: f"{title}\n====",
    lambda title: f"{title}\n=",
    lambda title: f"text\n{title}\n{'=' * len(title)}",
    lambda title: f".. _label:\n\n{title}\n{'=' * len(title)}\ntext",
    lambda title: f"{title}\n\n====\n\ntext",
    lambda title: f"- {title}\n{'=' * len(title)}==",
]
RST_AROUND = ["@", "text::\n\n   @", ".. code::\n\n   @", "..\n   @"]


@settings(max_examples=300)
@given(st.sampled_from(["", "=====\n Top\n=====\n\n"]), documents(RST_AROUND, RST_SHAPES, RST_TITLES))
def test_docutils_agrees(top, body):
    options = {"report_level": 5, "halt_level": 5, "doctitle_xform": False}
    sections = publish_doctree(top + body, settings_overrides=options).findall(nodes.section)
    expected = [slug(section[0].astext()) for section in sections]
    assert [heading.name for heading in source(top + body, "rst").headings] == expected


def test_of_two_titles_with_the_same_letters_each_has_its_own_anchor():
    headings = source("## Set up\n\n## Setup\n", python_markdown=True).headings
    assert (headings.position_of("set-up"), headings.position_of("setup")) == (0, 1)
