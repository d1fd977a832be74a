"""In each text, a link named `yes…` counts, and one named `no…` is marked to be left alone."""

import re

import pytest

from support.sources import scan

NEXT, OFF, ON = (f"<!-- linkguard-{word} -->" for word in ("ignore", "off", "on"))
U = "https://e.example/"

MARKDOWN = [
    f"{NEXT}\n[a](no1) and\n[b](no2)\n\n[c](yes1)",
    f"{NEXT}\n\n[a](no1)\n# [b](yes1)",
    f"{NEXT}\n## [a](no1)\n[b](yes1)",
    f"{NEXT}\n- [a](no1)\n\n    [b](no2)\n\n- [c](no3)\n\n[d](yes1)",
    f"{NEXT}\n!!! note\n\n    [a](no1)\n\n[b](yes1)",
    f"{NEXT}\n> [a](no1)\n>\n> [b](no2)\n\n[c](yes1)",
    f"{NEXT}\n| a |\n|---|\n| [a](no1) |\n\n[b](yes1)",
    f"{NEXT}\n```\ncode\n```\n\n[a](yes1)",
    f'{NEXT}\n<div>\n\n<a href="no1">a</a>\n\n</div>\n\n[b](yes1)',
    f"{NEXT}\n<{U}no1> <{U}no2>\n\n[b](yes1)",
    f"{NEXT}\n<b>see</b> [a](no1)\n\n[b](yes1)",
    f"[a](yes1) {NEXT} [![b](no1)](no2) [c](yes2)",
    f"see {NEXT} <{U}no1> <{U}yes1> and {NEXT} {U}no2 {U}yes2",
    f"- {NEXT} [a](no1)\n- [b](yes1)",
    f"[a](yes1)\n\n{OFF}\n\n[b](no1)\n\n![c](no2)\n\n{ON}\n\n[d](yes2)\n\n{OFF}\n[e](no3)",
    f"`{OFF}`\n\n```\n{OFF}\n```\n\n    {NEXT}\n\n[a](yes1)",
    f"{NEXT}\n[a][only] [b][both]\n\n[c][both]\n\n[only]: no1\n[both]: yes1",
    "[a](no1){ data-proofer-ignore } [b](yes1){ .x } ![c](no2){: .data-proofer-ignore } [d](yes2)",
    "[a][r]{data-proofer-ignore}\n\n[r]: no1",
    "<div class='data-proofer-ignore' markdown>\n\n[a](no1)\n\n</div>\n\n[b](yes1)",
]
RST = [
    f".. linkguard-ignore\n\n`a <no1>`_\n{U}no2\n\n{U}yes1",
    f".. linkguard-ignore: a reason\n\n- {U}no1\n\n- {U}no2\n\n{U}yes1",
    ".. linkguard-ignore\n\n.. figure:: no1\n\n   `a <no2>`_\n\n`b <yes1>`_",
    f"{U}yes1\n\n.. linkguard-off\n\n{U}no1\n\n.. linkguard-on\n\n{U}yes2",
    ".. linkguard-ignore\n\nOnly_ `and both`_\n\n`And both`_\n\n.. _only: no1\n.. _and both: yes1",
    f".. raw:: html\n\n   {OFF}\n\n{U}no1\n\n.. raw:: html\n\n   {ON}\n\n{U}yes1",
    f"::\n\n   .. linkguard-off\n\n{U}yes1",
]
CASES = [
    *(("markdown", text) for text in MARKDOWN),
    *(("rst", text) for text in RST),
    ("html", f'{NEXT}<a href="{{{{ base_url }}}}/no1">a</a><a href="yes1">'),
    ("docstrings", f'"""{NEXT}\n[a](no1)\n\n[b](yes1)"""'),
    ("notebook", f'{{"cells": [{{"cell_type": "markdown", "source": "{NEXT}\\n[a](no1)\\n\\n[b](yes1)"}}]}}'),
]


def names(occurrences):
    return [occurrence.link.rpartition("/")[2] for occurrence in occurrences]


@pytest.mark.parametrize(("form", "text"), CASES)
def test_marked_links_are_set_apart(form, text):
    scanned = scan(text, form, python_markdown=True)
    assert names(scanned.occurrences) == re.findall(r"yes\d", text)
    assert names(scanned.ignored) == re.findall(r"no\d", text)
