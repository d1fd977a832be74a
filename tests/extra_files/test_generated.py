"""The pre-commit hook's command, in a project whose hooks or plugins may add pages."""

import shutil

import pytest

from support.projects import report, run, write

CONFIG = "site_name: T\nhooks: [make.py]\nplugins: [linkguard]\n"
HOOK = """from mkdocs.structure.files import File
def on_files(files, config):
    for name in ("changes.md", "api/tool.md"):
        files.append(File.generated(config, name, content="# Made"))
"""


@pytest.fixture
def project(tmp_path):
    files = {
        "mkdocs.yml": CONFIG,
        "make.py": HOOK,
        "docs/index.md": "",
        "docs/de/guide.en.md": "",
        "NOTES.md": "",
    }
    assert run("mkdocs", "build", cwd=write(tmp_path, files), env={"LINKGUARD_OFFLINE": "1"}).returncode == 0
    return tmp_path


def hook(root, link):
    """Returns the classes found, the numbers of links checked and unchecked, and the notes."""
    found = report(
        "check", "--sources", "--offline", "docs/a.md", cwd=write(root, {"docs/a.md": f"[x]({link})"})
    )
    counts = found["summary"]["checked"], found["summary"]["unchecked"]
    return [finding["class"] for finding in found["findings"]], counts, " ".join(found["notes"])


def test_the_record_of_the_last_build_tells_what_is_generated(project):
    shutil.rmtree(project / "site")
    write(project, {"mkdocs.yml": CONFIG + "nav: [index.md, a.md]\n"})
    assert hook(project, "no-such-page.md") == (["missing"], (1, 0), "")
    for link in ("index.md", "changes.md", "api/tool.md"):
        assert hook(project, link) == ([], (1, 0), "")


def test_it_says_why_it_cannot_judge_a_link(project):
    assert hook(project, "typo/guide.md")[0] == ["missing"]
    rewrite = (
        "def on_page_markdown(text, **_):\n    return text.replace('HELP.md', 'https://acme.org/HELP.md')\n"
    )
    write(project, {"make.py": HOOK + rewrite, "docs/index.md": "[h](HELP.md)"})
    run("mkdocs", "build", cwd=project, env={"LINKGUARD_OFFLINE": "1"})
    reasons = {
        "api/new.md": "that folder",
        "HELP.md": "rewrite",
        "../NOTES.md": "rewrite",
        "guide.md": "elsewhere",
    }
    for link, why in reasons.items():
        classes, counts, note = hook(project, link)
        assert (classes, counts, "the hook make.py" in note, why in note) == ([], (0, 1), True, True)


def test_a_dead_link_that_the_last_build_had_is_still_found(project):
    run("mkdocs", "build", cwd=write(project, {"docs/a.md": "[x](lost.md)"}), env={"LINKGUARD_OFFLINE": "1"})
    assert hook(project, "lost.md")[0] == ["missing"]


@pytest.mark.parametrize(
    "change",
    [{"make.py": HOOK + "# Edited\n"}, {"mkdocs.yml": CONFIG.replace("[link", "[gen-files, link")}, None],
)
def test_a_record_of_other_code_or_none_shows_nothing(project, change):
    if change is None:
        shutil.rmtree(project / ".cache")
    classes, counts, note = hook(write(project, change or {}), "no-such-page.md")
    assert (classes, counts, "only a full MkDocs build" in note) == ([], (0, 1), True)
    assert hook(project, "index.md") == ([], (1, 0), "")


def test_with_no_hook_a_file_outside_the_sources_is_no_page(tmp_path):
    write(tmp_path, {"mkdocs.yml": "site_name: T\n", "NOTES.md": ""})
    assert hook(tmp_path, "../NOTES.md")[0] == ["suspect"]
