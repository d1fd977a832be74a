import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from msgspec.structs import replace

from linkcore.model import Fix, SourceEdit

from support.projects import write

OLD, NEW = "http://e.example/old", "https://e.example/new"
LINK = f"[x]({OLD})\n"


def contents(root):
    return {
        p.relative_to(root): p.read_bytes() for p in root.rglob("*") if p.is_file() and ".git" not in p.parts
    }


def manual(plan):
    [reason] = {finding.manual for finding in plan.apply()}
    return reason


QUOTED = "quo'te.md" if os.name == "nt" else 'quo"te.md'  # Windows allows no " in a name
# @ stands for the link that is mended, ~ for the same URL where it must stay.
FILES = {
    "a.md": b"\xef\xbb\xbf---\r\nlink: @\r\n---\r\n[~](@) \xff [b](@)\r\n`~` ~/more\r\n\r\n    ~",
    "bare.md": b"<@> @.",
    "mac é.md": b"Link: @\r\r[x][r]\r\r[r]: @ 'title'\r",
    QUOTED: b"+++\nlink = '@'\n+++\n\x0c\xe2\x80\xa8" + b"line\n" * 9 + b"<img src=@>\n<!-- ~ -->\n",
    "b.rst": b":link: @\n\n`a <@>`_ ``~``\n\n.. _t: @\n.. image:: i.png\n   :target: @\n\n::\n\n  ~\n",
    "c.html": b'<a href="@">~</a><script>"~"</script>',
    "d.css": b"a{b:url(@)} /* ~ */",
    "e.yml": b"a: [@, '@'] # ~\n",
}


def filled(link):
    return {
        name: text.replace(b"@", link.encode()).replace(b"~", OLD.encode()) for name, text in FILES.items()
    }


@pytest.mark.parametrize("through", ["apply", "git"])
def test_changes_the_links_and_no_other_byte(site, through):
    plan = site.unbuilt(filled(OLD), content=("*",)).plan(OLD, NEW)
    assert contents(site.root) == {Path(name): text for name, text in filled(OLD).items()}
    if through == "git":
        subprocess.run(
            ["git", "apply"], input=plan.diff().encode(errors="surrogateescape"), cwd=site.root, check=True
        )
    else:
        assert all(finding.fix.applied and not finding.manual for finding in plan.apply())
    assert contents(site.root) == {Path(name): text for name, text in filled(NEW).items()}
    assert site.open({"content": ("*",)}).plan(OLD, NEW).diff() == ""


def test_a_wrapped_link_is_joined(site):
    filler = "\n" * 9
    plan = site.unbuilt({"a.rst": f"`a <{OLD[:-3]}\nold>`_ b{filler}{OLD}\n"}).plan(OLD, NEW)
    subprocess.run(["git", "apply"], input=plan.diff().encode(), cwd=site.root, check=True)
    assert (site.root / "a.rst").read_text() == f"`a <{NEW}>`_ b{filler}{NEW}\n"


@pytest.mark.parametrize(
    ("name", "before", "path", "after"),
    [
        ("a.md", "[x](@)", "A_(b)?c=1&d=2&copy;", "A_(b)?c=1&d=2&amp;copy;"),
        ("a.md", "[x](@)", "a) [y](b 'c'", "a%29%20%5By%5D%28b%20%27c%27"),
        ("a.md", "See @.", "a.", "a%2E"),
        ("a.html", '<a href="@">', "it's?a&b\"><i>{{7}}", "it's?a&amp;b%22%3E%3Ci%3E%7B%7B7%7D%7D"),
        ("a.html", "<a href=\"{{ '@' | url }}\">", "'~x~'", "%27~x~%27"),
        ("a.py", "A = '@'", "'+x+'\\\n", "%27+x+%27%5C%0A"),
        ("a.yml", "a: [@]", "a,b:", "a%2Cb%3A"),
        ("a.rst", "`x <@>`_", "a`_", "a%60%5F"),
        ("a.css", "a{b:url(@)}", "a)", "a%29"),
    ],
)
def test_escapes_for_the_place(site, name, before, path, after):
    site.unbuilt({name: before.replace("@", OLD)}, content=("*",)).plan(OLD, f"{NEW}/{path}").apply()
    assert (site.root / name).read_text() == before.replace("@", f"{NEW}/{after}")


