import pytest

from linkcore.source.github import github_anchors

from support.sources import source


@pytest.mark.parametrize(
    ("text", "anchors"),
    [
        ("# Getting started", {"getting-started"}),
        ("## What's _new_ in `v2.0`? ##", {"whats-new-in-v20"}),
        ("# C++ & snake_case -- `__init__`", {"c--snake_case----__init__"}),
        ("# [1.2.0](https://a.example/) - 2020\n# [2.0]\n\n[2.0]: https://b.example/", {"120---2020", "20"}),
        ("# Usage\n## Usage\n### usage", {"usage", "usage-1", "usage-2"}),
        ("# A\n# A\n# A 1\n# A", {"a", "a-1", "a-1-1", "a-2"}),
        ("# A 1\n# A\n# A", {"a-1", "a", "a-2"}),
        ("Two\nlines\n===\n\nLower\n---", {"twolines", "lower"}),
        ("# Überblick 設定 हिन्दी", {"überblick-設定-हिन्दी"}),
        ("# 🚀 Launch\n# :tada: Party", {"-launch", "tada-party"}),
        ("# Widget ![badge](b.svg)", {"widget-", "widget"}),
        ("> ## Quoted\n\n- ## Listed", {"quoted", "listed"}),
        ('<h2 align="center">In HTML</h2>\n\ntext <a name="Old"></a> <b id=b>', {"in-html", "Old", "b"}),
        ("<h3><code>__init__</code></h3>", {"__init__"}),
        ("# 🅰 Angular", {"🅰-angular"}),
        ("# Custom {#id}", {"custom-id"}),
        ("```\n# comment\n```\n\n    # indented\n\n<!--\n# hidden\n-->\n\n`<a id=x>`\n\n#hashtag", set()),
        ("---\ntitle: Front\n---\n# Body", {"body"}),
    ],
)
def test_markdown(text, anchors):
    assert github_anchors(source(text, "markdown")) == anchors


@pytest.mark.parametrize(
    ("text", "anchors"),
    [
        ("=====\n Title\n=====\n\nWhat's new?\n-----------\n", {"title", "whats-new", "what-s-new"}),
        ("`Docs <https://a.example/>`_ 2.0\n~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~\n", {"docs-20", "docs-2-0"}),
        ("* item\nHead\n----\n", {"head"}),
        (".. _Old name:\n\nAn _`inline target`.\n\n----\n", {"old-name", "inline-target"}),
    ],
)
def test_rst(text, anchors):
    assert github_anchors(source(text, "rst")) == anchors
