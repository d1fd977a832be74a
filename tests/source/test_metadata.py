"""A source's metadata is what Pelican and MkDocs read, and nothing in its body."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mkdocs.utils.meta import get_data
from pelican import readers
from pelican.settings import read_settings

from support.sources import source

KEYS = ["slug", "url", "save_as", "status", "cover"]
VALUES = ["draft", "a/b.html", "https://a.example/x?y=1", "two words", "café", "1"]
fields = st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VALUES), max_size=4)
cases = st.sampled_from([str.lower, str.title, str.upper])
line_ends = st.sampled_from(["\n", "\r\n"])


def assert_read_as(expected, text, form):
    file = source(text, form, python_markdown=True)
    assert {key: file.metadata.value(key) for key in KEYS if file.metadata.get(key)} == {
        key: str(expected[key]) for key in KEYS if key in expected
    }
    assert all(file.text[field.start : field.end] == field.value for field in file.metadata.fields)
    return file


def pelicans(reader, text):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a").write_bytes(text.encode())
        return reader(read_settings()).read(str(Path(folder, "a")))[1]


@given(
    fields,
    cases,
    st.sampled_from(["", "---\n"]),
    st.sampled_from(["@", "```yaml\n@\n```", "# A\n@"]),
    line_ends,
)
def test_pelican_agrees_on_markdown(values, case, fence, body, line_end):
    head = "".join(f"{case(key)}: {value}\n" for key, value in {"title": "A: b", **values}.items())
    text = f"{fence}{head}{fence}\n" + body.replace("@", "url: /body/\nStatus: hidden")
    text = text.replace("\n", line_end)
    expected = pelicans(readers.MarkdownReader, text)
    assert assert_read_as(expected, text, "markdown").title == expected["title"]


@given(
    fields,
    cases,
    st.sampled_from(["Top\n===\n\n", "===\nTop\n===\n", ".. a comment\n\nTop\n###\n\n.. _label:\n\n"]),
    st.sampled_from(["", "\n"]),
    st.sampled_from(["Text.\n\n:url: /body/", "Text::\n\n   :status: hidden"]),
)
def test_pelican_agrees_on_rst(values, case, top, gap, body):
    text = top + "".join(f":{case(key)}: {value}\n{gap}" for key, value in values.items()) + f"\n{body}\n"
    expected = pelicans(readers.RstReader, text)
    assert assert_read_as(expected, text, "rst").title == expected["title"]


@given(fields, st.sampled_from(['<meta name="{}" content="{}">', "<meta content='{1}' name={0} />"]))
def test_pelican_agrees_on_html(values, tag):
    head = "".join(tag.format(*field) for field in values.items())
    text = f'<html><head><title>Top</title><!-- <meta name="url" content="x"> -->{head}</head><body><meta name="slug" content="y">'
    expected = pelicans(readers.HTMLReader, text)
    assert assert_read_as(expected, text, "html").title == expected["title"]


@given(
    fields, st.sampled_from(["{}", "'{}'", '"{}"  # why']), st.sampled_from(["", "extra:\n  url: /nested/\n"])
)
def test_mkdocs_agrees_on_front_matter(values, quoting, more):
    head = "".join(f"{key}: {quoting.format(value)}\n" for key, value in values.items())
    text = f"---\ntitle: Top\n{more}{head}---\nurl: /body/\n"
    assert_read_as(get_data(text)[1], text, "markdown")


@pytest.mark.parametrize(
    "text",
    [
        "Title: T\nTags: Red wine, cheese\n",
        "Title: T\nTags:\n    Red wine\n    cheese\n",
        "---\ntags: [Red wine, cheese]\n---\n",
        '+++\ntags = ["Red wine", "cheese"]\n+++\n',
    ],
)
def test_the_listings_that_a_page_is_on(text):
    assert source(text).metadata.listings().keys() == {"redwine", "cheese"}


def test_metadata_has_no_limit_of_length():
    assert source("Summary: " + "word " * 2000 + "\nSlug: far\n").slugs == ["far"]


def test_an_rst_title_that_starts_with_dots_is_no_comment():
    assert source("...and more\n###########\n\n:slug: more\n", "rst").metadata.value("slug") == "more"