def test_keeps_the_authors_spelling_of_internal_links(site):
    files = {
        "mkdocs.yml": "site_name: S\nnav: [My Café.md]\ntheme: {custom_dir: theme, name: ~}",
        "docs/index.md": "[x](My%20Café.md#x)",
        "docs/my café.md": "",
        "theme/main.html": '<a href="{{ nav.items[0].url | url }}"><a href="{{ base_url }}/A/">'
        "{{ page.content }}",
    }
    site.build("mkdocs", files)
    site.plan_for([*site.locate(".md"), *site.locate("#x"), *site.locate("A/", fix="a/")]).apply()
    for name, text in files.items():
        mended = text.replace("My", "my").replace("Café", "café").replace("/A/", "/a/")
        assert (site.root / name).read_text("utf-8") == mended


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX's modes and symlinks")
def test_keeps_the_mode_and_symlinks(site):
    write(site.root, {"README.md": LINK, "docs/b.md": ""})
    (site.root / "README.md").chmod(0o664)
    (site.root / "docs/index.md").symlink_to("../README.md")
    plan = site.open({"content": ("docs/*.md",)}).plan(OLD, NEW)
    assert plan.diff().startswith("--- a/README.md\n")
    assert manual(plan) is None
    assert (site.root / "docs/index.md").is_symlink()
    assert (site.root / "README.md").stat().st_mode & 0o777 == 0o664
    assert NEW in (site.root / "README.md").read_text()


@pytest.mark.parametrize(
    ("prepare", "reason"),
    [
        (lambda file: file.chmod(0o444), "read-only"),
        (lambda file: os.link(file, file.with_suffix(".bak")), "hard links"),
    ],
)
def test_files_that_are_left_alone(site, prepare, reason):
    prepare(write(site.root, {"a.md": LINK}) / "a.md")
    plan = site.open({}).plan(OLD, NEW)
    assert plan.diff() == ""
    assert reason in manual(plan)
    assert not plan.failures
    assert (site.root / "a.md").read_text() == LINK


def test_a_file_outside_the_project_is_left_alone(site):
    assert "outside the project" in manual(
        site.unbuilt({"../out.md": LINK}, content=("../out.md",)).plan(OLD, NEW)
    )
    assert (site.root.parent / "out.md").read_text() == LINK


@pytest.mark.parametrize("moment", ["before reading", "before planning", "before writing"])
def test_a_file_that_changed_during_the_run_is_left_alone(site, moment):
    def edit(now):
        if now == moment:
            time.sleep(0.05)  # file times are coarse
            write(site.root, {"a.md": LINK + "more"})

    site.unbuilt({"a.md": LINK})
    edit("before reading")
    findings = site.locate(OLD, "permanent", NEW)
    edit("before planning")
    plan = site.plan_for(findings)
    edit("before writing")
    assert manual(plan) == "the file changed during the run"
    assert (site.root / "a.md").read_text() == LINK + "more"


@pytest.mark.parametrize(("content", "reason"), [((), "build is older"), (("site/*.html",), None)])
def test_writes_the_built_site_only_where_it_is_the_content(site, content, reason):
    found = manual(site.built({"site/a.html": f'<a href="{OLD}">'}, content=content).plan(OLD, NEW))
    assert reason in found if reason else found is None
    assert (NEW in (site.root / "site/a.html").read_text()) == (reason is None)


@pytest.mark.parametrize(
    ("name", "text", "change", "reason"),
    [
        ("a.md", LINK, {"fix": Fix("snapshot", NEW, guess=True)}, "a guess"),
        ("a.py", f"A = '<a href={OLD}>%s</a>' % b", {}, "formatted with %"),
        ("a.md", LINK, {"manual": "not confirmed"}, "not confirmed"),
        ("a.md", LINK, {"fix": Fix("redirect", "javascript:x")}, "not an ordinary web address"),
        ("a.md", OLD, {"fix": Fix("redirect", NEW + "?")}, "without changing the markup"),
        ("a.rst", f"{'=' * 20} ==\n{OLD} b\n{'=' * 20} ==\n", {}, "table"),
    ],
)
def test_fixes_that_are_left_to_the_author(site, name, text, change, reason):
    findings = site.unbuilt({name: text}, content=("*",)).locate(OLD, "permanent", NEW)
    assert reason in manual(site.plan_for([replace(finding, **change) for finding in findings]))
    assert (site.root / name).read_text() == text


