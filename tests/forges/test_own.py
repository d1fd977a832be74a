"""Links into the project's own repository, judged by its clone."""

import os

import pytest

from linkcore.generators.base import Project
from linkcore.run.check import check
from linkcore.settings import load_settings
from linkcore.verdict.repository import RepositoryCode

from support.checking import ALLOW_LOOPBACK, check_links, classes
from support.clones import as_cloned
from support.forge import git
from support.projects import report, run, write
from support.web import Reply

pytestmark = pytest.mark.usefixtures("clone")

MAIN = "/blob/main/src/"


class Work:
    """A clone of acme/widget on a topic branch."""

    def __init__(self, tmp_path, forge):
        self.forge, self.url = forge, forge.url + "/acme/widget"
        self.remote = forge.repositories["acme/widget"]
        self.root = tmp_path / "work"
        git(tmp_path, "clone", "-q", self.remote.folder, self.root)
        self.git("remote", "set-url", "origin", self.url + ".git")
        self.git("checkout", "-qb", "topic")

    def git(self, *arguments):
        return git(self.root, *arguments).decode().strip()

    def commit(self, files=()):
        write(self.root, {".gitignore": "site\n", **dict(files)})
        self.git("add", "-A")
        self.git("commit", "-qm", "change")

    def change(self):
        """Adds new.py, removes file1.py and moves file2.py."""
        self.git("rm", "-q", "src/file1.py")
        self.git("mv", "src/file2.py", "src/moved.py")
        self.commit({"src/new.py": "one\ntwo\n"})

    def push_to_a_fork(self):
        """The origin becomes me/widget, which has a commit on topic that acme/widget lacks. Returns it."""
        self.git("remote", "set-url", "origin", "git@forge.test:me/widget.git")
        self.commit()
        self.git("update-ref", "refs/remotes/origin/topic", "HEAD")
        return self.git("rev-parse", "HEAD")

    def become_shallow(self, ref, depth=1):
        """As CI fetches: one commit, under this name."""
        source, self.root = self.root, self.root.with_name("ci")
        git(source, "init", "-q", self.root)
        self.git("remote", "add", "origin", self.url)
        self.git("fetch", "-q", f"--depth={depth}", "--no-tags", source.as_uri(), f"HEAD:{ref}")
        self.git("checkout", "-q", "--detach", ref)

    def findings(self, *paths, repo_url=None):
        write(self.root, {"site/index.html": "".join(f'<a href="{self.url}{path}">x</a>' for path in paths)})
        project = Project(root=self.root, site_dir=self.root / "site", repo_url=repo_url or self.url)
        with as_cloned(self.root):
            found = check(project, load_settings(("test", ALLOW_LOOPBACK))).findings
        return {finding.url.removeprefix(self.url): finding for finding in found}

    def kinds(self, *paths, **options):
        found = self.findings(*paths, **options)
        return [found[path].kind if path in found else "ok" for path in paths]


@pytest.fixture
def work(tmp_path, forge):
    return Work(tmp_path, forge)


@pytest.mark.parametrize("shape", ["github", "gitlab", "gitea"])
def test_commits_tags_and_files_need_no_request(work, shape, clone):
    commit = work.remote.commits[0 if clone == "shallow" else 1]
    file, tag, mark = {
        "github": ("/blob/", "/releases/tag/", ""),
        "gitlab": ("/-/blob/", "/-/tags/", "/-"),
        "gitea": ("/src/branch/", "/releases/tag/", ""),
    }[shape]
    paths = [
        f"{mark}/commit/{commit}",
        f"{mark}/commit/{commit[:7]}",
        f"{mark}/compare/v1.0.0...HEAD",
        tag + "v1.1.0",
    ]
    paths += [f"{file}{ref}/src/file0.py#L5" for ref in ("main", "v1.0.0", commit)]
    assert (work.findings(*paths), work.forge.log) == ({}, [])


def test_the_remotes_name_the_repository_where_no_config_does(work):
    work.git("remote", "set-url", "origin", work.url.replace("://", "://me:password@") + ".git")
    assert (work.findings(MAIN + "file0.py", repo_url="-"), work.forge.log) == ({}, [])


def test_what_only_this_clone_has_is_not_cleared(work):
    work.commit({"site/ignored.py": ""})
    paths = [
        f"/commit/{work.git('rev-parse', 'HEAD')}",
        "/tree/topic",
        "/blob/main/site/ignored.py",
        MAIN + "FILE0.py",
    ]
    assert work.kinds(*paths) == ["dead"] * 4


