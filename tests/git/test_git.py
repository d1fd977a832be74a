"""Dates and refs, against real repositories."""

import subprocess
from datetime import date

import pytest

from linkcore.errors import LinkguardError

from support.clones import LACK_OLD_FILES

TEXT = "A page with enough words for git to know it again.\n"


def test_dates_need_no_git(site, monkeypatch):
    site.commit({"a.md": TEXT})
    monkeypatch.setenv("PATH", "")
    assert site.open({}).date_of("a.md") is None
    with pytest.raises(LinkguardError, match="needs git"):
        site.repository.merge_base("main")


@pytest.mark.parametrize(
    "value",
    [
        *("2024-03-25", "2024-03-25T23:30:00-08:00", "'2024-3-25 10:00'  # note", "2024/03/25", "2024.03.25"),
        *("25.03.2024", "03/25/2024", "March 25th, 2024", "Mon, 25 Mar 2024 10:00:00 PST", "20240325"),
        *("2024年3月25日", "２０２４-０３-２５", "\n  updated: 2025-01-01\n  created: 2024-03-25"),
        *("{created: 2024-03-25}", "!!timestamp 2024-03-25", ">-\n  2024-03-25"),
    ],
)
def test_date_spellings(site, value):
    site.unbuilt({"a.md": f"---\ntitle: T\ndate: {value}\n---\ndate: 1999-01-01"})
    assert site.date_of("a.md") == date(2024, 3, 25)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "\ufeffTitle: T\r\nPosted: 2024-03-05\r\n\r\nText"),
        ("a.md", '+++\nposted = "2024-03-05"\n+++\n'),
        ("a.md", "---\nevent:\n  posted: 2019-01-01\nposted: 2024-03-05\n---\n"),
        ("a.rst", "T\n=\n\n:Posted: 5 March 2024\n"),
        ("a.html", '<head><meta content="2024-03-05 10:00" name="posted"></head>'),
    ],
)
def test_date_in_each_kind_of_metadata(site, name, text):
    assert site.unbuilt({name: text}, date_key="posted").date_of(name) == date(2024, 3, 5)


@pytest.mark.parametrize(
    ("value", "fault"),
    [
        ("01/02/2024", "could be 2024-01-02 or 2024-02-01"),
        *((value, "cannot be read") for value in ("soon", "March 5", "2024-13-45", "9" * 30)),
    ],
)
def test_an_unclear_date_is_not_guessed(site, value, fault):
    site.unbuilt({"a.md": f"Title: T\nDate: {value}\n"})
    with pytest.raises(ValueError, match=f"a.md:2: the date '{value}' {fault}; write it as YYYY-MM-DD"):
        site.date_of("a.md")


def test_the_git_date_is_when_the_file_was_first_added(site, clone):
    site.commit({"é a.md": TEXT}, date="2015-06-07T12:00:00")
    site.git("mv", "é a.md", "b.md")
    site.commit({"c.md": "other"})
    site.unbuilt({"new.md": ""})
    if clone == "shallow":
        with pytest.raises(ValueError, match="too shallow"):
            site.date_of("b.md")
        return
    dates = [site.date_of(name) for name in ("b.md", "c.md", "new.md", "https://e.example/")]
    assert dates == [date(2015, 6, 7), date(2020, 1, 2), None, None]


def test_a_shallow_clone_does_not_guess_a_file_s_age(site, tmp_path_factory):
    site.commit({"a.md": TEXT}, date="2015-06-07T12:00:00")
    site.commit({"b.md": "other"})
    clone = tmp_path_factory.mktemp("clone")
    site.git("clone", "--depth=1", site.root.as_uri(), str(clone))
    site.root = clone
    with pytest.raises(ValueError, match="too shallow"):
        site.open({}).date_of("a.md")


def test_refs_that_cannot_be_compared_with(site, tmp_path):
    with pytest.raises(LinkguardError, match="needs git and a repository"):
        site.open({}).repository.merge_base("main")
    site.commit({"a.md": ""})
    site.git("tag", "first")
    site.commit()
    site.repository.merge_base("first")
    for ref in "nope", f"--output={tmp_path}/made", "--all", "a\0b":
        with pytest.raises(LinkguardError, match=r"no such branch, tag or commit$"):
            site.repository.merge_base(ref)
    assert not (tmp_path / "made").exists()
    subprocess.run(["git", "clone", "-q", "--depth=1", site.root.as_uri(), tmp_path / "clone"], check=True)
    site.root = tmp_path / "clone"
    with pytest.raises(LinkguardError, match=r"shallow.*fetch-depth: 0"):
        site.open({}).repository.merge_base("first")


def test_a_partial_clone_does_not_guess_the_age_of_a_file_that_may_have_been_renamed(site, clone):
    site.commit({"a.md": TEXT * 5}, date="2015-06-07T12:00:00")
    site.git("mv", "a.md", "b.md")
    site.commit({"b.md": TEXT * 6})
    if clone in LACK_OLD_FILES:
        with pytest.raises(ValueError, match="has no date, and this"):
            site.open({}).date_of("b.md")
    else:
        assert site.open({}).date_of("b.md") == date(2015, 6, 7)


def test_a_project_in_a_folder_of_its_repository(site, clone):
    site.commit({"README.md": ""}, date="2015-06-07T12:00:00")
    site.git("switch", "-c", "work")
    site.commit({"web/a.md": TEXT})
    site.root /= "web"
    assert site.open({}).date_of("a.md") == date(2020, 1, 2)
