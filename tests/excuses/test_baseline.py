import json
import os

import pytest
from msgspec.structs import replace
from report.samples import HOSTILE, finding

from linkcore.context import Run
from linkcore.errors import LinkguardError
from linkcore.excuses.baseline import Baseline
from linkcore.generators.base import Project
from linkcore.settings import Settings

from support.projects import linkguard, report, run, write

# Projects have files like this one in git. Every later release must open it: never edit it.
VERSION_1 = """{
  "version": 1,
  "entries": [
    {"file": "docs/a.md", "url": "https://a.example/gone", "class": "dead", "target": "https://a.example/gone", "outbound": true},
    {"file": "docs/b.md", "url": "café.md", "class": "missing", "target": "café/"}
  ]
}
"""
SITE = "https://example.org/"
DEAD = finding()
MISSING = finding("café/", "missing", typed="café.md", file="docs/b.md")


def always(entry):
    return True


def never(entry):
    return False


@pytest.fixture
def path(tmp_path):
    return tmp_path / "linkguard-baseline.json"


def baseline(path, site_url):
    project = Project(root=path.parent, site_dir=path.parent / "site")
    return Baseline(Run(project, Settings(site_url=site_url)))


def write_baseline(path, findings, keep, site_url=""):
    baseline(path, site_url).accept(findings, lambda entry: not keep(entry), site_pages=40)
    return len(json.loads(path.read_bytes())["entries"])


def apply_baseline(path, findings, is_seen, site_url=""):
    return baseline(path, site_url).excuse(findings, is_seen)


def compare(path, accepted, now, site_url=SITE):
    write_baseline(path, accepted, never, SITE)
    findings, mended = apply_baseline(path, now, always, site_url)
    return [f.excused == "baseline" for f in findings], mended


def test_the_file_is_sorted_and_has_no_lines_or_repeats(path):
    assert write_baseline(path, [MISSING, DEAD, replace(DEAD, line=90)], never, SITE) == 2
    document = json.loads(path.read_bytes())
    for entry in document["entries"]:
        del entry["context"]
    assert document == json.loads(VERSION_1) | {"version": 2}


@pytest.mark.parametrize(
    "text",
    [VERSION_1, "\ufeff" + VERSION_1.replace("\n", "\r\n"), json.dumps(json.loads(VERSION_1), indent=8)],
)
def test_version_1_opens_however_it_was_saved(path, text):
    path.write_bytes(text.encode())
    findings, mended = apply_baseline(path, [DEAD, MISSING, finding("new/", "missing")], always)
    assert [f.excused for f in findings] == ["baseline", "baseline", None]
    assert mended == []


def test_without_a_file_nothing_is_excused(path):
    assert apply_baseline(path, [DEAD], always) == ([DEAD], [])


def test_an_empty_baseline_opens(path):
    assert compare(path, [], [DEAD]) == ([False], [])


@pytest.mark.parametrize("text", HOSTILE)
def test_any_text_survives_the_file(path, text):
    odd = finding(text, file=text)
    assert compare(path, [odd], [odd]) == ([True], [])
    assert path.read_bytes().count(b"\n") == 6


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (DEAD, replace(DEAD, line=40)),
        (DEAD, replace(DEAD, file="docs/renamed.md")),
        (MISSING, replace(MISSING, file="docs/deep/b.md", typed="../café.md")),
    ],
    ids=["moved line", "renamed file", "moved file with its link respelled"],
)
def test_an_entry_follows_its_link(path, before, after):
    assert compare(path, [before], [after]) == ([True], [])


@pytest.mark.parametrize("site_url", ["http://127.0.0.1:8000/", "https://example.org/2.0/"])
def test_an_entry_survives_a_change_of_site_url(path, site_url):
    def built(base):
        theme = finding(f"{base}logo.png", "missing", file="site/404.html", outbound=False)
        return [theme, replace(MISSING, target=f"{base}café/")]

    assert compare(path, built(SITE), built(site_url), site_url) == ([True, True], [])


def test_a_copy_in_another_file_is_new(path):
    assert compare(path, [DEAD], [replace(DEAD, file="docs/0.md"), DEAD]) == ([False, True], [])


def test_a_link_mended_in_one_file_is_not_accepted_in_another(path):
    write(path.parent, {DEAD.file: "mended"})
    flags, mended = compare(path, [DEAD], [replace(DEAD, file="docs/b.md")])
    assert (flags, mended) == ([False], ["docs/a.md: https://a.example/gone (dead)"])


def test_a_link_with_no_source_may_be_filed_under_another_page(path):
    write(path.parent, {"site/b.html": ""})
    before, after = (replace(DEAD, file=f"site/{name}.html") for name in "ba")
    assert compare(path, [before], [after]) == ([True], [])


def test_a_renamed_file_excuses_one_file_only(path):
    now = [replace(DEAD, file=name) for name in ("x.md", "x.md", "y.md")]
    assert compare(path, [DEAD], now) == ([True, True, False], [])


@pytest.mark.parametrize(
    ("before", "after", "excused", "mended"),
    [
        ("permanent", "dead", False, False),
        ("unverifiable", "dead", False, False),
        ("anchor", "missing", False, False),
        ("dead", "permanent", True, True),
        ("blocked", "unverifiable", True, False),
    ],
)
def test_a_worse_class_is_new(path, before, after, excused, mended):
    flags, lines = compare(path, [finding(kind=before)], [finding(kind=after)])
    assert (flags, bool(lines)) == ([excused], mended)


