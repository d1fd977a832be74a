"""What the scanners say about a link beside its place: its role, its keys and its docstring's owner."""

import json

import pytest

from support.sources import scan

U = "https://e.example/"


@pytest.mark.parametrize(
    ("form", "text", "roles"),
    [
        ("markdown", f"[![a](x)](y) <{U}> {U}", ["media", "link", "link", "link"]),
        ("markdown", "![a][i] [b][l] ![s]\n\n[i]: x\n[l]: y\n[s]: z", ["media", "link", "media"]),
        ("markdown", '<script src="x"></script> <link rel="canonical" href="x">', ["active", "metadata"]),
        ("rst", ".. image:: x\n   :target: y\n\n`a <z>`_", ["media", "link", "link"]),
        ("css", "@import url(x); @import 'y'; a{b:url(z)}", ["active", "active", "media"]),
        ("yaml", "a: b/c", [None]),
    ],
)
def test_roles(form, text, roles):
    assert [occurrence.role for occurrence in scan(text, form).occurrences] == roles


@pytest.mark.parametrize(
    ("form", "text", "keys"),
    [
        ("yaml", "a:\n- x\n- b: [y, c/d]\ne: !ENV &n f/g", [("a", 1, "b", 1), ("e",)]),
        ("yaml", "a: b\nurl: about\n", [("url",)]),
        ("strings", "A = (('x', 'a/b'),\n ('c/d',))\nB: str = 'e/f'", [("A", 0, 1), ("A", 1, 0), ("B",)]),
        ("strings", "A = {'k': dict(b='a/b')}\nA.append('c/d')", [("A", "k", "b"), ("A", 0)]),
        ("strings", '[t.u]\na = "a/b"\nb = [{ c = "c/d" }]', [("t", "u", "a"), ("t", "u", "b", 0, "c")]),
        (
            "markdown",
            "Title: a.b\nURL: about\nTags: c.d,\n    e.f\n",
            [("Title",), ("URL",), ("Tags",), ("Tags",)],
        ),
        ("rst", "T\n====\n\n:cover: a/b\n", [("cover",)]),
    ],
)
def test_values_have_their_keys(form, text, keys):
    occurrences = scan(text, form).occurrences
    assert [occurrence.keys for occurrence in occurrences] == keys
    assert all(text[each.start : each.end] == each.link and each.is_setting for each in occurrences)


def test_a_yaml_value_with_an_alias_is_not_to_be_edited():
    original, alias = scan(f"a: &x {U}\nb: *x\n", "yaml").occurrences
    assert (alias.link, alias.keys) == (U, ("b",))
    assert original.refusal and alias.refusal


def test_attribute_lists():
    text = "[a](){ href='x y' .c } ![b](i){: srcset=\"s 1x, t 2x\" title=u } [c](k){{ macro }} [d](l) { href=no }"
    assert [each.link for each in scan(text, "markdown").occurrences] == ["x y", "i", "s", "t", "k", "l"]


MODULE = '''"""See [a](module)."""
TEXT = """[no](value)"""
"""[b](attribute)"""

@decorated("""
[no](argument)
""")
class Outer(
    Base,
):
    r\'\'\'[c](class)\'\'\'

    def __init__(self, x: int = 1):  # [no](comment)
        """Makes one.

        Args:
            x: See [d](init).

                ```
                [no](sample)
                ```
        """
        self.field = call(
            "[no](alone)"
        )
        "[e](field)"

    async def method(self):
        """`[no](span)` [f](method)"""

def function():
    """[g][r]

    [r]: function
    """
'''


def test_docstrings_know_their_owners():
    occurrences = scan(MODULE, "docstrings").occurrences
    assert {MODULE[each.start : each.end]: each.owner for each in occurrences} == {
        "module": "",
        "attribute": "TEXT",
        "class": "Outer",
        "init": "Outer",
        "field": "Outer.field",
        "method": "Outer.method",
        "function": "function",
    }


@pytest.mark.parametrize("options", [{"indent": 1}, {"ensure_ascii": False}, {"sort_keys": True}])
def test_notebooks(options):
    cells = [
        {
            "source": ["😀 é [a](café)\n", "```\n", "[no](x)\n", "```\n", '<img src="b">'],
            "cell_type": "markdown",
        },
        {"cell_type": "code", "source": ["[no](x)"], "outputs": [{"data": {"text/markdown": ["[no](x)"]}}]},
        {"cell_type": "markdown", "source": "\\[no](x) [c][r]\r\n\r\n[r]: d"},
    ]
    text = json.dumps({"cells": cells}, **options)
    occurrences = scan(text, "notebook").occurrences
    assert [each.link for each in occurrences] == ["café", "b", "d"]
    assert [json.loads(f'"{text[each.start : each.end]}"') for each in occurrences] == ["café", "b", "d"]


def test_a_link_that_is_split_over_a_notebooks_strings_is_not_to_be_edited():
    text = json.dumps({"cells": [{"cell_type": "markdown", "source": ["[a](b", "c)"]}]})
    [occurrence] = scan(text, "notebook").occurrences
    assert (occurrence.link, bool(occurrence.refusal)) == ("bc", True)
