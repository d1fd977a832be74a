"""A new link in a docstring, a notebook or an attribute list can be nothing but that link."""

import ast
import json
from urllib.parse import unquote

import markdown
import pytest

from linkcore.locate.respell import escape
from linkcore.mend.rewrite import sound_edits
from linkcore.source.edits import Edit, splice
from linkcore.source.files import SourceFile

from support.sites import links_in

OLD = "https://e.example/old"
NOTEBOOK = json.dumps(
    {"cells": [{"cell_type": "markdown", "source": ["é\n", f'[x]({OLD}) <a href="{OLD}">']}]}, indent=1
)
SOURCES = [
    ("docstrings", f'"""See [x]({OLD})."""\n', lambda text: ast.get_docstring(ast.parse(text))),
    ("docstrings", f"r'''See <{OLD}>'''\n", lambda text: ast.get_docstring(ast.parse(text))),
    ("docstrings", f"'See [x]({OLD})'\n", lambda text: ast.get_docstring(ast.parse(text))),
    ("notebook", NOTEBOOK, lambda text: "".join(json.loads(text)["cells"][0]["source"])),
    ("markdown", f'[x](){{ href="{OLD}" .c }}', str),
    ("markdown", f"[x](){{ href='{OLD}' }}", str),
]


@pytest.mark.parametrize("path", ["plain", "a'''b\"\"\"c", "a\\n\\", "} b=c {{7}}", "é(x", "?a=1&b=2"])
@pytest.mark.parametrize(("form", "text", "as_markdown"), SOURCES)
def test_the_built_link_is_the_new_one(form, text, as_markdown, path):
    source, new = SourceFile("a", "a", text.encode(), form, True), f"https://e.example/{path}"
    edits = [Edit(found.start, found.end, escape(new, found, source)) for found in source.scan.occurrences]
    assert edits
    assert sound_edits(source, edits) == edits
    built = markdown.markdown(as_markdown(splice(source.text, edits)), extensions=["attr_list"])
    assert list(map(unquote, links_in(built))) == [new] * len(edits)


@pytest.mark.parametrize(("path", "is_written"), [("plain", True), ("?a=1", False)])
def test_an_attribute_with_no_quotes_takes_only_a_plain_link(path, is_written):
    source = SourceFile("a", "a", f"[x](){{: href={OLD} }}".encode(), "markdown", True)
    [found] = source.scan.occurrences
    edit = Edit(found.start, found.end, escape(f"https://e.example/{path}", found, source))
    assert bool(sound_edits(source, [edit])) == is_written
