"""What is not read, and what locating may cost."""

import json
import os

import pytest

from linkcore.generators.mkdocs import MkDocs
from linkcore.locate import index
from linkcore.model import Problem, Use, Verdict
from linkcore.site.map import SiteMap

from support.projects import write

U = "https://e.example/old"
needs_symlinks = pytest.mark.skipif(os.name == "nt", reason="symlinks need a privilege")


@needs_symlinks
def test_no_source_is_read_through_a_symlink_out_of_the_project(site):
    outside = write(site.root.parent / "outside", {"a.md": f"<{U}>", "main.html": f"<a href={U}>"})
    write(
        site.root,
        {"docs/b.md": '--8<-- "part.md"', "site/a.html": f"<a href={U}>", "site/b.html": f"<a href={U}>"},
    )
    for name, target in {"docs/a.md": "a.md", "part.md": "a.md", "theme": "", "docs/more": ""}.items():
        os.symlink(outside / target, site.root / name)
    folders = {"site_dir": site.root / "site", "content_dir": site.root / "docs"}
    site.open({}, shared_sources=[site.root / "theme"], **folders)
    assert all(finding.built_at or finding.file.startswith("site/") for finding in site.locate("/old"))
    assert site.map.sources.notes() == [
        "not read, being symlinks out of the project: docs/a.md, docs/more, part.md, theme"
    ]


@needs_symlinks
@pytest.mark.parametrize("content", [(), ("**/*.md",), ("in.md", "out.md", "more/*.md", "alias.md")])
def test_sources_alone_stay_in_the_project(site, content):
    outside = write(site.root.parent / "outside", {"a.md": f"<{U}/secret>"})
    site.unbuilt({"in.md": f"<{U}>"}, content=content)
    os.symlink(outside / "a.md", site.root / "out.md")
    os.symlink(outside, site.root / "more")
    os.symlink("in.md", site.root / "alias.md")
    assert list(site.links().values()) == [[U]]


@pytest.mark.parametrize("link", ["../p{}.md", "../p{}/intro.md", "../p.md#s{}"])
def test_an_include_in_many_folders_is_read_in_linear_time(site, monkeypatch, link):
    count, read = 150, []
    readings = index.readings
    monkeypatch.setattr(index, "readings", lambda *arguments: read.append(1) or readings(*arguments))
    files = {f"docs/d{n}/index.md": f'[x][r{n}]\n\n--8<-- "refs.md"' for n in range(count)}
    write(site.root, {**files, "refs.md": "".join(f"[r{n}]: {link.format(n)}\n" for n in range(count))})
    sources = {f"d{n}/index.html": site.root / f"docs/d{n}/index.md" for n in range(count)}
    site.open({}, site_dir=site.root / "site", generator=MkDocs(), page_sources=sources, has_source_map=True)
    verdict = Verdict("missing", "")
    problems = [Problem(str(n), verdict, [Use(f"d{n}/index.html", link.format(n))]) for n in range(count)]
    assert [(f.file, f.line) for f in site.locator.locate(problems)] == [
        ("refs.md", n + 1) for n in range(count)
    ]
    assert len(read) == count


def test_a_summary_reads_no_file(site):
    site.built({"a.md": f"<{U}>"}, content=("*.md",))
    problem = Problem(U, Verdict("permanent", ""), [Use("a.html", U), Use("b.html", U)], True)
    [finding] = site.locator.summarise([problem])
    assert (finding.file, finding.line, finding.pages) == ("a.html", None, ("a.html", "b.html"))


def test_a_scan_from_before_the_build_serves_after_it_unless_the_file_has_changed(site):
    before = site.unbuilt({"a.md": f"\ufeff<{U}>\r\n", "b.md": f"<{U}>"}).map.sources
    scans = [before.named(name).scan for name in ("a.md", "b.md")]
    write(site.root, {"b.md": f"<{U}/new>"})
    after = SiteMap(site.project, site.settings, before).sources
    assert after.named("a.md").scan is scans[0]
    assert [found.link for found in after.named("b.md").scan.occurrences] == [f"{U}/new"]


def test_sources_alone_obey_the_marks_in_each_format(site):
    cell = {"cell_type": "markdown", "source": ["<!-- linkguard-ignore -->\n", f"<{U}/no>\n\n", f"<{U}>"]}
    files = {
        "a.md": f"\ufeff<!-- linkguard-ignore -->\r\n<{U}/no> <{U}>\r\n\r\n<{U}>",
        "b.rst": f".. linkguard-off\r\n\r\n{U}/no\r\n\r\n.. linkguard-on\r\n\r\n{U}",
        "c.html": f'<a class="data-proofer-ignore" href="{U}/no"></a>\n<a href="{U}"></a>',
        "d.ipynb": json.dumps({"cells": [cell]}),
    }
    assert site.unbuilt(files).links() == {name: [U] for name in files}
    assert site.places("/old") == [("a.md", 4, U), ("b.rst", 7, U), ("c.html", 2, U), ("d.ipynb", 1, U)]
