"""A fix changes the rendered page in that link alone, whatever the server sent."""

import re
import tempfile
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

import markdown
from docutils.core import publish_parts
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from linkcore import urls
from linkcore.generators.base import Project
from linkcore.generators.pelican import Pelican
from linkcore.locate.locator import Locator
from linkcore.locate.unbuilt import links_in_sources
from linkcore.mend.plan import Plan
from linkcore.model import Fix, Problem, Use, Verdict
from linkcore.settings import Settings
from linkcore.site.map import SiteMap

OLD = "https://old.example/a"
EXTENSIONS = ["extra", "admonition", "pymdownx.superfences", "pymdownx.magiclink", "pymdownx.tabbed"]
EXTENSIONS += ["pymdownx.highlight"]

INLINE = [
    "[x](@)",
    "![x](@ 'title')",
    '[*x*](<@> "t")',
    "<@>",
    "(see @).",
    "**@**",
    "[x][r]",
    "`@`",
    "``a ` @``",
]
INLINE += [
    '<a href="@">x</a>',
    "<img src='@'>",
    "[x](@/longer)",
    "@x",
    "it's _so_ (very) *plain*",
    "<!-- @ -->",
]
BLOCKS = ["%", "# %", "> %", "- %\n- b", "1. a\n\n    %", "!!! note\n    %", '=== "T"\n\n    %', "T\n:   %"]
BLOCKS += ["a | b\n--|--\n% | c", "```\n%\n```", "text\n\n    %", "!!! tip\n\n    ~~~\n    %\n    ~~~"]
BLOCKS += ["- a\n\n        %", '<div>\n\n    <a href="@">x</a>\n\n</div>']
RST_INLINE = [
    "`x <@>`__",
    "`y\n<@>`__",
    "(see @).",
    "@",
    "``@``",
    "r_",
    "@/longer",
    "*so* plain",
    ":code:`@`",
]
RST_BLOCKS = ["%", "text::\n\n   @", ".. code::\n\n   @", ".. note:: see @", ".. a comment @", "- see @\n- b"]
RST_BLOCKS += [".. image:: @\n   :alt: x\n   :target: @", '.. raw:: html\n\n   <a href="@">x</a>', ">>> '@'"]

MARKUP = [*"()[]<>{}\"'`*_\\|&#?;:,.!$~=@%+-^ \né", "&amp;", "&copy;", "{{", "-->", "__", "a", "b/", "x_y"]
new_urls = st.lists(st.sampled_from(MARKUP), max_size=8).map(
    lambda parts: "https://new.example/" + "".join(parts)
)


def documents(blocks, inline, ending):
    line = st.lists(st.sampled_from(inline), min_size=1, max_size=3).map(" and ".join)
    block = st.builds(lambda shape, text: shape.replace("%", "a " + text), st.sampled_from(blocks), line)
    return st.lists(block, min_size=1, max_size=4).map(
        lambda parts: "\n\nend\n\n".join([*parts, ending]).replace("@", OLD)
    )


def events(markup, link):
    """The page as tags and text, with `link` as the word LINK wherever it is an address."""
    found = []

    def plain(value):
        return "LINK" if value and unquote(value) == unquote(link) else value

    def text(data):
        in_link = found and found[-1][0] == "a" and ("href", "LINK") in found[-1][1]
        found.append(("text", plain(data) if in_link else data))

    parser = HTMLParser()
    parser.handle_starttag = lambda tag, pairs: found.append((tag, [(k, plain(v)) for k, v in pairs]))
    parser.handle_endtag = lambda tag: found.append(("end", tag))
    parser.handle_comment = lambda comment: found.append(("comment", comment))
    parser.handle_data = text
    parser.feed(markup)
    return found


def check(name, render, text, new, line_end):
    assume(new := urls.resolve(new))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, name)
        file.write_text(text, "utf-8", newline=line_end)
        site = SiteMap(Project(root=Path(folder), generator=Pelican()), Settings())
        locator = Locator(site)
        assume(OLD in links_in_sources(site)[name])
        verdict = Verdict("permanent", "", Fix("redirect", new))
        findings = Plan(locator.locate([Problem(OLD, verdict, [Use(name, OLD)], True)]), locator).apply()
        after = render(file.read_text("utf-8"))
    if all(finding.fix.applied for finding in findings):
        assert events(after, new) == events(render(text), OLD)
    else:
        assert re.search("[?#&]([?#]|$)|#.*#|[?#].*[?]", new), findings  # no bare URL can hold these
        assert len(events(after, new)) == len(events(render(text), OLD))


line_ends = st.sampled_from(["\n", "\r\n"])


@settings(max_examples=200)
@given(documents(BLOCKS, INLINE, "[r]: @ 'title'\n"), new_urls, line_ends)
def test_markdown(text, new, line_end):
    options = {"extensions": EXTENSIONS, "extension_configs": {"pymdownx.highlight": {"use_pygments": False}}}
    check("a.md", lambda source: markdown.markdown(source, **options), text, new, line_end)


@given(documents(RST_BLOCKS, RST_INLINE, ".. _r: @\n"), new_urls, line_ends)
def test_rst(text, new, line_end):
    check("a.rst", lambda source: publish_parts(source, writer="html5")["body"], text, new, line_end)