@pytest.mark.parametrize("state", ["branch", "detached", "uncommitted", "fork"])
def test_a_link_to_the_default_branch_is_judged_as_after_the_merge(work, state, clone):
    if (clone, state) == ("sparse", "uncommitted"):
        pytest.skip("a file that is not checked out cannot be edited")
    work.change()
    if state == "detached":
        work.git("checkout", "-q", "--detach")
    elif state == "uncommitted":
        work.git("reset", "-q", "HEAD~")
    elif state == "fork":
        work.git("remote", "set-url", "origin", "git@forge.test:me/widget.git")
    names = ["file0.py", "new.py#L2", "new.py#L1-L3", "file1.py", "file2.py?plain=1#L2", "lost.py"]
    found = work.findings(*(MAIN + name for name in names), "/blob/v1.0.0/src/file1.py")
    too_short = {} if clone == "sparse" else {"new.py#L1-L3": "remote-anchor"}  # which takes the file
    assert {path.removeprefix(MAIN): finding.kind for path, finding in found.items()} == too_short | {
        "file1.py": "suspect",
        "file2.py?plain=1#L2": "suspect",
        "lost.py": "dead",
    }
    assert found[MAIN + names[4]].fix.url == f"{work.url}{MAIN}moved.py?plain=1#L2"


def test_a_fork_finds_commits_behind_the_tips_that_the_host_lists(work, clone):
    git(work.remote.folder, "update-ref", "-d", "refs/tags/v1.1.0")
    work.git("remote", "set-url", "origin", "git@forge.test:me/widget.git")
    work.commit()
    behind, own = work.remote.commits[1], work.git("rev-parse", "HEAD")
    assert work.kinds(*(f"/commit/{sha}" for sha in (behind, behind[:7], behind[:9], own))) == ["ok"] * 3 + [
        "dead"
    ]
    assert any(behind[:7] in path for path in work.forge.paths()) == (clone == "shallow")


@pytest.mark.parametrize(
    "path", ["/releases/tag/nightly", "/compare/main...topic", "/blob/topic/src/file0.py"]
)
def test_what_only_a_fork_has_is_not_cleared(work, path):
    work.push_to_a_fork()
    work.git("tag", "nightly", "main")
    assert work.kinds(path) == ["dead"]


def test_a_fork_s_commit_is_not_remembered_as_pushed(work):
    path = f"/commit/{work.push_to_a_fork()}"
    assert work.kinds(path) == ["dead"]
    work.git("remote", "add", "upstream", work.url)
    assert work.kinds(path) == ["dead"]


def test_a_file_that_only_shares_the_name_of_a_removed_one_is_a_guess(work, clone):
    work.git("rm", "-q", "src/file1.py")
    work.commit({"tools/file1.py": "print('Uploading the wheels')\n"})
    fix = work.findings(MAIN + "file1.py")[MAIN + "file1.py"].fix
    guess = (f"{work.url}/blob/main/tools/file1.py", True, "only the name is the same")
    assert (fix and (fix.url, fix.guess, fix.doubt)) == (None if clone in ("blobless", "sparse") else guess)


def test_a_folder_that_the_branch_adds_or_empties(work):
    work.git("mv", "src", "lib")
    assert work.kinds("/tree/main/lib", "/tree/main/src/") == ["ok", "suspect"]


def test_a_folder_that_loses_one_file_is_still_there(work):
    work.git("rm", "-q", "src/file1.py")
    work.commit()
    assert work.kinds("/tree/main/src") == ["ok"]


def test_an_anchor_is_still_sought_unless_the_branch_changes_the_file(work):
    work.commit({"src/file1.py": "changed"})
    assert work.kinds(MAIN + "file0.py#new", MAIN + "file1.py#new") == ["remote-anchor", "unverifiable"]


@pytest.mark.parametrize(
    ("ref", "kinds"),
    [
        ("refs/remotes/pull/7/merge", ["ok", "ok", "suspect", "dead"]),
        ("refs/remotes/origin/topic", ["ok", "unverifiable", "unverifiable", "dead"]),
        ("refs/remotes/origin/release-1.x", ["ok", "dead", "ok", "dead"]),
        ("refs/tags/v0.9.1", ["ok", "dead", "ok", "dead"]),
    ],
)
def test_a_shallow_clone(work, ref, kinds):
    work.change()
    work.become_shallow(ref)
    assert work.kinds(*(MAIN + name for name in ("file0.py", "new.py", "file1.py", "lost.py"))) == kinds


@pytest.mark.parametrize("has", ["the branch's commits", "the default branch"])
@pytest.mark.parametrize("clone", ["full"])  # it cuts the history itself
def test_a_shallow_clone_that_can_show_what_the_branch_did(work, has):
    work.change()
    work.become_shallow("refs/remotes/origin/topic", depth=2 if has == "the branch's commits" else 1)
    if has == "the default branch":
        work.git("fetch", "-q", "--depth=1", work.remote.folder.as_uri(), "main:refs/remotes/origin/main")
    found = work.findings(MAIN + "file1.py", MAIN + "file2.py", MAIN + "file0.py#L900", MAIN + "file0.py#L1")
    assert [finding.kind for finding in found.values()].count("suspect") == 2
    assert found[MAIN + "file0.py#L900"].kind == "remote-anchor"
    assert len(found) == 3


def test_a_trial_merge_that_is_checked_out_by_its_id(work, monkeypatch):
    work.change()
    work.git("checkout", "-q", "main")
    work.git("merge", "-q", "--no-ff", "-m", "trial", "topic")
    work.become_shallow("refs/pipelines/7")
    monkeypatch.setenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")
    assert work.kinds(MAIN + "new.py", MAIN + "file1.py") == ["ok", "suspect"]


