"""`check FILE...` and `extra_files`."""

import os
import subprocess

import pytest

from linkcore.run.check import check_files
from linkcore.run.discover import find_project

from support.checking import article, words
from support.projects import linkguard, report, run, write

SITE = "https://docs.example.org/manual/"
OFFLINE = {"LINKGUARD_OFFLINE": "1", "LINKGUARD_FAIL_ON": "never"}
REPOSITORY = {
    "LICENSE": "one\ntwo\n",
    "guides/README.md": "# All guides\n",
    "guides/First steps.md": "# First steps\n\n## Überblick\n",
    "guides/old.rst": "Old times\n=========\n",
    "build/out.txt": "",
    ".gitignore": "build/\nsite/\ndocs/api.md\n",
}
MKDOCS = {"mkdocs.yml": "site_name: T\n", "docs/index.md": "# Home\n", "docs/guide.md": "# Guide\n"}
PELICAN = {
    "pelicanconf.py": "PATH = 'posts'\nopen('ran', 'w')\n",
    "posts/b.md": "Title: B\n",
    "posts/images/a.png": "",
}


def git(root, *args):
    subprocess.run(
        ["git", "-c", "user.name=T", "-c", "user.email=t@example.org", *args], cwd=root, check=True
    )


def check(root, files, name):
    write(root, files)
    git(root, "init", "-q")
    project, settings = find_project(None, {"offline": True}, root)
    return check_files(project, settings, [root / name], use_build=True, quiet=True)


@pytest.mark.parametrize(
    "link",
    [
        "#here",
        "#HERE",
        "#user-content-here",
        "#",
        "#readme",
        "../LICENSE",
        "/LICENSE#L2",
        "../LICENSE?raw=true",
        "..",
        "./",
        ".#all-guides",
        "First%20steps.md#%C3%BCberblick",
        "<First steps.md#überblick>",
        "old.rst#old-times",
        "../../../issues",
        "{{ base }}/x.md",
        "${HOME}/x",
        "|static|/x.png",
        "mailto:a@example.org",
    ],
)
def test_a_link_that_works_on_the_code_host(tmp_path, link):
    files = REPOSITORY | {"guides/a.md": f"# Here\n\n[x]({link})\n\n`[code](gone.md)`\n\n[unused]: gone.md\n"}
    result = check(tmp_path, files, "guides/a.md")
    assert result.findings == []
    assert result.coverage.ok + sum(result.coverage.skipped.values()) == (link != "mailto:a@example.org")


@pytest.mark.parametrize(
    ("link", "kind", "fix", "is_guess"),
    [
        ("gone.md", "missing", None, None),
        ("LICENSE", "missing", None, None),
        ("../build/out.txt", "missing", None, None),
        ("../license#L1", "missing", "../LICENSE#L1", False),
        ("/Guides/first%20steps.md", "missing", "/guides/First%20steps.md", False),
        ("./olf.rst", "missing", "./old.rst", True),
        ("www.example.org/a", "missing", "https://www.example.org/a", False),
        ("#nowhere-at-all", "anchor", None, None),
        ("old.rst#old-time", "anchor", "old.rst#old-times", True),
        ("../guides#nothing", "anchor", None, None),
        ("../LICENSE#L3-L4", "suspect", None, None),
        ("../LICENSE#L1-L900", "suspect", None, None),
    ],
)
def test_a_link_that_does_not(tmp_path, link, kind, fix, is_guess):
    files = REPOSITORY | {"guides/a.md": f"\ufeff# Here\r\n\r\n[x]({link})\r\n"}
    [finding] = check(tmp_path, files, "guides/a.md").findings
    assert (finding.file, finding.line, finding.typed, finding.kind) == ("guides/a.md", 3, link, kind)
    assert (finding.fix and finding.fix.url, finding.fix and finding.fix.guess) == (fix, is_guess)


def test_rst_images_html_and_ignore_comments(tmp_path):
    files = {
        "a.rst": "`x <gone.rst>`_\n\n.. image:: gone.png\n\n:doc:`gone`\n",
        "a.md": '<img src="gone.png">\n\n<!-- linkguard-ignore -->\n[x](gone.md)\n',
    }
    assert [finding.line for finding in check(tmp_path, files, "a.rst").findings] == [1, 3]
    assert [finding.line for finding in check(tmp_path, files, "a.md").findings] == [1]


def test_a_pull_requests_form_is_left_alone(tmp_path):
    name = ".github/PULL_REQUEST_TEMPLATE.md"
    assert check(tmp_path, {name: "[x](../blob/main/CONTRIBUTING.md)"}, name).findings == []


