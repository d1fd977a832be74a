"""What a partial clone lacks is fetched where that decides the outcome, and is otherwise unknown."""

import os

import pytest

from linkcore.git.history import Repository
from linkcore.git.objects import GitError

from support import clones
from support.checking import article
from support.forge import git
from support.projects import linkguard, program, report, write
from support.web import Reply

SETTINGS = {"linkguard.toml": "[external_links]\nallow_private = true\n", ".gitignore": ".cache\n"}


@pytest.fixture
def web(serve):
    return serve({"/": article()}, other=Reply(410))


@pytest.fixture
def partial(site, web, tmp_path):
    """A blobless clone of a branch that keeps one dead link and adds another."""
    site.commit({**SETTINGS, "a.md": f"[old]({web.url}/old)\n"})
    site.git("switch", "-c", "topic")
    site.commit({"a.md": f"[old]({web.url}/old)\n[new]({web.url}/new)\n"})
    site.git("config", "uploadpack.allowFilter", "true")
    site.git("config", "uploadpack.allowAnySHA1InWant", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", site.root.as_uri(), "partial")
    return tmp_path / "partial"


def since(root, *options):
    return report("check", "--sources", "--since", "origin/main", *options, cwd=root)


def test_since_fetches_the_old_versions_of_the_changed_files(partial):
    found = since(partial)
    assert ([f["excused"] for f in found["findings"]], found["notes"]) == (["since", None], [])


def test_where_they_cannot_be_fetched_a_dead_link_is_neither_blamed_nor_excused(partial):
    git(partial, "remote", "set-url", "origin", (partial / "gone").as_uri())
    write(partial, {"a.md": (partial / "a.md").read_text() + "An edit that is not committed.\n"})
    found = since(partial)
    assert [(f["severity"], f["excused"]) for f in found["findings"]] == [("warning", None)] * 2
    assert "partial clone" in found["notes"][0]


def test_a_clone_that_lacks_even_the_old_folders_claims_nothing(partial, site, tmp_path):
    git(tmp_path, "clone", "-q", "--filter=tree:0", site.root.as_uri(), "treeless")
    arguments = ("check", "--sources", "--since", "origin/main", "--format", "markdown")
    offline = linkguard(*arguments, "--offline", cwd=tmp_path / "treeless")
    assert (offline.returncode, "that it added are unknown" in offline.stdout) == (0, True)
    assert "- 1 outbound link added" in linkguard(*arguments, cwd=tmp_path / "treeless").stdout


@pytest.mark.skipif(os.name == "nt", reason="runs a POSIX shell")
def test_a_remote_that_never_answers_is_given_up_on(partial):
    git(partial, "config", "remote.origin.uploadpack", "sleep 600; :")
    write(partial, {"linkguard.toml": "deadline_s = 2\n" + SETTINGS["linkguard.toml"]})
    assert "partial clone" in since(partial)["notes"][0]


def test_nothing_is_fetched_offline_and_a_lacking_file_is_not_empty(partial):
    since(partial, "--offline")
    repository = Repository(partial)
    old, new, none = repository.ids_at([("origin/main", "a.md"), ("HEAD", "a.md"), ("HEAD", "no/b.md")])
    assert (repository.blobs([old, new]), none) == ([None, (partial / "a.md").read_bytes()], "")
    assert not repository.has_text("unheard of", "HEAD")
    with pytest.raises(GitError):
        repository.has_text("unheard of", "origin/main")


@pytest.mark.skipif(os.name == "nt", reason="runs a POSIX shell script")
def test_a_real_hook_in_a_linked_worktree(site, web, tmp_path):
    old, page = f"[old]({web.url}/old)", "manual/docs/a.md"
    files = {**SETTINGS, "mkdocs.yml": "site_name: T", "docs/a.md": old}
    site.commit({f"manual/{name}": text for name, text in files.items()})
    command = f"{program('linkguard')} check --sources --config manual/mkdocs.yml --since main"
    write(site.root, {".git/hooks/pre-commit": f"#!/bin/sh\nexec {command}\n"})
    (site.root / ".git/hooks/pre-commit").chmod(0o755)
    site.git("worktree", "add", "-b", "topic", str(tmp_path / "tree"))
    tree = write(tmp_path / "tree", {page: f"More words. {old}"})
    git(tree, "commit", "-qam", "Reword")
    with pytest.raises(AssertionError, match="1 error, 1 excused"):
        git(write(tree, {page: f"{old} [new]({web.url}/new)"}), "commit", "-qam", "Add")


def test_a_link_is_not_old_if_the_config_that_may_have_hidden_it_cannot_be_read(site, web, monkeypatch):
    config = "site_name: T\n"
    site.commit({**SETTINGS, "mkdocs.yml": config + "draft_docs: a.md", "docs/a.md": f"[a]({web.url}/a)"})
    site.git("switch", "-c", "topic")
    site.commit({"mkdocs.yml": config})
    monkeypatch.setattr(clones, "shape", "blobless")
    found = report("check", "--sources", "--since", "main", cwd=site.root, env={"GIT_NO_LAZY_FETCH": "1"})
    assert [(f["severity"], f["excused"]) for f in found["findings"]] == [("warning", None)]


def test_a_readme_may_link_to_what_a_sparse_checkout_leaves_out(site, clone):
    links = "[a](src/app.py) [b](src/) [c](src/notes.md#top-part) [d](src/App.py) [e](src/lost.py)"
    site.commit({"src/app.py": "", "src/notes.md": "# Top part", "README.md": links})
    findings = report("check", "--sources", "--offline", "README.md", cwd=site.root)["findings"]
    assert [(f["typed"], f["code"]) for f in findings] == [
        ("src/App.py", "repository-letter-case"),
        ("src/lost.py", "not-in-repository"),
    ]
