"""What holds for every format, and the ways to ask for one."""

import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from report.samples import HOSTILE, everywhere, finding, five, many, result

from linkcore.errors import LinkguardError
from linkcore.report import FORMATS, format_for, printable, render, write_reports

WITH_A_HEADER = sorted(set(FORMATS) - {"jsonl", "gitlab"})  # those two are bare lists


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("text", HOSTILE)
def test_no_text_reaches_a_terminal_or_a_runner_as_a_command(format, text, tmp_path):
    report = render(everywhere(text), format, root=tmp_path)
    assert report.replace("\n", "").isprintable()
    assert not re.search(r"##\w*\[", report)
    commands = [line for line in report.splitlines() if line.lstrip().startswith("::")]
    assert len(commands) == (2 if format == "github" else 0)


@pytest.mark.parametrize("format", WITH_A_HEADER)
def test_a_clean_run_has_a_report(format, tmp_path):
    report = render(result(), format, root=tmp_path)
    assert report.endswith("\n")
    assert "Passed" in report


@pytest.mark.parametrize("format", WITH_A_HEADER)
def test_the_header_says_what_is_broken_and_unchecked_and_why_the_run_passed(format, tmp_path):
    run = result(finding(), finding(line=9), finding("a/", "missing"), fail_on="never", unchecked=7)
    report = render(run, format, root=tmp_path)
    for part in ("only because fail_on is never", "2 broken links in 3 places", "7 left unchecked"):
        assert part in report


@pytest.mark.parametrize("format", WITH_A_HEADER)
@pytest.mark.parametrize(
    ("counts", "gap"),
    [
        ({"checked": 9, "unchecked": 10}, "most links are unchecked"),
        (
            {"unchecked": 10, "outbound_checked": 9, "outbound_unchecked": 10},
            "most outbound links are unchecked",
        ),
        ({"unchecked": 10, "outbound_checked": 10, "outbound_unchecked": 10}, ""),
        ({"unchecked": 2, "outbound_checked": 1, "outbound_unchecked": 2}, ""),
    ],
)
def test_the_header_says_when_most_links_are_unchecked(format, counts, gap, tmp_path):
    report = render(result(**counts), format, root=tmp_path)
    assert (f"Passed, but {gap}" in report) == bool(gap)
    assert ("No broken links" in report) == (format == "html" and not gap)
    if mark := {"github": "::warning ", "junit": "<skipped "}.get(format):
        assert (mark in report) == bool(gap)


@pytest.mark.parametrize("format", sorted(set(FORMATS) - {"jsonl"}))
def test_a_guess_comes_with_its_reason(format, tmp_path):
    assert "only its name is alike" in render(five(), format, root=tmp_path)


@pytest.mark.parametrize("format", sorted(set(FORMATS) - {"markdown"}))
def test_nothing_is_left_out_of_a_large_report(format, tmp_path):
    report = render(many(10_000), format, root=tmp_path, verbose=True)
    assert len(set(re.findall(r"page-(\d+)\.html", report))) == 10_000


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("docs/día/日本語\u3000می\u200cخواهم.md", "docs/día/日本語\u3000می\u200cخواهم.md"),
        ("https://[::1]/a##b", "https://[::1]/a##b"),
        ("a\x1b[31m\r\n", r"a\x1b[31m\r\n"),
        ("\u202e\udce9\xa0", r"\u202e\udce9\xa0"),
        ("  ::error::x", r"  \x3a:error::x"),
        ("a ##[error]", r"a \x23#[error]"),
    ],
)
def test_printable(text, shown):
    assert printable(text) == shown


@given(st.text(st.sampled_from("#[: a\n\u3000\udce9") | st.characters()))
def test_printable_gives_one_harmless_line_and_may_be_applied_twice(text):
    shown = printable(text)
    assert len(shown.encode().decode().splitlines()) <= 1
    assert not shown.lstrip().startswith("::") and "##[" not in shown
    assert printable(shown) == shown


@pytest.mark.parametrize(
    ("path", "format"),
    [("a.json", "json"), ("out/a.sarif.json", "sarif"), ("A.HTML", "html"), ("a.xml", "junit")],
)
def test_the_ending_picks_the_format(path, format):
    assert format_for(path) == format


def test_an_unknown_ending_names_the_known_ones():
    with pytest.raises(LinkguardError, match=r"links\.pdf.*\.jsonl.*\.html"):
        format_for("links.pdf")


def test_reports_are_written_under_the_root(tmp_path):
    write_reports(five(), ["out/deep/links.md", "links.json"], tmp_path)
    assert (tmp_path / "out/deep/links.md").read_text().startswith("## Link check")
    assert (tmp_path / "links.json").read_text() == render(five(), "json", root=tmp_path)


def test_a_report_that_cannot_be_written_is_an_error(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(LinkguardError, match=r"cannot write the report .*links\.md"):
        write_reports(five(), ["out/links.md"], tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="makes symlinks")
@pytest.mark.parametrize(
    ("link", "target"), [("out", "../elsewhere"), ("out/links.md", "../../elsewhere/links.md")]
)
def test_no_report_is_written_through_a_symlink_out_of_the_project(tmp_path, link, target):
    victim = tmp_path / "elsewhere/links.md"
    victim.parent.mkdir()
    victim.write_text("mine")
    (tmp_path / "project" / link).parent.mkdir(parents=True)
    (tmp_path / "project" / link).symlink_to(target)
    with pytest.raises(LinkguardError, match="symlink"):
        write_reports(five(), ["out/links.md"], tmp_path / "project")
    assert victim.read_text() == "mine"
    write_reports(five(), [str(victim)], tmp_path / "project")
    assert victim.read_text().startswith("## Link check")


def test_the_text_report_imports_nothing_heavy():
    code = "import sys, linkcore.report.text; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jinja2", "rich", "xml", "linkcore.report.html"} & set(loaded)