@pytest.mark.parametrize(
    ("files", "name", "link", "is_broken"),
    [
        (MKDOCS, "docs/a.md", "guide.md#made-by-a-plugin", False),
        (MKDOCS, "docs/a.md", "../guide/", False),
        (MKDOCS, "docs/a.md", "/guide/", False),
        (MKDOCS, "docs/a.md", "#custom_id", False),
        (MKDOCS, "docs/a.md", "../assets/from-the-theme.png", False),
        (MKDOCS, "docs/a.md", "gone.md", True),
        (MKDOCS | {".gitignore": "docs/api.md"}, "docs/a.md", "api.md", False),
        (MKDOCS | {"mkdocs.yml": "site_name: T\nplugins: [gen-files]"}, "docs/a.md", "api.md", False),
        (MKDOCS | {"mkdocs.yml": "site_name: T\nexclude_docs: a.md"}, "docs/a.md", "gone.md", False),
        (MKDOCS | {"docs/index.md": '--8<-- "docs/parts/a.md"'}, "docs/parts/a.md", "guide.md", False),
        (MKDOCS | {"docs/index.md": '--8<-- "parts/a.md"'}, "parts/a.md", "guide.md", False),
        ({f"manual/{name}": text for name, text in MKDOCS.items()}, "manual/docs/a.md", "../guide/", False),
        ({f"manual/{name}": text for name, text in MKDOCS.items()}, "manual/docs/a.md", "gone.md", True),
        (PELICAN, "posts/a.md", "{filename}b.md#x", False),
        (PELICAN, "posts/2020/a.md", "{static}/images/a.png", False),
        (PELICAN, "posts/a.md", "{tag}python", False),
        (PELICAN, "posts/a.md", "b.html", False),
        (PELICAN, "posts/a.md", "/archives.html", False),
        (PELICAN, "posts/a.md", "{filename}/gone.md", True),
        (PELICAN | {"pelicanconf.py": ""}, "posts/2020/a.md", "{filename}/b.md", False),
        (PELICAN | {"pelicanconf.py": ""}, "README.md", "gone.txt", True),
        ({"pelicanconf.py": "PATH = find()"}, "posts/a.md", "/archives.html", False),
    ],
)
def test_a_sites_source_is_not_read_as_a_code_host_would(tmp_path, files, name, link, is_broken):
    result = check(tmp_path, files | {name: f"Text.\n\n[x]({link})\n"}, name)
    assert [(finding.file, finding.line) for finding in result.findings] == ([(name, 3)] if is_broken else [])
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("link", "kind"),
    [("guide.md", "suspect"), ("#10-2020", "suspect"), ("gone.md", "missing"), ("#lost", "anchor")],
)
def test_a_readme_that_a_page_includes_is_only_warned_of_links_that_suit_the_site(tmp_path, link, kind):
    files = MKDOCS | {"docs/index.md": '--8<-- "README.md"', "README.md": f"# 1.0 - 2020\n\n[x]({link})"}
    assert [finding.kind for finding in check(tmp_path, files, "README.md").findings] == [kind]


def test_a_folder_that_a_hook_may_add_to_the_site_is_only_warned_of(tmp_path):
    files = MKDOCS | {
        "mkdocs.yml": "site_name: T\nhooks: [copy.py]",
        "rfcs/a.md": "[x](../guide.md)\n[y](../gone.md)",
    }
    assert [finding.kind for finding in check(tmp_path, files, "rfcs/a.md").findings] == [
        "suspect",
        "missing",
    ]


def test_another_generators_page_keeps_its_site_paths(tmp_path):
    page = "---\ntitle: A\n---\n[a](/about/) [b](../faq/#x) [c](b.html) [d](gone.md)\n"
    assert [finding.typed for finding in check(tmp_path, {"a.md": page}, "a.md").findings] == ["gone.md"]


@pytest.fixture
def project(tmp_path):
    """A built MkDocs site, with a README and code that link to it."""
    code = [
        f'FINE = "{SITE}guide/#setup"',
        f'ERROR = "See {SITE}guide/#lost."',
        f"# {SITE}Guide/",
        f'EACH = f"{SITE}errors/{{name}}/"',
        f'OLD = "{SITE}errors/%s/" % name',
        f'JOINED = "{SITE}errors/" + name',
        'API = "https://api.example.org/v1"',
    ]
    files = {
        "mkdocs.yml": f"site_name: T\nsite_url: {SITE}\nplugins:\n- linkguard:\n    extra_files: ['**/*.md', 'src/**/*.py']\n",
        "docs/index.md": "# Home\n\n[g](guide.md) [built](guide/)\n",
        "docs/guide.md": "# Guide\n\n## Setup\n",
        "README.md": f"[a]({SITE}guide/)\n\n[b]({SITE}lost/)\n\n[c](license)\n",
        "src/errors.py": "\n".join(code),
        "LICENSE": "",
    }
    write(tmp_path, files)
    assert run("mkdocs", "build", cwd=tmp_path, env=OFFLINE).returncode == 0
    return tmp_path


def places(*args, cwd):
    return [(f["file"], f["line"], f["class"]) for f in report(*args, "--offline", cwd=cwd)["findings"]]


IN_README = [("README.md", 3, "missing"), ("README.md", 5, "missing")]
IN_CODE = [("src/errors.py", 2, "anchor"), ("src/errors.py", 3, "missing")]


def test_named_files_are_checked_against_the_build_and_alone(project):
    assert places("check", "src/errors.py", cwd=project) == IN_CODE
    assert places("check", "README.md", "./README.md", "src/errors.py", cwd=project) == IN_README + IN_CODE