def test_a_shallow_clone_asks_which_branch_is_the_default(work):
    work.become_shallow("refs/remotes/origin/topic")
    assert work.kinds("/blob/master/src/file0.py") == ["dead"]


@pytest.mark.parametrize("sign", ["name", "tag", "pull request"])
def test_an_old_release_branch_will_not_be_merged(work, monkeypatch, sign):
    work.git("reset", "-q", "--hard", "v1.0.0")
    work.change()
    if sign == "name":
        work.git("branch", "-m", "stable/1.0")
    elif sign == "tag":
        work.git("tag", "v1.0.1")
    else:
        monkeypatch.setenv("GITHUB_BASE_REF", "old")
    assert work.kinds(MAIN + "new.py", MAIN + "file1.py") == ["dead", "ok"]


@pytest.mark.parametrize("is_shallow", [False, True])
def test_a_release_s_own_tag_fails_no_build(work, is_shallow):
    if is_shallow:
        work.become_shallow("refs/remotes/origin/topic")
    coming = ["/releases/tag/v1.3.0", "/compare/v1.2.0...v1.3.0", "/releases/download/v1.3.0/a.zip"]
    wrong = ["/releases/tag/v1.7.0", "/releases/tag/1.3.0", "/releases/download/v1.2.0/a.zip"]
    assert work.kinds(*coming, *wrong) == ["unverifiable"] * 3 + ["dead"] * 3


def test_a_tag_that_is_made_but_not_pushed(work):
    work.git("tag", "-am", "release", "v5.0.0")
    assert work.kinds("/releases/tag/v5.0.0", "/releases/download/v5.0.0/a.zip") == ["ok", "unverifiable"]


@pytest.mark.parametrize("count", [1, 9])
def test_a_private_repository_of_our_own_is_not_dead(work, count):
    work.remote.private = True
    for _ in range(2):
        asked_before = len(work.forge.log)
        found = work.findings(MAIN + "file0.py", *(f"/issues/{n + 1}" for n in range(count)))
        assert [(f.code, f.severity) for f in found.values()] == [(RepositoryCode.PRIVATE, "notice")] * count
    assert "/acme/widget/issues/9" not in work.forge.paths()
    assert len(work.forge.log) == asked_before


def test_a_dead_link_of_our_own_is_settled_before_the_deadline(work, serve):
    slow = serve(other=Reply(delay=60)).url
    result = check_links(work.root, work.url + "/issues/99", slow, deadline_s=10)
    assert classes(result) == {work.url + "/issues/99": "dead", slow: "unverifiable"}


def test_a_repo_url_that_no_remote_bears_out_is_one_warning(work):
    work.url = work.forge.url + "/acme/wigdet"
    assert [finding.severity for finding in work.findings("", "/issues/1").values()] == ["warning", "notice"]


def mkdocs_project(work, edit_uri, theme="mkdocs"):
    plugin = "- linkguard: {external_links: {allow_private: true}, ignore: ['^https?://(?!forge)']}\n"
    config = f"site_name: t\ntheme: {theme}\nrepo_url: {work.url}\nedit_uri: {edit_uri}\nplugins:\n{plugin}"
    work.commit(
        {"mkdocs.yml": config, **{f"docs/{name}.md": f"# {name}\n" for name in ("index", "a", "b", "c")}}
    )


@pytest.mark.parametrize(
    ("edit_uri", "warnings"), [("edit/main/docs/", 0), ("edit/main/doc/", 1), ("edit/master/docs/", 1)]
)
def test_a_wrong_edit_uri_is_one_warning(work, edit_uri, warnings):
    mkdocs_project(work, edit_uri)
    run("mkdocs", "build", cwd=work.root)
    found = report("check", cwd=work.root)["findings"]
    assert [(f["severity"], f["file"], f["line"]) for f in found] == [("warning", "mkdocs.yml", 4)] * warnings


def test_edit_links_that_the_theme_does_not_show_are_left_alone(work):
    write(work.root, {"bare/main.html": "{{ page.content }}"})
    mkdocs_project(work, "edit/master/docs/", theme="{name: null, custom_dir: bare}")
    assert (run("mkdocs", "build", "--strict", cwd=work.root).returncode, work.forge.log) == (0, [])


def test_fix_follows_the_rename(work):
    mkdocs_project(work, "''")
    work.change()
    work.commit({"docs/a.md": f"[code]({work.url}{MAIN}file2.py#L2)\n"})
    run("mkdocs", "build", cwd=work.root)
    report("fix", "--apply", cwd=work.root)
    assert (work.root / "docs/a.md").read_text() == f"[code]({work.url}{MAIN}moved.py#L2)\n"


@pytest.mark.skipif(os.name == "nt", reason="symlinks need a privilege")
def test_no_file_is_read_through_a_symlink_that_leads_out(work, tmp_path):
    write(tmp_path, {"outside.txt": "one\n"})
    (work.root / "src/link.py").symlink_to(tmp_path / "outside.txt")
    assert work.findings(MAIN + "link.py#L9") == {}
