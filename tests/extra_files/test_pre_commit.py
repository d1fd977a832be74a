"""The hook, run by pre-commit itself."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

from support.projects import program, run, write

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
SITES = {
    "mkdocs": {
        "mkdocs.yml": "site_name: T\nsite_url: https://docs.example.org/\n",
        "docs/index.md": "# Home {#start}\n\n[a](#start) [b](guide/) [c](guide.md#made)\n",
        "docs/guide.md": "::: widget\n",
        "site/index.html": "An old build.",
    },
    "pelican": {
        "pelicanconf.py": "open('ran', 'w')\nSITEURL = 'https://docs.example.org'\n",
        "content/a.md": "Title: A\nCover: images/x.png\n\n[a]({filename}b.rst) [b](/tags.html) [c]({tag}x)\n",
        "content/b.rst": "B\n=\n\n`a <{filename}/a.md>`_ `b <archives.html>`_\n",
    },
}
README = "# Widget\n\n[a](#widget) [b](https://docs.example.org/new/) [c](https://elsewhere.example/)\n"


def pre_commit(root, files):
    """The hook is the manifest's, but uses this environment: making its own would need the network."""
    [hook] = yaml.safe_load(MANIFEST.read_text())
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"}]}]}
    write(root, files | {".pre-commit-config.yaml": yaml.safe_dump(config)})
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    subprocess.run(["git", "add", "."], cwd=root, check=True)
    path = os.pathsep.join([os.path.dirname(program("linkguard")), os.environ["PATH"]])
    return run("pre-commit", "run", cwd=root, env={"PATH": path, "PRE_COMMIT_HOME": str(root / ".git/hooks")})


def test_the_manifest_is_valid(tmp_path):
    done = run(
        "pre-commit", "validate-manifest", MANIFEST, cwd=tmp_path, env={"PRE_COMMIT_HOME": str(tmp_path)}
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("generator", SITES)
def test_a_sites_sources_pass_and_a_broken_readme_stops_the_commit(tmp_path, generator):
    done = pre_commit(
        tmp_path, SITES[generator] | {"README.md": README, "linkguard.toml": "reports = ['links.html']"}
    )
    assert (done.returncode, "Passed" in done.stdout) == (0, True), done.stdout
    done = pre_commit(tmp_path, {"README.md": README + "\n[d](LOST.md)\n"})
    assert (done.returncode, "README.md:5: error [missing] LOST.md" in done.stdout) == (1, True)
    assert not {"ran", ".cache", "links.html"} & set(os.listdir(tmp_path))


def test_a_pass_shows_which_links_could_not_be_judged(tmp_path):
    done = pre_commit(tmp_path, {"mkdocs.yml": "site_name: T\nhooks: [h.py]\n", "docs/a.md": "[x](lost.md)"})
    assert (done.returncode, "the hook h.py may add pages" in done.stdout) == (0, True), done.stdout
