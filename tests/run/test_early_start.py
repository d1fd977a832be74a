"""The work beside the build changes when things are done, and nothing else."""

import json
import subprocess
import sys
import time

import pytest

from support.checking import article
from support.ctrl_c import Keyboard
from support.projects import program, run, write
from support.web import Reply, redirect

pytestmark = pytest.mark.parametrize("generator", ["mkdocs", "pelican"])

# Each is the last thing that a build does before the check, with `settle(folder)` from the test.
HOOK = "def on_post_build(config):\n    settle(config.site_dir)\n"
PLUGIN = """
from pelican import signals
def end(pelican):
    settle(pelican.output_path)
signals.finalized.connect(end)
"""
NOTHING = "def settle(folder):\n    pass\n"
REWRITE = """
import pathlib, time
def settle(folder):
    time.sleep(0.5)  # so that the pages have been read as they first were
    for page in pathlib.Path(folder).rglob("*.html"):
        page.write_text(page.read_text().replace('id="here"', 'id="gone"').replace("/late-a", "/late-b"))
"""
# Holds the build between two pages until the server has been asked, or else for two seconds.
PAUSE = """
import os, time
def pause():
    for _ in range(400 if os.path.exists("expected") else 40):
        if not os.path.exists("asked"):
            time.sleep(0.05)
    open("paused", "w").write(str(os.path.exists("asked")))
def on_post_page(output, page, config):
    time.sleep(0.03)
    if page.file.name == "z":
        pause()
def written(path, context):
    time.sleep(0.03)
    if path.endswith("tags.html"):
        pause()
if __name__ == "pelicanconf":
    from pelican import signals
    signals.content_written.connect(written)
"""
# Each takes a part out of the text, as plugins that encrypt pages or strip sections do.
STRIP = """
import re
def on_page_markdown(text, **_):
    return re.sub("(?s)SECRET.*?END", "", text)
def strip(content):
    content._content = on_page_markdown(content._content or "")
if __name__ == "pelicanconf":
    signals.content_object_init.connect(strip)
"""
STRIP_AT_THE_END = """
import pathlib, re
def settle(folder):
    for page in pathlib.Path(folder).rglob("*.html"):
        page.write_text(re.sub("(?s)SECRET.*?END", "", page.read_text()))
"""
CHILDREN = """
import os, pathlib
def children():
    return pathlib.Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
"""
has_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")


def project(root, generator, text, ending=NOTHING, draft="", **options):
    """Returns the command that builds it."""
    options |= {
        "ignore": ["^https://(?!site)", "/ignored"],
        "external_links": {"allow_private": True, "timeout_ms": 200_000},
    }
    options["reports"] = ["report.json"]
    has_last_step = "def settle" in ending
    if generator == "mkdocs":
        config = {
            "site_name": "t",
            "hooks": ["hook.py"],
            "draft_docs": "draft.md",
            "plugins": [{"linkguard": options}],
        }
        files = {"mkdocs.yml": json.dumps(config), "hook.py": ending + HOOK * has_last_step}
        write(
            root, {**files, "docs/index.md": text, "docs/draft.md": draft, "docs/y.md": "", "docs/z.md": ""}
        )
        return ["mkdocs", "build"]
    config = f'PATH = "content"\nTHEME = "simple"\nTIMEZONE = "UTC"\nPLUGINS = ["pelican_linkguard"]\nLINKGUARD = {options}\n'
    head = "Title: {}\nDate: 2020-01-02\nStatus: {}\n\n"
    posts = {
        "content/a.md": head.format("A", "published") + text,
        "content/b.md": head.format("B", "draft") + draft,
    }
    write(
        root,
        {"pelicanconf.py": config + ending + PLUGIN * has_last_step, "content/untitled.md": draft, **posts},
    )
    return ["pelican"]


def outcome(root, command, **options):
    done = run(*command, cwd=root, **options)
    assert "Traceback" not in done.stderr, done.stderr
    result = json.loads((root / "report.json").read_text())
    return done.returncode, result["findings"], result["summary"]["checked"]