def test_only_judged_entries_are_mended(path):
    path.write_bytes(VERSION_1.encode())
    assert apply_baseline(path, [], lambda entry: not entry.outbound)[1] == ["docs/b.md: café.md (missing)"]


def test_rewriting_asks_only_about_entries_that_are_gone(path):
    other = finding("https://b.example/")
    write_baseline(path, [DEAD, MISSING, other], never)
    asked = []

    def keep(entry):
        asked.append(entry.url)
        return entry.outbound

    assert write_baseline(path, [replace(other, file="docs/renamed.md")], keep) == 2
    assert asked == [DEAD.typed, MISSING.typed]
    assert [e["file"] for e in json.loads(path.read_bytes())["entries"]] == ["docs/a.md", "docs/renamed.md"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "damaged"),
        (VERSION_1[:80].encode(), "damaged"),
        (b"[" * 100_000, "damaged"),
        (b'{"name": "another file"}', "damaged.*version"),
        (VERSION_1.replace('"dead"', '"deceased"').encode(), "damaged.*deceased"),
        (VERSION_1.encode("utf-16"), "not UTF-8"),
        (b'{"version": 4, "links": {}}', "version 4.*upgrade"),
        (b'{\r\n<<<<<<< HEAD\r\n"version": 1\r\n=======\r\n>>>>>>> main\r\n}', "merge-conflict"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_never_overwritten(path, content, message):
    path.write_bytes(content)
    for use in (apply_baseline, write_baseline):
        with pytest.raises(LinkguardError, match=f"{path.name} .*{message}"):
            use(path, [DEAD], always)
    assert path.read_bytes() == content


def test_a_folder_in_its_place_is_an_error(path):
    path.mkdir()
    with pytest.raises(LinkguardError, match="cannot read the baseline"):
        write_baseline(path, [DEAD], always)


def test_a_key_is_not_stored_and_another_key_is_another_link(path):
    first, second = (finding(f"https://a.example/?token={key}") for key in ("first-secret", "other-secret"))
    assert compare(path, [first], [first, second]) == ([True, False], [])
    assert compare(path, [first], [second])[0] == [False]
    assert b"secret" not in path.read_bytes()


@pytest.mark.parametrize(
    ("before", "after", "excused"), [(1, 1, True), (1, 40, False), (4, 5, True), (40, 90, True)]
)
def test_a_theme_s_link_may_not_spread(path, before, after, excused):
    def on(count):
        return finding(file="theme/main.html", pages=tuple(f"{n}.html" for n in range(count)))

    assert compare(path, [on(before)], [on(after)])[0] == [excused]


def test_a_forgotten_subpath_stays_excused_once_its_host_confirms_it(path):
    offline = finding("https://example.org/img/a.png", "suspect", outbound=False)
    assert compare(path, [offline], [replace(offline, kind="missing")]) == ([True], [])


def test_a_removal_is_accepted_wherever_it_is_reported_but_not_the_links_to_it(path):
    write(path.parent, {"mkdocs.yml": ""})
    removal = finding(f"{SITE}faq/", "removed", file="mkdocs.yml", outbound=False)
    link = finding(f"{SITE}faq/", "missing", file="docs/b.md", outbound=False)
    assert compare(path, [removal], [link, replace(removal, file="docs/faq.md")]) == ([False, True], [])


@pytest.mark.skipif(os.name == "nt", reason="symlinks need a privilege")
def test_it_is_not_written_through_a_symlink_out_of_the_project(tmp_path):
    write(tmp_path, {"other.json": VERSION_1, "project/a.md": ""})
    (path := tmp_path / "project/linkguard-baseline.json").symlink_to(tmp_path / "other.json")
    with pytest.raises(LinkguardError, match="symlink"):
        write_baseline(path, [DEAD], never)
    assert (tmp_path / "other.json").read_bytes() == VERSION_1.encode()


def excused_after(root, before, after):
    """Builds and accepts one set of sources, and then checks another."""
    write(root, {"mkdocs.yml": "site_name: t\n", "docs/index.md": "", **before})
    run("mkdocs", "build", cwd=root)
    linkguard("baseline", "--offline", cwd=root)
    for name in before:
        (root / name).unlink()
    write(root, after)
    run("mkdocs", "build", cwd=root)
    return [found["excused"] for found in report("check", "--offline", cwd=root)["findings"]]


@pytest.mark.parametrize("link", ["[i](#install)", "![i](logo.png)"])
@pytest.mark.parametrize(
    ("title", "excused"), [("Old", "baseline"), ("Guide", None)], ids=["renamed", "another"]
)
def test_a_relative_link_is_followed_only_into_its_own_renamed_file(tmp_path, link, title, excused):
    before, after = (
        {"docs/a/old.md": f"# Old\n\n{link}\n"},
        {"docs/b/new.md": f"# {title}\n\nText.\n\n{link}\n"},
    )
    assert excused_after(tmp_path, before, after) == [excused]


def test_pages_that_start_with_the_same_metadata_are_not_taken_for_each_other(tmp_path):
    page = "---\nhide: [toc]\n---\n# %s\n\n[i](#install)\n"
    assert excused_after(tmp_path, {"docs/a.md": page % "A"}, {"docs/b.md": page % "B"}) == [None]