def test_extra_files_join_the_check_of_the_site(project):
    assert places("check", cwd=project) == IN_README + IN_CODE
    done = run("mkdocs", "build", cwd=project, env={"LINKGUARD_OFFLINE": "1"})
    assert (done.returncode, "src/errors.py:2: error [anchor]" in done.stderr) == (1, True)


def test_fix_mends_them_like_any_other(project):
    linkguard("fix", "--apply", "--offline", cwd=project)
    assert (project / "README.md").read_text().endswith("[c](LICENSE)\n")
    assert f"# {SITE}guide/\n" in (project / "src/errors.py").read_text()


def test_fix_follows_a_renamed_page_and_a_renamed_file(project):
    text = "# Guide\n\n## Setup\n\n" + words("guide", 80)
    readme = f"[a]({SITE}guide/#setup) [b](docs/guide.md#setup) [c](NOTES.txt)\n"
    write(
        project,
        {"docs/guide.md": text, "NOTES.txt": words("notes", 80), "README.md": readme, ".gitignore": "site"},
    )
    for command in (
        "init -q",
        "add .",
        "commit -qm Start",
        "mv docs/guide.md docs/handbook.md",
        "mv NOTES.txt src",
    ):
        git(project, *command.split())
    run("mkdocs", "build", cwd=project, env=OFFLINE)
    linkguard("fix", "--apply", "--offline", cwd=project)
    assert (project / "README.md").read_text() == (
        f"[a]({SITE}handbook/#setup) [b](docs/handbook.md#setup) [c](src/NOTES.txt)\n"
    )
    assert f'FINE = "{SITE}handbook/#setup"' in (project / "src/errors.py").read_text()


def test_without_a_fresh_build_the_report_says_what_was_left(project):
    assert places("check", "--sources", "README.md", cwd=project) == IN_README[1:]
    write(project, {"docs/lost.md": "# Found\n"})
    done = linkguard("check", "README.md", cwd=project)
    assert (done.returncode, "README.md:3" in done.stdout) == (1, False)
    assert "older than its sources" in done.stdout and "needs a build (2)" in done.stdout
    assert done.stdout.endswith("Checked 1 link in 1 file.\n")


def test_code_cannot_be_checked_without_the_sites_address(tmp_path):
    [note] = check(tmp_path, {"a.py": f"URL = '{SITE}'"}, "a.py").notes
    assert "no site_url" in note


def test_a_baseline_and_since_excuse_them_like_any_other(tmp_path, serve):
    server = serve({"/": article()})
    old = f"[a](gone.md) [b]({server.url}/old)\n"
    settings = "extra_files = ['README.md']\nexternal_links.allow_private = true"
    write(tmp_path, {"site/index.html": "", "README.md": old, "linkguard.toml": settings})
    for command in ("init -q", "add .", "commit -qm Start"):
        git(tmp_path, *command.split())
    write(tmp_path, {"README.md": f"{old}\n[c]({server.url}/new)\n"})
    for subject in ("site", "README.md"):
        findings = report("check", subject, "--since", "HEAD", cwd=tmp_path)["findings"]
        assert [finding["excused"] for finding in findings] == [None, "since", None]
    linkguard("baseline", "site", cwd=tmp_path)
    for subject in ("site", "README.md"):
        found = report("check", subject, cwd=tmp_path)
        assert (found["summary"]["excused"], found["mended"]) == (3, [])


def test_outbound_links_are_asked_for_in_documents_only(tmp_path, serve):
    server = serve({"/": article()})
    files = {"README.md": f"See {server.url}/gone.", "a.py": f"API = '{server.url}/v1'"}
    write(tmp_path, files | {"linkguard.toml": "external_links.allow_private = true"})
    [finding] = report("check", *files, cwd=tmp_path)["findings"]
    assert (finding["file"], finding["line"], finding["class"]) == ("README.md", 1, "dead")
    assert "/v1" not in server.paths()


@pytest.mark.skipif(os.name == "nt", reason="makes symlinks")
def test_nothing_is_read_through_a_symlink_out_of_the_project(tmp_path):
    write(tmp_path, {"secret.md": "# Secret\n\n[x](secret-link)", "project/a.md": "[x](b.md#secres)"})
    (tmp_path / "project/b.md").symlink_to(tmp_path / "secret.md")
    done = linkguard("check", "a.md", "b.md", cwd=tmp_path / "project")
    assert "secret" not in done.stdout.lower() and "b.md was not checked" in done.stdout
    assert linkguard("check", "b.md", cwd=tmp_path / "project").returncode == 2


def test_a_snippet_that_every_page_gets_waits_for_the_build(tmp_path):
    config = "site_name: T\nmarkdown_extensions:\n- pymdownx.snippets: {auto_append: [parts/end.md]}\n"
    files = MKDOCS | {"mkdocs.yml": config, "parts/end.md": "[g](guide.md)\n"}
    assert check(tmp_path, files, "parts/end.md").findings == []
