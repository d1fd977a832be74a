"""What a development server prints after each rebuild."""

import re

import pytest

from support.checking import closed_port
from support.projects import write
from support.serving import dev_server

PELICAN = 'PATH = "content"\nTIMEZONE = "UTC"\nTHEME = "simple"\nPLUGINS = ["pelican_linkguard"]\n'
HEAD = "Title: A\nDate: 2020-01-02\n\n"


def entries(printed):
    return re.findall(r"(?m)^\S+:\d+: (\w+ \[\w+\] \S+)", printed)


@pytest.mark.parametrize("generator", ["mkdocs", "pelican"])
def test_only_what_is_new_is_listed(tmp_path, generator):
    if generator == "mkdocs":
        page, config = "docs/index.md", {"mkdocs.yml": "site_name: T\nplugins: [linkguard]\n"}
        command = ["serve", "--livereload", "-a", f"127.0.0.1:{closed_port()}"]
    else:
        page, config, command = "content/a.md", {"pelicanconf.py": PELICAN}, ["--autoreload"]
    root = write(tmp_path / "project", {**config, page: HEAD + "[a](/one)"})
    with dev_server(root, generator, *command) as server:
        printed = server.report()
        assert (entries(printed), "there is no site_url" in printed) == (["error [missing] /one"], True)
        printed = server.save({page: HEAD + "[b](/two)\n\n[a](/one)"})
        assert (entries(printed), "there is no site_url" in printed) == (["error [missing] /two"], False)
        assert "As in the last rebuild: 1 error." in printed and "Failed: 2 errors." in printed
        printed = server.save({page: HEAD})
        assert "Gone since the last rebuild: 2." in printed and "Passed: no findings." in printed
        assert entries(server.save({page: HEAD + "[a](/one)"})) == ["error [missing] /one"]


def test_the_servers_address_is_the_sites_unless_it_is_typed(tmp_path):
    address = f"127.0.0.1:{closed_port()}"
    template = """<link rel="canonical" href="{{ page.canonical_url }}">{{ page.content }}
<a href="{{ config.site_url }}guide/">Fine</a>
<a href="{{ config.site_url }}imprint/">Lost</a>"""
    files = {
        "mkdocs.yml": "site_name: T\nsite_url: https://acme.org/docs/\ntheme: {name: null, custom_dir: t}\nplugins: [linkguard]\n",
        "t/main.html": template,
        "docs/index.md": f"[a](http://{address}/docs/faq/) [b](http://{address}/docs/admin/)",
        "docs/guide.md": "",
        "docs/faq.md": "",
    }
    with dev_server(write(tmp_path / "project", files), "mkdocs", "serve", "-a", address) as server:
        places = re.findall(r"(?m)^(\S+): (\w+) \[", server.report())
    assert places == [("docs/index.md:1", "warning"), ("t/main.html:3", "error")]