def test_a_new_address_also_settles_a_downgrade(site):
    site.unbuilt({"a.md": LINK})
    findings = site.locate(OLD, "downgrade", "https://e.example/old", "https") + site.locate(
        OLD, "permanent", NEW
    )
    assert [(f.fix.url, f.fix.applied) for f in site.plan_for(findings).apply()] == [(NEW, True)] * 2
    assert (site.root / "a.md").read_text() == f"[x]({NEW})\n"


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (OSError(28, "No space left"), "the write failed: the disk is full"),
        (KeyboardInterrupt(), "interrupted"),
    ],
)
def test_a_write_that_fails_loses_nothing(site, monkeypatch, error, reason):
    def fail(_):
        raise error

    plan = site.unbuilt({"a.md": LINK}).plan(OLD, NEW)
    monkeypatch.setattr(os, "fsync", fail)
    assert manual(plan) == reason
    assert (bool(plan.failures), plan.interrupted) == (reason != "interrupted", reason == "interrupted")
    assert contents(site.root) == {Path("a.md"): LINK.encode()}


def test_a_killed_run_neither_damages_nor_blocks(site):
    write(site.root, {"a.md": LINK})
    code = f"""
import os, pathlib
from linkcore.generators.base import Project
from linkcore.mend.plan import Plan
from linkcore.model import *
from linkcore.settings import Settings
from linkcore.locate.locator import Locator
from linkcore.site.map import SiteMap
locator = Locator(SiteMap(Project(root=pathlib.Path.cwd()), Settings()))
problem = Problem({OLD!r}, Verdict("permanent", "", Fix("redirect", {NEW!r})), [Use("a.md", {OLD!r})], True)
os.fsync = lambda _: os.kill(os.getpid(), 9)
Plan(locator.locate([problem]), locator).apply()
"""
    assert abs(subprocess.run([sys.executable, "-c", code], cwd=site.root).returncode) == 9
    assert (site.root / "a.md").read_text() == LINK
    assert [name for name in os.listdir(site.root) if not name.startswith(".")] == ["a.md"]
    assert manual(site.open({}).plan(OLD, NEW)) is None
    assert os.listdir(site.root) == ["a.md"]


def with_edits(site, files, *edits):
    """The plan for the link in a.yml, whose fix has further edits."""
    [finding] = site.unbuilt(files, content=("*",)).locate(OLD, "permanent", NEW)
    return site.plan_for(
        [replace(finding, fix=replace(finding.fix, edits=tuple(SourceEdit(*e) for e in edits)))]
    )


@pytest.mark.parametrize(
    ("before", "offset", "after"),
    [
        ("", 0, "new\n"),
        ("a\r\nb\r\n", 2, "a\r\nnew\r\nb\r\n"),
        ("\ufeffa\n", 2, "\ufeffa\nnew\n"),
        ("a", 1, "anew\n"),
    ],
)
def test_an_insertion_has_the_file_s_line_ends_and_a_true_diff(site, before, offset, after):
    plan = with_edits(site, {"a.yml": f"a: {OLD}\n", "rules": before}, ("rules", offset, offset, "new\n"))
    subprocess.run(["git", "apply"], input=plan.diff().encode(), cwd=site.root, check=True)
    assert (site.root / "rules").read_bytes().decode() == after


def test_of_two_edits_to_one_link_its_own_fix_wins(site):
    with_edits(site, {"a.yml": f"a: '{OLD}'\n"}, ("a.yml", 3, 5 + len(OLD), "'other'")).apply()
    assert (site.root / "a.yml").read_text() == f"a: '{NEW}'\n"


def test_a_fix_that_would_break_a_config_is_written_nowhere(site):
    files = {"a.yml": f"a: {OLD}\n", "b.yml": "b: 1\n"}
    assert "no longer parse" in manual(with_edits(site, files, ("b.yml", 3, 3, "[")))
    assert contents(site.root) == {Path(name): text.encode() for name, text in files.items()}
