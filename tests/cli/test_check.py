import json
import os
import subprocess
import sys
import time

import pytest

from linkcore.report import FORMATS

from support.checking import article
from support.ctrl_c import Keyboard
from support.projects import linkguard, program, report, write
from support.web import Reply, redirect

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX's signals, limits, modes or terminals")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory limit, or its file names")
LOOPBACK = {"linkguard.toml": "external_links.allow_private = true\n"}
FILE = Reply(headers={"Content-Type": "application/pdf"})


def site(root, *links, **more):
    return write(
        root, {"site/index.html": "\n".join(f'<a href="{link}">x</a>' for link in links), **LOOPBACK, **more}
    )


def start(root, *args, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([program("linkguard"), "check", "site", *args], cwd=root, **options)


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")


def test_the_json_report_and_the_exit_status(tmp_path, serve):
    server = serve({"/old": redirect(301, "/new"), "/new": article()})
    site(tmp_path, "#", server.url + "/old")
    found = report("check", "site", cwd=tmp_path)
    expected = {
        "url": server.url + "/old",
        "class": "permanent",
        "severity": "notice",
        "file": "site/index.html",
        "line": 2,
        "pages": ["index.html"],
        "chain": [{"url": server.url + "/old", "status": 301}, {"url": server.url + "/new", "status": 200}],
        "final_url": server.url + "/new",
    }
    assert found["findings"][0].items() >= expected.items()
    assert (
        found["summary"].items() >= {"pages": 1, "checked": 2, "ok": 1, "permanent": 1, "ignored": 0}.items()
    )
    assert linkguard("check", "site", cwd=tmp_path).returncode == 0
    assert (
        linkguard("check", "site", "--fail-on", "notice", "-o", "out/r.sarif", cwd=tmp_path).returncode == 1
    )
    assert json.loads((tmp_path / "out/r.sarif").read_text())["version"] == "2.1.0"


@pytest.mark.parametrize(
    ("args", "files", "said"),
    [
        ([], {}, "name the folder of the built site"),
        (["none"], {}, "does not exist"),
        (["site/index.html", "site"], {}, "site is not a file"),
        (["site", "--config", "none.toml"], {}, "cannot read none.toml"),
        (["site"], {"linkguard.toml": "fail_on = never"}, "line 1"),
        (["site"], {"linkguard.toml": 'reports = ["a.doc"]'}, "cannot tell the format"),
        (["site", "--site-url", "acme.org"], {}, "`site_url` must be a URL"),
        (["site", "--since", "main"], {}, "git"),
        (["site", "-o", "site/index.html/r"], {}, "index.html"),
        ([], {"mkdocs.yml": "a: ["}, "cannot read"),
        ([], {"mkdocs.yml": "INHERIT: mkdocs.yml"}, "inherits from itself"),
        ([], {"mkdocs.yml": "docs_dir: 3"}, "wrong type"),
        (["."], {"mkdocs.yml": "site_name: A"}, "not its built site"),
        ([], {"pelicanconf.py": "1 / 0"}, "cannot run pelicanconf.py: ZeroDivisionError"),
        (["--sources", "site"], {"linkguard.toml": 'content = ["*.md"]'}, "no file"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(tmp_path, args, files, said):
    done = linkguard("check", *args, cwd=site(tmp_path, **files))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert said in done.stderr


def test_a_baseline_lets_only_new_rot_fail(tmp_path, serve):
    dead = serve({"/": article()}).url + "/gone"
    site(tmp_path, "old.pdf", dead)
    assert linkguard("baseline", "site", cwd=tmp_path).returncode == 0
    site(tmp_path, "#", dead, "old.pdf")
    assert linkguard("check", "site", cwd=tmp_path).returncode == 0
    site(tmp_path, dead, "new.zip")
    done = linkguard("check", "site", "--offline", cwd=tmp_path)
    assert (done.returncode, "Mended since the baseline: 1." in done.stdout) == (1, True)
    linkguard("baseline", "site", "--offline", cwd=tmp_path)
    assert linkguard("check", "site", cwd=tmp_path).returncode == 0


def test_offline_imports_nothing_for_the_web_and_writes_nothing(tmp_path):
    done = linkguard(
        "check",
        "site",
        "--offline",
        cwd=site(tmp_path, "https://a.org"),
        env={"PYTHONPROFILEIMPORTTIME": "1"},
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "selectolax" in imported
    assert not imported & {"requests", "sqlite3", "rich", "yaml", "jinja2"}
    assert not (tmp_path / ".cache").exists()


@posix
def test_a_terminal_gets_a_progress_bar(tmp_path, serve):
    ours, theirs = os.openpty()
    with start(
        site(tmp_path, serve(other=Reply(delay=1.5)).url), stderr=theirs, env={**os.environ, "TERM": "xterm"}
    ) as child:
        child.communicate()
    assert b"checking outbound links" in os.read(ours, 1 << 16)
    for end in (ours, theirs):
        os.close(end)


def test_four_builds_share_one_cache(tmp_path, serve):
    server = serve(other=FILE)
    site(tmp_path, *(f"{server.url}/{n}" for n in range(200)))
    children = [start(tmp_path, "--format", "json") for _ in range(4)]
    assert [json.loads(child.communicate()[0])["notes"] for child in children] == [[]] * 4
    assert report("check", "site", cwd=tmp_path)["summary"]["cached"] == 200


def test_ctrl_c_keeps_what_was_learned(tmp_path, serve):
    server = serve({"/a": FILE, "/slow": Reply(delay=60)})
    site(tmp_path, server.url + "/a", server.url + "/slow", "http://stuck.test/")
    (tmp_path / "linkguard.toml").write_text(LOOPBACK["linkguard.toml"] + 'hosts."127.0.0.1".concurrency = 1')
    keyboard = Keyboard(tmp_path)
    child = start(tmp_path, "--format", "json", env=keyboard.env)
    wait_until(lambda: "/slow" in server.paths())
    keyboard.interrupt(child)
    summary = json.loads(child.communicate(timeout=9)[0])["summary"]
    assert (child.returncode, summary["ok"], summary["deferred"]) == (130, 1, 2)
    assert report("check", "site", cwd=site(tmp_path, server.url + "/a"))["summary"]["requests"] == 0


@posix
@pytest.mark.parametrize("statements", range(1, 60, 7))
def test_kill_9_within_a_write_costs_nothing_but_that_write(tmp_path, serve, statements):
    server = serve(other=FILE)
    site(tmp_path, *(f"{server.url}/{n}" for n in range(15)))
    dying = f"""if True:
        import itertools, os, sqlite3
        from linkcore.cli import main
        connect, count = sqlite3.connect, itertools.count(1)
        def traced(*args, **options):
            db = connect(*args, **options)
            db.set_trace_callback(lambda _: next(count) == {statements} and os.kill(os.getpid(), 9))
            return db
        sqlite3.connect = traced
        main()"""
    assert subprocess.run([sys.executable, "-c", dying, "check", "site"], cwd=tmp_path).returncode == -9
    found = report("check", "site", cwd=tmp_path)
    assert (found["summary"]["ok"], found["notes"]) == (15, [])


def limited(kind, value):
    import resource

    return {"preexec_fn": lambda: resource.setrlimit(getattr(resource, kind), (value, value))}


@posix
def test_few_open_files(tmp_path, serve):
    servers = [serve(other=Reply(headers=FILE.headers, delay=0.02)) for _ in range(30)]
    site(tmp_path, *(f"{server.url}/{n}" for server in servers for n in range(10)))
    found = report("check", "site", cwd=tmp_path, **limited("RLIMIT_NOFILE", 32))
    assert (found["summary"]["ok"], found["notes"]) == (300, [])


@posix
def test_a_full_disk(tmp_path, serve):
    found = report("check", "site", cwd=site(tmp_path, serve(other=FILE).url), **limited("RLIMIT_FSIZE", 100))
    assert found["summary"]["ok"] == 1
    assert [note.split(" at ")[0] for note in found["notes"]] == [
        "went on without the cache",
        "went on without the history",
    ]


def as_mortal(root, *args):
    """Root reads and writes anything, unless it gives up the right to."""
    mortal = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    done = subprocess.run(
        [*mortal, program("linkguard"), "check", "site", *args], cwd=root, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr
    return done


@posix
def test_a_read_only_cache_still_answers(tmp_path, serve):
    server = serve(other=FILE)
    report("check", "site", cwd=site(tmp_path, server.url + "/a"))
    site(tmp_path, server.url + "/a", server.url + "/b")
    for file in (tmp_path / ".cache/linkguard").iterdir():
        file.chmod(0o444)
    done = as_mortal(tmp_path)
    assert (done.returncode, done.stdout.count("readonly database"), server.paths()) == (0, 2, ["/a", "/b"])


@posix
@pytest.mark.parametrize(("name", "status"), [("site/b/c.html", 1), ("site/b", 2)])
def test_what_cannot_be_read_never_passes(tmp_path, name, status):
    site(tmp_path, **{"site/b/c.html": ""})
    (tmp_path / name).chmod(0)
    done = as_mortal(tmp_path)
    (tmp_path / name).chmod(0o700)
    assert (done.returncode, "Permission denied" in done.stdout + done.stderr) == (status, True)


@linux
@pytest.mark.parametrize("format", ["text", "json", "html"])
def test_other_scripts_in_an_ascii_locale(tmp_path, format):
    site(
        tmp_path,
        "мой сайт/頁.html#é",
        "caf%E9.html",
        **{"site/мой сайт/頁.html": '<a id="é" href="нет">', "site/caf\udce9.html": ""},
    )
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = linkguard("check", "site", "--format", format, cwd=tmp_path, env=ascii_only)
    assert (done.returncode, "Failed: 1 error." in done.stdout + done.stderr) == (1, True)
    if format == "json":
        assert [(f["file"], f["line"]) for f in json.loads(done.stdout)["findings"]] == [
            ("site/мой сайт/頁.html", 1)
        ]


@pytest.mark.parametrize("format", FORMATS)
def test_a_console_that_is_not_utf8(tmp_path, format):
    site(tmp_path, "#設定")
    env = {**os.environ, "PYTHONIOENCODING": "cp1252", "GITHUB_ACTIONS": "true"}
    child = start(tmp_path, "--format", format, env=env)
    output = b"".join(child.communicate())
    assert (child.returncode, b"Traceback" in output) == (1, False)
    assert "anchor::#設定".encode() in output  # the runner reads annotations as UTF-8


@posix
def test_output_follows_no_symlink_out_of_the_project(tmp_path):
    write(tmp_path, {"victim": "mine"})
    project = site(tmp_path / "project", "#")
    (project / "links.md").symlink_to(tmp_path / "victim")
    done = linkguard("check", "site", "-o", "links.md", cwd=project)
    assert (done.returncode, (tmp_path / "victim").read_text()) == (2, "mine")


@pytest.mark.parametrize(("link", "status"), [("#", 0), ("gone", 1)])
def test_a_closed_pipe_changes_no_status(tmp_path, link, status):
    with start(site(tmp_path, link)) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", status)


@linux
def test_a_huge_page_is_refused_without_being_read(tmp_path):
    os.truncate(site(tmp_path) / "site/index.html", 3 << 30)
    done = linkguard("check", "site", cwd=tmp_path, **limited("RLIMIT_AS", 1 << 30))
    assert (done.returncode, "larger than the limit of 64 MB" in done.stdout) == (1, True)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_shell_completion(tmp_path, shell):
    words = {"COMP_WORDS": "linkguard check --off", "COMP_CWORD": "--off" if shell == "fish" else "2"}
    assert (
        "--offline"
        in linkguard(cwd=tmp_path, env={"_LINKGUARD_COMPLETE": f"{shell}_complete", **words}).stdout
    )


def test_a_bare_list_of_findings_does_not_hide_that_nothing_was_checked(tmp_path):
    write(tmp_path, {"site/index.html": '<a href="https://no-network.org/">x</a>'})
    done = linkguard("check", "site", "-q", "--format", "gitlab", cwd=tmp_path)
    assert (done.returncode, "most links are unchecked" in done.stderr) == (0, True)