@pytest.mark.parametrize("ending", [NOTHING, REWRITE], ids=["plain", "rewritten at the end"])
def test_the_findings_are_those_of_a_check_afterwards(tmp_path, serve, generator, ending):
    routes = {"/": article(), "/ok": article(), "/late-a": article(), "/old": redirect(301, "/ok")}
    web = serve(routes, other=Reply(410))
    links = [f"{web.url}/{path}" for path in ("ok", "ok#lost", "old", "gone", "late-a")] + [
        "#here",
        "lost.html",
    ]
    text = '<h2 id="here">Here</h2>\n\n' + "\n\n".join(f"[a]({link})" for link in links)
    early, late = (
        outcome(tmp_path / str(on), project(tmp_path / str(on), generator, text, ending, early_start=on))
        for on in (True, False)
    )
    assert early == late
    expected = ["dead", "missing", "permanent", "remote-anchor"] + (
        ["anchor", "dead"] if ending == REWRITE else []
    )
    assert sorted(found["class"] for found in early[1]) == sorted(expected)


@pytest.fixture
def web(tmp_path, serve):
    def note(request):
        (tmp_path / "asked").touch()
        return Reply(200, headers={"Content-Type": "application/pdf"})

    return serve(other=note)


def test_links_are_asked_during_the_build_once_and_only_if_the_site_has_them(tmp_path, web, generator):
    never = f"[a]({web.url}/ignored) `[a]({web.url}/code)` SECRET [a]({web.url}/stripped) END\n\n"
    never += f"<div>\n[a]({web.url}/plain-text)\n</div>\n\n[unused]: {web.url}/unused\n"
    text = f"[a]({web.url}/ok)\n\n{never}"
    command = project(tmp_path, generator, text, PAUSE + STRIP, f"[a]({web.url}/draft)")
    assert outcome(write(tmp_path, {"expected": ""}), command)[:2] == (0, [])
    assert (web.paths(), (tmp_path / "paused").read_text()) == (["/ok"], "True")


def test_nothing_is_asked_early_where_an_unknown_last_step_may_change_the_pages(tmp_path, web, generator):
    text = f"[a]({web.url}/ok) SECRET [a]({web.url}/stripped) END"
    assert outcome(tmp_path, project(tmp_path, generator, text, PAUSE + STRIP_AT_THE_END))[:2] == (0, [])
    assert web.paths() == ["/ok"]


def test_a_page_that_will_be_replaced_or_is_not_checked_is_not_asked_about(tmp_path, web, generator):
    ignored = {"ignore_pages": ["docs/index.md", "content/a.md", "category/*"], "fail_on": "never"}
    command = project(tmp_path, generator, f"[a]({web.url}/on-an-ignored-page)", PAUSE, **ignored)
    if generator == "mkdocs":
        config = json.loads((tmp_path / "mkdocs.yml").read_text())
        config["plugins"].append({"redirects": {"redirect_maps": {"old.md": "y.md"}}})
        write(tmp_path, {"mkdocs.yml": json.dumps(config), "docs/old.md": f"[a]({web.url}/overwritten)"})
    else:
        future = f"Title: Soon\nDate: 2999-01-02\n\n[a]({web.url}/future)"
        config = (tmp_path / "pelicanconf.py").read_text() + "WITH_FUTURE_DATES = False\n"
        config += 'STATIC_PATHS = ["x.txt"]\nEXTRA_PATH_METADATA = {"x.txt": {"path": "replaced.html"}}\n'
        config += 'DIRECT_TEMPLATES = ["tags"]\n'  # the index would repeat the links
        replaced = f"Title: Replaced\nDate: 2020-01-02\n\n[a]({web.url}/overwritten)"
        posts = {"content/soon.md": future, "content/replaced.md": replaced, "content/x.txt": ""}
        write(tmp_path, {"pelicanconf.py": config, **posts})
    assert (outcome(tmp_path, command)[0], web.log) == (0, [])


def test_a_slow_link_that_is_asked_early_does_not_keep_a_dead_one_from_being_found(
    tmp_path, serve, generator
):
    slow, dead = serve(other=Reply(delay=200)), serve(other=Reply(410))
    command = project(tmp_path, generator, f"[a]({slow.url}/slow)", PAUSE, deadline_s=4)
    last = "docs/z.md" if generator == "mkdocs" else "content/pages/z.md"
    status, findings, _ = outcome(write(tmp_path, {last: f"Title: Z\n\n[a]({dead.url}/gone)"}), command)
    assert (status, sorted(found["class"] for found in findings)) == (1, ["dead", "unverifiable"])


