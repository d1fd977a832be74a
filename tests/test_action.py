"""Runs the shell steps of action.yml and of the recipes as their runners would."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from support.projects import write
from support.web import Reply, redirect

pytestmark = pytest.mark.skipif(os.name == "nt", reason="runs POSIX shell scripts")
ROOT = Path(__file__).parent.parent
RECIPES = ROOT / "docs" / "recipes"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
TOOLS = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def recipe(name):
    return yaml.safe_load((RECIPES / name).read_text())


def steps_of(workflow):
    [job] = recipe(workflow)["jobs"].values()
    return job["steps"]


def script(path, body):
    write(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)
    return path


def git(folder, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", *identity, *args], cwd=folder, text=True).strip()


def commit(folder, files):
    write(folder, files)
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Edit")


class Runner:
    """As much of a GitHub runner as the shell steps need. pip is left out: tests have no network."""

    def __init__(self, folder):
        self.temp = write(folder / "temp", {"summary": ""})
        self.workspace = folder / "workspace"
        self.workspace.mkdir()
        git(self.workspace, "init", "-qb", "main")
        python = f'[ "$2" = pip ] && echo "$@" > "$RUNNER_TEMP/pip" && exit\nexec "{sys.executable}" "$@"'
        self.python = script(self.temp / "bin" / "python-without-pip", python)
        self.values = {"runner.temp": str(self.temp), "github.base_ref": "main", "github.token": "made-up"}

    def expand(self, text):
        return re.sub(r"\$\{\{ (.*?) }}", lambda match: self.values.get(match[1], ""), text)

    def step(self, step, **env):
        output = write(self.temp, {"output": ""}) / "output"
        runner = {
            "PATH": f"{self.temp / 'bin'}{os.pathsep}{TOOLS}",
            "RUNNER_TEMP": self.temp,
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": ROOT,
            "GITHUB_REPOSITORY": "acme/docs",
            "GITHUB_WORKSPACE": self.workspace,
            "GITHUB_OUTPUT": output,
            "GITHUB_STEP_SUMMARY": self.temp / "summary",
        }
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", step["run"]],
            cwd=self.workspace / self.expand(step.get("working-directory", ".")),
            env=os.environ | runner | env | {k: self.expand(v) for k, v in step.get("env", {}).items()},
            capture_output=True,
            text=True,
        )
        for name, value in (line.split("=", 1) for line in output.read_text().splitlines()):
            self.values[f"steps.{step['id']}.outputs.{name}"] = value
        return done

    def action(self, inputs):
        assert inputs.keys() <= ACTION["inputs"].keys()
        defaults = {name: spec["default"] for name, spec in ACTION["inputs"].items()}
        for name, value in (defaults | {"python": str(self.python)} | inputs).items():
            self.values[f"inputs.{name}"] = self.expand(value)
        install, run = (step for step in ACTION["runs"]["steps"] if "run" in step)
        assert self.step(install).returncode == 0
        return self.step(run)

    def workflow(self, name):
        """Runs a recipe from its build on, and returns the exit status of each step."""
        steps = steps_of(name)
        start = next(n for n, step in enumerate(steps) if step.get("run") == "mkdocs build")
        return [(self.step(s) if "run" in s else self.action(s["with"])).returncode for s in steps[start:]]


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path)


@pytest.fixture
def web(serve, runner):
    """A server, and a committed MkDocs project with one moved and one dead link to it."""
    server = serve(
        {"/": "Home", "/new": "New", "/old": redirect(301, "/new"), "/cdx/search/cdx": Reply(body="[]")}
    )
    settings = {"external_links": {"allow_private": True}, "wayback": {"url": server.url}}
    config = {"site_name": "Test", "theme": {"name": "mkdocs", "highlightjs": False}}
    commit(
        runner.workspace,
        {
            ".gitignore": "site/\n",
            "mkdocs.yml": json.dumps(
                config | {"plugins": [{"linkguard": settings | {"ignore": ["^https:"]}}]}
            ),
            "docs/index.md": f"[moved]({server.url}/old)\n\n[dead]({server.url}/gone)\n",
        },
    )
    return server


def test_no_expression_is_pasted_into_a_script():
    steps = ACTION["runs"]["steps"] + steps_of("pull-request.yml") + steps_of("weekly-fixes.yml")
    assert not [step for step in steps if "${{" in step.get("run", "")]


def test_the_docs_list_every_input():
    section = (ROOT / "docs" / "ci.md").read_text().partition("## The action")[2]
    assert re.findall(r"^\| `([\w-]+)` \|", section, re.M) == list(ACTION["inputs"])


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on PATH")
def test_actionlint_passes():
    workflows = [
        RECIPES / "pull-request.yml",
        RECIPES / "weekly-fixes.yml",
        ROOT / ".github/workflows/tests.yml",
    ]
    done = subprocess.run(["actionlint", *workflows], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_action_annotates_a_project_in_a_sub_folder(runner):
    write(runner.workspace, {"manual/$(touch x) y/index.html": '<p>\n<a href="gone.html">x</a>'})
    done = runner.action(
        {"working-directory": "./manual", "site": "$(touch x) y", "args": "--offline\n  --fail-on warning\n"}
    )
    assert done.returncode == 1, done.stderr
    assert "::error file=manual/$(touch x) y/index.html,line=2," in done.stdout + done.stderr
    assert "gone.html" in (runner.temp / "summary").read_text()
    assert (runner.temp / "pip").read_text().endswith(f" {ROOT}\n")
    assert runner.values["steps.run.outputs.status"] == "1"
    assert runner.values["steps.install.outputs.cache"] == str(runner.workspace / "manual/.cache/linkguard")
    assert not (runner.workspace / "manual/x").exists()


def test_the_action_passes_on_linkguards_own_failure(runner):
    assert runner.action({"site": "no-such-folder", "cache": ""}).returncode == 2
    assert "steps.run.outputs.save" not in runner.values


@pytest.mark.parametrize(
    ("event", "is_trusted"),
    [
        ({}, True),
        ({"pull_request.number": "7", "pull_request.head.repo.full_name": "acme/docs"}, True),
        ({"pull_request.number": "7", "pull_request.head.repo.full_name": "stranger/docs"}, False),
        ({"pull_request.number": "7"}, False),
        ({"workflow_run.head_repository.full_name": "stranger/docs"}, False),
    ],
)
def test_a_forks_settings_cannot_allow_private_addresses(runner, serve, event, is_trusted):
    server = serve({"/": "Home"})
    files = {
        "site/index.html": f'<a href="{server.url}/">x</a>',
        "linkguard.toml": "external_links.allow_private = true",
    }
    write(runner.workspace, files)
    runner.values |= {f"github.event.{name}": value for name, value in event.items()}
    assert runner.action({"site": "site"}).returncode == 0
    assert bool(server.paths()) == is_trusted


@pytest.mark.parametrize(("inputs", "token"), [({}, "made-up"), ({"token": ""}, "")])
def test_the_action_hands_over_the_jobs_token(runner, inputs, token):
    python = script(runner.temp / "bin/telltale", 'printf %s "$GITHUB_TOKEN"')
    assert runner.action({"python": str(python), "cache": ""} | inputs).stdout == token


def test_by_default_the_action_installs_into_the_python_that_it_sets_up(runner):
    setup, install = ACTION["runs"]["steps"][:2]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert f">={setup['with']['python-version']}" == project["requires-python"]
    venv_maker = script(runner.temp / "own", f'mkdir -p "$3/bin" && cp "{runner.python}" "$3/bin/python"')
    runner.values[f"steps.{setup['id']}.outputs.python-path"] = str(venv_maker)
    assert runner.step(install).returncode == 0
    assert runner.values["steps.install.outputs.python"] == f"{runner.temp}/linkguard/bin/python"
    assert (runner.temp / "pip").read_text().endswith(f" {ROOT}\n")


def test_a_pull_request_fails_only_on_its_own_links_and_keeps_the_cache(runner, web):
    git(runner.workspace, "update-ref", "refs/remotes/origin/main", "HEAD")
    assert runner.workflow("pull-request.yml") == [0, 0]
    commit(runner.workspace, {"docs/new.md": f"[new rot]({web.url}/gone-too)\n"})
    del runner.values["steps.run.outputs.save"]
    assert runner.workflow("pull-request.yml") == [0, 1]
    assert runner.values["steps.run.outputs.save"] == "true"


@pytest.mark.parametrize(("open_number", "call"), [("", "pr create"), ("7", "pr edit 7")])
def test_the_weekly_job_pushes_its_fixes_though_rot_remains(runner, web, tmp_path, open_number, call):
    git(tmp_path, "init", "-q", "--bare", "origin")
    git(runner.workspace, "remote", "add", "origin", tmp_path / "origin")
    script(runner.temp / "bin/gh", f'echo "$@" > "$RUNNER_TEMP/gh"; echo {open_number}')
    assert runner.workflow("weekly-fixes.yml") == [0, 1, 0]
    assert f"[moved]({web.url}/new)" in git(tmp_path / "origin", "show", "linkguard/fixes:docs/index.md")
    assert (runner.temp / "gh").read_text().startswith(call)
    assert "### Fixed (1 permanent)" in (runner.temp / "links.md").read_text()


@pytest.mark.parametrize(("base", "failures"), [("", 1), ("HEAD", 0)])
def test_the_gitlab_job_writes_its_report(runner, web, base, failures):
    job = recipe("gitlab-ci.yml")["links"]
    step = {"run": "\n".join(job["script"][1:])}
    assert runner.step(step, CI_MERGE_REQUEST_DIFF_BASE_SHA=base, GITHUB_ACTIONS="").returncode == failures
    issues = json.loads((runner.workspace / job["artifacts"]["reports"]["codequality"]).read_text())
    assert [issue["location"] for issue in issues if issue["severity"] == "major"] == [
        {"path": "docs/index.md", "lines": {"begin": 3}}
    ][:failures]


def test_the_gitlab_job_does_not_blame_a_merged_result_for_the_targets_later_links(runner, web):
    folder = runner.workspace
    base = git(folder, "rev-parse", "HEAD")
    commit(folder, {"docs/later.md": f"[a]({web.url}/gone-too)"})
    target = git(folder, "rev-parse", "HEAD")
    commit(folder, {"docs/ours.md": "No link."})
    step = {"run": "\n".join(recipe("gitlab-ci.yml")["links"]["script"][1:])}
    variables = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base, "GITHUB_ACTIONS": ""}
    assert runner.step(step, **variables).returncode == 1
    assert runner.step(step, **variables, CI_MERGE_REQUEST_TARGET_BRANCH_SHA=target).returncode == 0


@pytest.mark.parametrize(("link", "status"), [("index.md", 0), ("gone/", 1)])
def test_the_read_the_docs_job_checks_the_site_at_its_versions_address(runner, link, status):
    config = "site_name: Test\nsite_url: !ENV READTHEDOCS_CANONICAL_URL\n"
    write(runner.workspace, {"mkdocs.yml": config, "docs/index.md": f"[a]({link}) [b](/en/stable/)"})
    build = "mkdocs build --site-dir $READTHEDOCS_OUTPUT/html"
    environment = {
        "READTHEDOCS": "True",
        "READTHEDOCS_OUTPUT": str(runner.workspace / "_readthedocs"),
        "READTHEDOCS_CANONICAL_URL": "https://acme.readthedocs.io/en/latest/",
    }
    commands = [build, *recipe("readthedocs.yaml")["build"]["jobs"]["post_build"]]
    done = runner.step({"run": "\n".join(commands)}, **environment)
    assert (done.returncode, "docs/index.md:1: error" in done.stdout) == (status, bool(status)), done.stderr


@pytest.mark.parametrize(("link", "status"), [("index.html", 0), ("gone.html", 1)])
def test_the_cron_script_speaks_only_on_failure(tmp_path, link, status):
    write(
        tmp_path,
        {"mkdocs.yml": "site_name: Test", "docs/index.md": "", "site/index.html": f"<a href={link}>"},
    )
    done = subprocess.run(
        ["sh", RECIPES / "cron.sh", tmp_path],
        env=os.environ | {"PATH": TOOLS},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (status, "")
    assert link in done.stdout if status else done.stdout == ""
