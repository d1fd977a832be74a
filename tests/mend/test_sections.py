"""Reading a page as sections, and finding an old one among today's."""

import pytest

from linkcore.moves.likeness import Grounds
from linkcore.moves.outline import index_of_anchor, outline_of_html, outline_of_source
from linkcore.moves.sections import OldSection
from linkcore.source.files import SourceFile

from support.reorganising import prose

A, B, C = map(prose, "abc")
SUPPORT = "Wheels for {} are built for each of the last three versions, and tested on the newest. " + C


def outline(text, form="markdown"):
    return outline_of_source(SourceFile("a", "a", text.encode(), form, True))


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
    assert [(s.level, s.title, s.anchor) for s in outline(text, form)] == expected


def test_sections_of_html_leave_the_theme_out():
    html = b'<h1>Site</h1><main><nav>Menu</nav><h2 id="a">A<a class="headerlink">#</a></h2><p>one</p><div id="b"><h3>B</h3>two</div></main>'
    assert [(s.title, s.anchor, s.text.strip()) for s in outline_of_html(html)[1:]] == [
        ("A", "a", "one"),
        ("B", "b", "two"),
    ]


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
    assert index_of_anchor(outline(text), anchor) == index


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (f"## Old\n{A}\n## B\n{B}", f"## B\n{B}\n## New\nIntro.\n{A}", ("New", Grounds.OWN_TEXT)),
        (f"## Old\n### B\n{B}", f"## New\n### B\n{B}", ("New", Grounds.OWN_TEXT)),
        (f"## Old\n## B\n{B}", f"## New\n## B\n{B}", ("New", Grounds.PLACE)),
        (f"## Old\n{A}\n## B\n{B}", f"## New\n{C}\n## B\n{B}", ("New", Grounds.PLACE)),
        (f"## Old\n{A}\n## B\n{B}", f"## B\n{B}\n\n{A}", ("B", Grounds.MERGED)),
        (
            f"## Old\nComing soon.\n## B\n{B}",
            f"## B\n{B}\n## New\nComing soon.",
            ("New", Grounds.BOILERPLATE),
        ),
        (f"## Old\n{A}", f"## X\n{A}\n## Y\n{A}", ("X", Grounds.TIED)),
        (f"## Old\n{A}\n## B\n{B}", f"## B\n{B}", None),
        (
            f"## macOS\n{SUPPORT.format('macOS')}\n## iOS\n{SUPPORT.format('iOS')}",
            f"## Phones\n{SUPPORT.format('iOS')}\n## Macs\n{SUPPORT.format('macOS')}",
            ("Macs", Grounds.OWN_TEXT),
        ),
        (
            f"## macOS\n{SUPPORT.format('macOS')}\n## iOS\n{SUPPORT.format('iOS')}",
            f"## iOS\n{SUPPORT.format('iOS')}",
            None,
        ),
    ],
)
def test_the_first_section_is_followed(before, after, expected):
    now = outline(after)
    found = OldSection(outline(before), 0).on_its_page("page", now)
    assert (found and (now[found.position].title, found.evidence)) == expected


@pytest.mark.parametrize(("title", "grounds"), [("Old", Grounds.OWN_TEXT), ("New", Grounds.BOILERPLATE)])
def test_a_few_words_on_another_page_need_the_same_title(title, grounds):
    old = OldSection(outline("## Old\nSee the manual for more."), 0)
    assert old.on_other_pages({"b": outline(f"## {title}\nSee the manual for more.")}).evidence == grounds
