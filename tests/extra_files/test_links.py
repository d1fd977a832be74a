"""`linkguard links`."""

import json

import pytest

from support.projects import linkguard, run, write

SITE = "https://docs.example.org/manual/"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {
        "mkdocs.yml": f"site_name: T\nsite_url: {SITE}\nplugins:\n- linkguard: {{extra_files: [README.md]}}\n",
        "docs/index.md": "# Home\n\n[a](how/guide.md#set-up)\n\n![b](logo.png)\n\n[c](https://www.acme.example/a?token=abcdef)\n",
        "docs/faq.md": "# FAQ\n\n[a](how/guide.md)\n\n[b](https://acme.example/b/#top)\n\n[c](https://notacme.example/)\n",
        "docs/how/guide.md": "# Guide\n\n## Set up\n\n[a](#set-up)\n",
        "docs/logo.png": "",
        "docs/other.md": "# Guide\n\n[Set up](#set-up)\n\n## Set up\n",
        "README.md": f"[a](docs/how/guide.md)\n\n[b]({SITE}how/guide/#set-up)\n",
    }
    root = write(tmp_path_factory.mktemp("project"), files)
    assert run("mkdocs", "build", cwd=root, env={"LINKGUARD_OFFLINE": "1"}).returncode == 0
    return root


TO_THE_HEADING = ["README.md:3", "docs/how/guide.md:5", "docs/index.md:3"]
TO_THE_PAGE = sorted(["README.md:1", "docs/faq.md:3", *TO_THE_HEADING])


@pytest.mark.parametrize(
    ("target", "places"),
    [
        ("docs/how/guide.md", TO_THE_PAGE),
        ("how/guide.md", TO_THE_PAGE),
        ("docs/how", TO_THE_PAGE),
        ("docs/how/guide.md#set-up", TO_THE_HEADING),
        ("docs/how/guide.md#Set up", TO_THE_HEADING),
        (f"{SITE}how/guide/index.html", TO_THE_PAGE[1:]),
        ("/manual/how/guide/#set-up", TO_THE_HEADING),
        ("docs/logo.png", ["docs/index.md:5"]),
        ("acme.example", ["docs/faq.md:5", "docs/index.md:7"]),
        ("http://acme.example/b", ["docs/faq.md:5"]),
        ("www.acme.example/a", ["docs/index.md:7"]),
        ("nobody.example", []),
    ],
)
def test_each_kind_of_target(project, target, places):
    links = json.loads(linkguard("links", target, "--format", "json", cwd=project).stdout)
    assert [f"{link['file']}:{link['line']}" for link in links if link["file"]] == places


def test_with_no_target_every_link_is_listed_and_the_themes_come_last(project):
    lines = linkguard("links", cwd=project).stdout.splitlines()
    typed = [line for line in lines if not line.startswith("(generated")]
    assert (lines[: len(typed)], len(typed)) == (typed, 10)
    assert "docs/index.md:7: https://www.acme.example/a?token=***" in typed
    assert f"(generated, on 5 pages): {SITE}faq/" in lines


def test_a_plain_folder_is_its_own_source(tmp_path):
    write(tmp_path, {"www/index.html": '<p>\n<a href="a.html">', "www/a.html": ""})
    assert (
        linkguard("links", "www/a.html", "--site-dir", "www", cwd=tmp_path).stdout
        == "www/index.html:2: a.html\n"
    )


@pytest.mark.parametrize("target", ["docs/gone.md", "gone.md", "https://"])
def test_a_mistyped_target_is_an_error_and_not_an_empty_list(project, target):
    done = linkguard("links", target, cwd=project)
    assert (done.returncode, done.stdout, target in done.stderr) == (2, "", True)
