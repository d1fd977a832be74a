"""Reading a page as sections, and finding an old one among today's."""

import pytest

from linkcore.extract.outline import sections_of
from linkcore.moves.likeness import MatchEvidence
from linkcore.moves.sections import OldSection, Outline

from support.reorganising import prose
from support.sources import source

A, B, C = map(prose, "abc")
SUPPORT = "Wheels for {} are built for each of the last three versions, and tested on the newest. " + C


def outline(text, form="markdown"):
    return Outline.of_source(source(text, form, True))


def test_sections_of_html_leave_the_theme_out():
    html = b'<h1>Site</h1><main><nav>Menu</nav><h2 id="a">A<a class="headerlink">#</a></h2><p>one</p><div id="b"><h3>B</h3>two</div></main>'
    assert [(s.title, s.anchor, s.text.strip()) for s in sections_of(html)[1:]] == [
        ("A", "a", "one"),
        ("B", "b", "two"),
    ]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (f"## Old\n{A}\n## B\n{B}", f"## B\n{B}\n## New\nIntro.\n{A}", ("New", MatchEvidence.OWN_TEXT)),
        (f"## Old\n### B\n{B}", f"## New\n### B\n{B}", ("New", MatchEvidence.OWN_TEXT)),
        (f"## Old\n## B\n{B}", f"## New\n## B\n{B}", ("New", MatchEvidence.PLACE)),
        (f"## Old\n{A}\n## B\n{B}", f"## New\n{C}\n## B\n{B}", ("New", MatchEvidence.PLACE)),
        (f"## Old\n{A}\n## B\n{B}", f"## B\n{B}\n\n{A}", ("B", MatchEvidence.MERGED)),
        (
            f"## Old\nComing soon.\n## B\n{B}",
            f"## B\n{B}\n## New\nComing soon.",
            ("New", MatchEvidence.BOILERPLATE),
        ),
        (f"## Old\n{A}", f"## X\n{A}\n## Y\n{A}", ("X", MatchEvidence.TIED)),
        (f"## Old\n{A}\n## B\n{B}", f"## B\n{B}", None),
        (
            f"## macOS\n{SUPPORT.format('macOS')}\n## iOS\n{SUPPORT.format('iOS')}",
            f"## Phones\n{SUPPORT.format('iOS')}\n## Macs\n{SUPPORT.format('macOS')}",
            ("Macs", MatchEvidence.OWN_TEXT),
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
    assert (found and (now.sections[found.position].title, found.evidence)) == expected


@pytest.mark.parametrize(
    ("title", "grounds"), [("Old", MatchEvidence.OWN_TEXT), ("New", MatchEvidence.BOILERPLATE)]
)
def test_a_few_words_on_another_page_need_the_same_title(title, grounds):
    old = OldSection(outline("## Old\nSee the manual for more."), 0)
    assert old.on_other_pages({"b": outline(f"## {title}\nSee the manual for more.")}).evidence == grounds
