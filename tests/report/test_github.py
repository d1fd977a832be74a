"""Markdown for pull requests, annotations and the job summary."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from report.samples import HOSTILE, everywhere, finding, five, many, result

from linkcore.model import Change
from linkcore.report import announce, printable, render
from linkcore.report.github import SUMMARY_BYTES


def outline(markdown):
    """The structure of a document, its prose, and what its code spans hold."""
    tokens = [t for block in MarkdownIt("commonmark").parse(markdown) for t in block.children or [block]]
    structure = [t.type for t in tokens if t.type not in ("text", "code_inline")]
    prose = " ".join(t.content for t in tokens if t.type == "text")
    return structure, prose, [t.content for t in tokens if t.type == "code_inline"]


def assert_inert(text, root):
    structure, prose, code = outline(render(everywhere(text), "markdown", root=root))
    assert structure == outline(render(everywhere("plain"), "markdown", root=root))[0]
    # What GitHub makes mentions, references, emoji, formulas and links of.
    assert not re.search(r"[@#/$~|\\]|[.:]\w|[^\W\d]\d|-\d", prose), prose
    return code


@pytest.mark.parametrize(
    "text", [*filter(None, HOSTILE), "www.a.org GH-12 :tada: $x$ 1a2b3c4d", "1. x", "- x"]
)
def test_foreign_text_stays_inside_code_spans(text, tmp_path):
    assert printable(text) in assert_inert(text, tmp_path)


@given(st.text("a1 `*_-#@>.:()[]\\", min_size=1).filter(str.strip))
def test_no_text_becomes_markup(text):
    assert_inert(text, Path())


def test_a_sentence_is_not_set_as_code(tmp_path):
    reason = "guide/index.html has no anchor #a (as it seems); `linkguard fix` mends it."
    report = render(result(finding(reason=reason), notes=["No host answered."]), "markdown", root=tmp_path)
    assert "- `guide/index.html` has no anchor `#a` (as it seems); `linkguard fix` mends it.\n" in report
    assert "- No host answered.\n" in report


def test_markdown_fits_a_pull_request_with_errors_first(tmp_path):
    run = many(10_000)
    run.findings.insert(0, finding("https://a.example/" + "長" * 100_000))
    report = render(run, "markdown", root=tmp_path)
    assert 60_000 < len(report.encode()) < 65_536
    assert (
        f"{len(run.failing()):,} errors" in report
        and "page-13.html" in report
        and "**blocked**" not in report
    )
    assert "cut short" in report.splitlines()[-1]


def test_markdown_says_what_was_fixed(tmp_path):
    fixed = render(five(), "markdown", root=tmp_path).partition("### Fixed (1 permanent)")[2]
    assert "fixed: `https://example.net/manual/install`" in fixed


def test_a_pull_request_sees_its_own_change_first_and_old_rot_folded(tmp_path):
    broke = frozenset(finding(url).place for url in ("https://new.example/", "faq/"))
    run = result(
        finding("guide/#setup", "removed-anchor"),
        finding("https://old.example/", excused="since"),
        finding("https://new.example/"),
        finding("faq/", "removed"),
        change=Change("origin/main", ("https://new.example/", "https://fine.example/"), broke, compared=True),
    )
    new, old = render(run, "markdown", root=tmp_path).split("<details>")
    assert new.startswith(
        "## Link check\n\nThis change, since `origin/main`:\n\n"
        "- 2 outbound links added\n- 1 link broken\n- 1 published URL removed\n- 1 published anchor removed\n"
    )
    assert "new.example" in new and "old.example" not in new
    assert "Older findings (1 dead)" in old and "old.example" in old and old.endswith("</details>\n")


def test_a_fold_that_is_cut_short_is_closed(tmp_path):
    old = [finding(f"https://old.example/{n}", excused="since") for n in range(2000)]
    report = render(result(*old, change=Change("main", ())), "markdown", root=tmp_path)
    assert len(report.encode()) <= 65_000
    assert "cut short" in report.partition("</details>")[2]


@pytest.fixture
def summary(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    return tmp_path / "summary"


def test_nothing_is_announced_elsewhere(summary, tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS")
    assert announce(five(), tmp_path) == ""
    assert not summary.exists()


def test_a_step_can_leave_the_announcing_to_a_later_one(summary, tmp_path, monkeypatch):
    monkeypatch.setenv("LINKGUARD_ANNOTATE", "0")
    assert announce(five(), tmp_path) == ""
    assert not summary.exists()


def test_annotations(summary, tmp_path):
    run = result(
        finding("https://a.example/a%20b", file="docs/a,b:c.md"),
        finding(kind="suspect", file="https://example.org/", line=None),
        finding(excused="since"),
    )
    assert announce(run, tmp_path / "manual").splitlines() == [
        "::error file=manual/docs/a%2Cb%3Ac.md,line=3,title=linkguard%3A dead::"
        "https://a.example/a%2520b%0A404 Not Found",
        "::warning title=linkguard%3A suspect::"
        "https://a.example/gone%0A404 Not Found%0Afound on: https://example.org/",
    ]


def test_paths_start_at_a_checkout_inside_the_workspace(summary, tmp_path):
    (tmp_path / "checkout/.git").mkdir(parents=True)
    assert " file=manual/docs/a.md," in announce(result(finding()), tmp_path / "checkout/manual")


def test_the_summary_is_appended_and_never_passes_its_limit(summary, tmp_path):
    summary.write_text("Earlier text")
    for _ in range(3):
        announce(many(10_000), tmp_path)
    assert summary.read_text().startswith("Earlier text\n## Link check")
    assert SUMMARY_BYTES - 1000 < summary.stat().st_size <= SUMMARY_BYTES


def test_a_summary_that_cannot_be_written_is_only_a_warning(summary, tmp_path):
    summary.mkdir()
    assert announce(result(), tmp_path).startswith("::warning::cannot write the job summary")
