"""In each text, a link named `yes…` must be found and one named `no…` must not."""

import re

import pytest

from support.sources import scan

U = "https://e.example/"

MARKDOWN = [
    "[a](yes1) ![b](yes2 'title') [c](<yes3> \"t\") [![d](yes4)](yes5) [e]( yes6 )",
    f"<{U}yes1> and {U}yes2. ({U}yes3) *{U}yes4*, [{U}no](yes5) [{U}no][r]",
    "[a][r]\n\n[r]: yes1\n  [s]: <yes2> 'title'\n[t]:\n    yes3\n[^note]: no\n[u]: no more words",
    "`[a](no)` ``x ` [a](no)`` \\[a](no) \\`[b](yes1)` [c](yes2)",
    "a ` b\n\n[a](yes1) ` c",
    "- a ` b\n- [a](yes1) ` c",
    "| ` | [a](yes1) |\n| ` | x |",
    "```\n[a](no)\n```\n[a](yes1)\n~~~~ py\n~~~\n[a](no)\n~~~~\n[a](yes2)",
    "````{note}\n[a](yes1)\n```\n[a](no)\n```\n````\n[a](yes2)\n```{code}\n[a](no)\n```",
    "````\n```\n[a](no)\n```\n````\n[a](yes1)",
    "text\n    [a](yes1)\n\n    [a](no)\n\n\t[a](no)\n# h\n    [a](no)",
    "- item\n\n    [a](yes1)\n\n        [a](no)\n\n    - deep\n\n        [a](yes2)\n\ntext\n\n    [a](no)",
    "!!! note\n    [a](yes1)\n\n    [a](yes2)\n\n    ```\n    [a](no)\n    ```\n\n        [a](no)",
    '=== "Tab"\n\n    ??? tip "T"\n\n        [a](yes1)\n\n            [a](no)\n\n    [a](yes2)',
    "[^1]: [a](yes1)\n\n    [a](yes2)\n\nTerm\n:   [a](yes3)\n\n    [a](yes4)",
    "> [a](yes1)\n>\n>     [a](no)\n>\n> ```\n> [a](no)\n> ```\n> [r]: yes2",
    "1. ```\n   [a](no)\n   ```\n2. [a](yes1)",
    '<div>\n\n    <a href="yes1">a</a>\n\n</div>\n\n    <a href="no">',
    '<div markdown>\n\n[a](yes1)\n\n</div>\n<img\n  src=yes2 alt="[a](no)">',
    f'<!-- [a](no)\n\n[a](no) --> <pre>{U}no [a](no) <a href="yes1">{U}no</a></pre> [a](yes2)',
    "<script>'[a](no)'</script> the <title> tag and a < b, [a](yes1) > c",
    f'{{{{< highlight sh >}}}}\ncurl {U}no\n{{{{< /highlight >}}}}\n[a]({{{{< ref "yes1" >}}}})',
    f"---\nimage: a/yes1\n# {U}no\nlist:\n  - '{U}yes2'\ntext: >\n  see [a](yes3)\n---\n[a](yes4)",
    f"+++\nurl = '{U}yes1' # {U}no\nlist = [\"{U}yes2\"]\n+++\n\n[a](yes3)",
    f"Title: No\nLink: {U}yes1\nImages: a/yes2, b/yes3\nSummary: see\n    [a](yes4)\n\n    [a](no)",
    f"---\nTitle: not: YAML\nLink: {U}yes1\n---\n",
]
RST = [
    f"`a <yes1>`_ `b\nc <yes2>`__ `<yes3>`_ `d <no_>`_ {U}yes4. ``{U}no`` :code:`{U}no` :ref:`a <no>`",
    ".. _a: yes1\n.. _`b: c`:\n   yes2\n.. _d: no_\n.. __: yes3\n\n__ yes4\n\n.. _label:\n\nno",
    ".. image:: yes1\n   :alt: no\n   :target: yes2\n\n.. figure:: yes3\n\n   `a <yes4>`_",
    ".. |badge| image:: yes1",
    f'.. raw:: html\n\n   <a href="yes1">{U}no</a>\n\n.. raw:: latex\n\n   {U}no',
    f"Text::\n\n   {U}no\n\n{U}yes1\n\n- item::\n\n    {U}no\n\n  {U}yes2\n\n::\n\n> {U}no",
    f".. code-block:: sh\n   :linenos:\n\n   {U}no\n\n.. note::\n\n   {U}yes1\n\n>>> get('{U}no')\n'{U}no'",
    f".. a comment\n   {U}no\n\n   {U}no\n\n.. [1] {U}yes1\n\n..\n\n   {U}yes2",
    f"Title\n=====\n\n:cover: a/yes1\n:link: {U}yes2\n:summary: `a <yes3>`_\n",
]
HTML = [
    "<A HREF=yes1><img alt='>' src = 'yes2' srcset='yes3 1x,a,yes4 2x'><svg><use xlink:href=\"yes5\"/></svg>",
    '<!-- <a href="no"> --><script src="yes1">"<a href=no>"</script><textarea><a href=no></textarea>',
    '<template><template></template><a href=no></template><a title="href=no" data-href=no href=yes1>',
    '<meta http-equiv="refresh" content="0; URL=\'yes1\'"><meta name="x" content="no"><base href=no>',
    '<link rel="preconnect" href="no"><a data-proofer-ignore href=no><img src=no></a><a href=yes1>',
    "<div data-proofer-ignore><div></div><a href=no></div><a href=yes1>",
    '<style>a{background:url(yes1)}</style><p style="background:url(&quot;yes2&quot;)">',
    '{# <a href="no"> #}<a {% if a > b %}id="x"{% endif %} href="{{ SITEURL }}/yes1">',
    '{% extends "no.html" %}{{ "yes1" | url }}{{ "a/no" ~ x }}{% set u = "a/yes2" %}',
]
CASES = [
    *(("markdown", text) for text in MARKDOWN),
    *(("rst", text) for text in RST),
    *(("html", text) for text in HTML),
    (
        "css",
        "@import 'yes1'; /* url(no) */ a{b:URL( yes2 );content:'url(no)';c:image-set('yes3' 1x, 'yes4' 2x)}",
    ),
    ("yaml", f'é: 😀\na/no: a/yes1 # {U}no\nb: [a/yes2, !ENV "a/yes3"]\nc: "<a href=\\"yes4\\">x</a>"'),
    (
        "strings",
        f"A = ('x', u'{U}yes1')  # '{U}no'\nB = '{U}no' + x\nC = ('{U}no'\n  'a/no')\nD = \"a/yes2\"",
    ),
    ("strings", '"a/no" = "a/yes1"\nb = """<a href="yes2">x</a>"""\nc = [\n"a/yes3",\n"a/yes4"]'),
]


