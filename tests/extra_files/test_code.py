"""Which addresses in source code are links."""

import pytest

from support.sources import scan

URL = "https://docs.example.org/a/"


def links(text):
    return [occurrence.link for occurrence in scan(text.replace("URL", URL), "text").occurrences]


@pytest.mark.parametrize(
    "text",
    [
        '"URL"',
        "see URL.",
        "(URL)",
        "<URL>",
        "[x](URL)",
        "`URL`",
        '"URL\\n"',
        "<a>URL</a>",
        '["URL", "b"]',
        "'URL',\n'b'",
    ],
)
def test_an_address_ends_where_its_sentence_or_string_does(text):
    assert links(text) == [URL]


@pytest.mark.parametrize(
    "text",
    [
        'f"URL{name}"',
        "`URL${name}`",
        '"URL%s"',
        '"URL%(name)s"',
        "URL$name",
        "URL<name>",
        "URL:id",
        "URL*",
        "URL...",
        '"URL" + name',
        '("URL"\n "more/")',
        '"URL#{name}"',
    ],
)
def test_a_template_is_left_alone(text):
    assert links(text) == []
