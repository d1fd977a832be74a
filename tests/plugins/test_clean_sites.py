"""A clean site has no finding, in each common theme and through every way in."""

import re

import pytest

from support.checking import closed_port
from support.projects import linkguard, run, write
from support.serving import dev_server
from support.web import Reply

OFFLINE = {"LINKGUARD_OFFLINE": "1"}
TYPES = {".html": "text/html", ".css": "text/css", ".xml": "application/xml"}
MKDOCS_PAGES = {
    "docs/index.md": "# Home\n\n[a](guide/install.md#set-up) ![b](logo.png) [c](https://acme.org/docs/guide/)\n",
    "docs/guide/index.md": "# Guide\n\n[a](../index.md) [A tutorial's own server](http://127.0.0.1:PORT/docs/admin/)\n",
    "docs/guide/install.md": "# Install\n\n## Set up\n\n```python\nprint(1)\n```\n",
    "docs/logo.png": "",
}
PELICAN_PAGES = {
    "content/a.md": "Title: A\nDate: 2020-01-02\nTags: t\n\n[b]({filename}b.rst) ![c]({static}images/c.png) [t]({tag}t)\n",
    "content/b.rst": "B\n=\n\n:date: 2020-01-03\n\nSee `this <{filename}pages/about.md>`_.\n",
    "content/pages/about.md": "Title: About\n\nA note[^1].\n\n[^1]: It.\n",
    "content/images/c.png": "",
}


def assert_quiet(printed):
    assert "Passed: no findings." in printed and not re.search(r"(?:error|warning|notice) \[", printed), (
        printed
    )


def host(serve, folder, sub_path):
    def answer(request):
        file = folder / request.path.removeprefix(sub_path)
        file = file / "index.html" if file.is_dir() else file
        if not (request.path.startswith(sub_path) and file.is_file()):
            return Reply(404)
        return Reply(
            200, file.read_bytes(), {"Content-Type": TYPES.get(file.suffix, "application/octet-stream")}
        )

    return serve(other=answer).url + sub_path


@pytest.mark.parametrize("sub_path", ["/docs/", None])
@pytest.mark.parametrize("theme", ["mkdocs", "readthedocs", "material"])
def test_mkdocs(tmp_path, serve, theme, sub_path):
    port, site_url = closed_port(), f"site_url: https://acme.org{sub_path}\n" if sub_path else ""
    pages = {name: text.replace("PORT", str(port)) for name, text in MKDOCS_PAGES.items()}
    config = f"site_name: T\n{site_url}theme: {theme}\nplugins: [search, linkguard]\n"
    root = write(tmp_path / "project", {"mkdocs.yml": config, **pages})
    assert_quiet(run("mkdocs", "build", "--strict", cwd=root, env=OFFLINE).stderr)
    assert_quiet(linkguard("check", cwd=root, env=OFFLINE).stdout)
    assert_quiet(
        linkguard("crawl", host(serve, root / "site", sub_path or "/"), cwd=root, env=OFFLINE).stdout
    )
    with dev_server(root, "mkdocs", "serve", "--livereload", "-a", f"127.0.0.1:{port}") as server:
        assert_quiet(server.report())
        assert_quiet(server.save({"docs/new.md": "# New\n"}))


@pytest.mark.parametrize(
    ("settings", "sub_path"),
    [
        ('SITEURL = "https://acme.org/blog"', "/blog/"),
        ("FEED_ALL_ATOM = CATEGORY_FEED_ATOM = AUTHOR_FEED_ATOM = AUTHOR_FEED_RSS = None", "/"),
        ('SITEURL = "http://localhost:8000"\nLINKGUARD = {"site_url": "https://acme.org/"}', None),
    ],
    ids=["published", "with no address", "for a local server"],
)
@pytest.mark.parametrize("theme", ["simple", "notmyidea"])
def test_pelican(tmp_path, serve, theme, settings, sub_path):
    config = f'PATH = "content"\nTIMEZONE = "UTC"\nTHEME = "{theme}"\nPLUGINS = ["pelican_linkguard"]\n{settings}\n'
    root = write(tmp_path / "project", {"pelicanconf.py": config, **PELICAN_PAGES})
    assert_quiet(run("pelican", cwd=root, env=OFFLINE).stderr)
    assert_quiet(linkguard("check", cwd=root, env=OFFLINE).stdout)
    if sub_path:
        assert_quiet(linkguard("crawl", host(serve, root / "output", sub_path), cwd=root, env=OFFLINE).stdout)
    with dev_server(root, "pelican", "--autoreload") as server:
        assert_quiet(server.report())