def test_a_quiet_build_still_says_that_most_links_are_unchecked(tmp_path, serve, generator):
    web = serve(other=Reply(403, headers={"cf-mitigated": "challenge"}))
    text = " ".join(f"[a]({web.url}/{n})" for n in range(20))
    done = run(*project(tmp_path, generator, text), "-q", cwd=tmp_path)
    assert (done.returncode, "Passed, but most " in done.stderr) == (0, True)


def test_nothing_is_asked_offline(tmp_path, serve, generator):
    web = serve()
    command = project(tmp_path, generator, f"[a]({web.url}/ok)", REWRITE, offline=True)
    assert (outcome(tmp_path, command)[0], web.log) == (0, [])


@has_proc
def test_a_companion_that_dies_costs_only_time(tmp_path, generator):
    ending = CHILDREN + "def settle(folder):\n    [child] = children()\n    os.kill(int(child), 9)\n"
    status, findings, _ = outcome(tmp_path, project(tmp_path, generator, "[a](#lost)", ending))
    assert (status, [found["class"] for found in findings]) == (1, ["anchor"])


@has_proc
def test_a_companion_that_stops_answering_is_left_behind(tmp_path, serve, generator):
    ending = CHILDREN + "def settle(folder):\n    os.kill(int(children()[0]), 19)\n"
    command = project(tmp_path, generator, f"[a]({serve(other=Reply(410)).url}/gone)", ending, deadline_s=12)
    # More than a pipe holds, so that telling the companion of the build's end cannot finish either.
    status, findings, _ = outcome(tmp_path, command, env={"LARGE": "x" * 100_000})
    assert (status, [found["class"] for found in findings]) == (1, ["dead"])


def test_the_companion_imports_nothing_of_the_project(tmp_path, generator):
    ending = "import os, sys\nsys.path.insert(0, os.path.abspath('src'))\nos.environ['PYTHONPATH'] += os.pathsep + 'src'\n"
    command = project(tmp_path, generator, "[a](#lost)", ending)
    write(tmp_path, {"src/types.py": "open('imported', 'w')"})
    assert (outcome(tmp_path, command)[0], (tmp_path / "imported").exists()) == (1, False)


def test_with_no_process_to_spare_the_build_checks_by_itself(tmp_path, generator):
    ending = NOTHING + "import sys\nsys.executable = 'no-such-python'\n"
    status, findings, _ = outcome(tmp_path, project(tmp_path, generator, "[a](#lost)", ending))
    assert (status, [found["class"] for found in findings]) == (1, ["anchor"])


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@has_proc
@pytest.mark.parametrize("death", ["1 / 0", "raise KeyboardInterrupt", "os.kill(os.getpid(), 9)"])
def test_a_build_that_ends_badly_leaves_nothing_running(tmp_path, serve, generator, death):
    web = serve(other=Reply(delay=200))
    ending = (
        CHILDREN + f"def settle(folder):\n    pathlib.Path('pid').write_text(children()[0])\n    {death}\n"
    )
    run(*project(tmp_path, generator, f"[a]({web.url}/slow)", ending), cwd=tmp_path)
    pid = (tmp_path / "pid").read_text()
    for _ in range(200):
        if is_running(pid):
            time.sleep(0.05)
    assert not is_running(pid)


def test_ctrl_c_during_the_check_gives_the_findings_so_far(tmp_path, serve, generator):
    web = serve(other=Reply(delay=200))
    name, *arguments = project(tmp_path, generator, f"[a]({web.url}/slow) [b](#lost)")
    keyboard = Keyboard(tmp_path)
    child = subprocess.Popen(
        [program(name), *arguments], cwd=tmp_path, env=keyboard.env, stderr=subprocess.PIPE, text=True
    )
    while child.poll() is None and not (web.log and list(tmp_path.glob(".cache/linkguard/build-*"))):
        time.sleep(0.05)
    time.sleep(1)
    keyboard.interrupt(child)
    errors = child.communicate(timeout=60)[1]
    assert child.returncode != 0
    assert "#lost" in errors and "Interrupted" in errors and "Traceback" not in errors