@pytest.mark.parametrize("python_markdown", [True, False])
@pytest.mark.parametrize(("form", "text"), CASES)
def test_finds_links_and_nothing_else(form, text, python_markdown):
    occurrences = scan(text, form, python_markdown).occurrences
    assert [re.split("[/,]", occurrence.link)[-1] for occurrence in occurrences] == re.findall(r"yes\d", text)
    assert all(text[occurrence.start : occurrence.end] == occurrence.link for occurrence in occurrences)


@pytest.mark.parametrize(
    ("form", "text", "link"),
    [
        ("markdown", r"[a](x\_y\)?a=1&amp;b=2&copy=3)", "x_y)?a=1&b=2&copy=3"),
        ("markdown", "[a](A_(b_(c)) 'a (title')", "A_(b_(c))"),
        ("markdown", "[a](my file.md)", "my file.md"),
        ("markdown", "[a](Moore's_law)", "Moore's_law"),
        ("markdown", f"见{U}a。然后", f"{U}a"),
        ("rst", f"`a <{U}long/\n   path\\_>`_", f"{U}long/path_"),
        ("rst", f"{U}a?b&", f"{U}a?b"),
        ("html", '<a href=" a&#45;b&amp;c ">', "a-b&c"),
        ("css", r"a{b:url(a\ b\29 c)}", "a b)c"),
        ("yaml", "a: 'it''s.md'", "it's.md"),
    ],
)
def test_undoes_escapes(form, text, link):
    assert [occurrence.link for occurrence in scan(text, form).occurrences] == [link]


@pytest.mark.parametrize(
    ("text", "python_markdown", "commonmark"),
    [("```\n\n[a](x)", 1, 0), ("text\n- item\n\n    [a](x)", 0, 1), ("- a\n\n  b\n\n    [a](x)", 0, 1)],
)
def test_dialects_differ(text, python_markdown, commonmark):
    assert len(scan(text, "markdown", True).occurrences) == python_markdown
    assert len(scan(text, "markdown", False).occurrences) == commonmark


@pytest.mark.parametrize(
    ("form", "text", "paths"),
    [
        ("markdown", '--8<-- "a.md:part"\n\n--8<--\nb.md\nc.md:2:3\n--8<--\n', ["a.md", "b.md", "c.md"]),
        ("markdown", '```\n--8<-- "a.py"\n```\n;--8<-- "b.md"\n`{!c.md!}`', []),
        (
            "markdown",
            "{! a.md !}\n{%\n  include-markdown 'b.md'\n%}\n{% include c.md %}",
            ["a.md", "b.md", "c.md"],
        ),
        ("rst", ".. include:: a.rst\n\n.. include:: b.py\n   :literal:\n", ["a.rst"]),
    ],
)
def test_finds_includes(form, text, paths):
    assert [include.path for include in scan(text, form).includes] == paths
