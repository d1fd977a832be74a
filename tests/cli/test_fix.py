import re
import ssl
import subprocess

import pytest
import trustme

from linkcore.generators.base import Project
from linkcore.outbound import upgrade
from linkcore.run.fix import fix
from linkcore.settings import load_settings

from support.checking import ALLOW_LOOPBACK, article, page
from support.projects import linkguard, report, run, write
from support.wayback import cdx
from support.web import redirect

MKDOCS = {
    "mkdocs.yml": "site_name: A\ntheme: {name: null, custom_dir: theme}\nplugins: [linkguard]\n",
    "theme/main.html": "{{ page.content }}",
    "docs/guide.md": "# Setup\n",
    "docs/index.md": "\ufeff---\r\ndate: 2015-05-01\r\n---\r\n[ü](<<WEB/old|WEB/new>>) and <<<WEB/gone|SNAPSHOT>>>\r\n\r\n"
    "`WEB/old` [longer](WEB/old/er) [a](<<Guide.md|guide.md>>#setup) [b](guide.md#<<Setup|setup>>)\r\n"
    "[c](<<before.md|after.md>>)",
}
PELICAN = {
    "pelicanconf.py": 'PATH = "content"\nTHEME = "simple"\nTIMEZONE = "UTC"\nFEED_ALL_ATOM = CATEGORY_FEED_ATOM = None\n'
    'PLUGINS = ["pelican_linkguard"]\nMENUITEMS = [("M", "<<WEB/old|WEB/new>>")]\n',
    "content/a.md": "Title: A\nDate: 1 May 2015\n\n[x](<<WEB/gone|SNAPSHOT>>) [b]({filename}<<B.rst|b.rst>>)\n"
    "[c]({filename}<<before.md|after.md>>)\n",
    "content/b.rst": "B\r\n=\r\n\r\n:date: 2015-06-01\r\n\r\n`x <<<WEB/old|WEB/new>>>`_ ::\r\n\r\n    WEB/old\r\n",
}


@pytest.fixture
def web(serve):
    doc = article()
    server = serve({"/": doc, "/new": doc, "/old": redirect(301, "/new"), "/old/er": doc})
    server.archive = serve(cdx({server.url + "/gone": ["20100101000000", "20150601000000"]}))
    server.snapshot = f"{server.archive.url}/web/20150601000000/{server.url}/gone"
    server.archive.routes[server.snapshot.removeprefix(server.archive.url)] = doc
    server.settings = f'wayback.url = "{server.archive.url}"\nexternal_links.allow_private = true\n'
    return server


def git(root, *args):
    subprocess.run(
        ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *args],
        cwd=root,
        check=True,
        capture_output=True,
    )


@pytest.mark.parametrize(
    ("template", "folder", "command"),
    [(MKDOCS, "docs", ["mkdocs", "build"]), (PELICAN, "content", ["pelican"])],
)
def test_a_rotten_site_fails_is_mended_and_passes(tmp_path, web, template, folder, command, clone):
    def sources(state):
        texts = {
            name: re.sub(r"<<([^<|]*)\|([^>]*)>>", rf"\{state}", text) for name, text in template.items()
        }
        return {
            name: text.replace("WEB", web.url).replace("SNAPSHOT", web.snapshot).encode()
            for name, text in texts.items()
        }

    def on_disk():
        return {name: (tmp_path / name).read_bytes() for name in template}

    write(
        tmp_path,
        {
            **sources(1),
            "linkguard.toml": web.settings,
            f"{folder}/before.md": "Title: C\nDate: 2020-01-01\n\nText\n",
        },
    )
    for args in (
        ["init", "-b", "main"],
        ["add", "."],
        ["commit", "-m", "a"],
        ["switch", "-c", "topic"],
        ["mv", f"{folder}/before.md", f"{folder}/after.md"],
        ["commit", "-m", "b"],
    ):
        git(tmp_path, *args)
    assert run(*command, cwd=tmp_path).returncode == 1
    assert web.archive.log == []

    assert "@@" in linkguard("fix", cwd=tmp_path).stdout
    assert on_disk() == sources(1)
    done = linkguard("fix", "--apply", cwd=tmp_path)
    assert (on_disk(), done.returncode) == (sources(2), 0), done.stdout
    linkguard("fix", "--apply", cwd=tmp_path)
    assert on_disk() == sources(2)
    assert run(*command, cwd=tmp_path).returncode == 0


def test_only_and_guesses_with_no_build(tmp_path, web, serve):
    soft = serve(other=page("Oops", "Nothing here")).url + "/a"
    web.archive.routes.update(cdx({soft: ["20100101000000"]}))
    text = f"{web.url}/old\n{web.url}/gone\n{soft}\n"
    write(tmp_path, {"notes/a.md": text, "linkguard.toml": web.settings})
    dead, suspect = report(
        "fix", "--sources", "--apply", "--only", "dead", "--only", "suspect", cwd=tmp_path
    )["findings"]
    assert (dead["manual"], suspect["fix"]["guess"]) == ("no archived copy", True)
    assert (tmp_path / "notes/a.md").read_text() == text
    linkguard("fix", "--sources", "notes", "--apply", "--only", "permanent", cwd=tmp_path)
    assert (tmp_path / "notes/a.md").read_text() == text.replace("/old", "/new")


def test_a_cached_verdict_is_confirmed_before_it_is_written(tmp_path, web):
    text = f"{web.url}/old {web.url}/gone\n"
    write(tmp_path, {"a.md": text, "linkguard.toml": web.settings})
    assert len(report("fix", "--sources", cwd=tmp_path)["findings"]) == 2
    web.routes["/old"] = web.routes["/gone"] = article()
    assert report("fix", "--sources", "--apply", cwd=tmp_path)["findings"] == []
    assert (tmp_path / "a.md").read_text() == text


def test_https_is_written_only_where_it_serves_the_same_page(tmp_path, serve, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("a.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    plain = serve({"/same": article(), "/other": article(), "/absent": article()}, host="a.test")
    secure = serve({"/same": article(), "/other": article("parking")}, host="a.test", tls=context)
    monkeypatch.setattr(
        upgrade, "twin_of", lambda url: url.replace(plain.url, secure.url)
    )  # ports 80 and 443 need root
    text = "".join(f"<{plain.url}{path}>\n" for path in plain.routes)
    write(tmp_path, {"a.md": text})
    fix(Project(root=tmp_path), load_settings(("test", ALLOW_LOOPBACK)), (), apply=True, quiet=True)
    assert (tmp_path / "a.md").read_text() == text.replace("http:", "https:", 1)

    frames = "".join(f'<iframe src="{plain.url}{path}"></iframe>\n' for path in ("/same", "/other"))
    write(tmp_path, {"site/index.html": frames})
    built = {**ALLOW_LOOPBACK, "site_url": "https://docs.example/", "content": ["site/*.html"]}
    project = Project(root=tmp_path, site_dir=tmp_path / "site")
    fix(project, load_settings(("test", built)), (), apply=True, quiet=True)
    assert (tmp_path / "site/index.html").read_text() == frames.replace("http:", "https:", 1)


def test_nothing_but_a_readers_link_comes_from_the_archive(tmp_path, web):
    gone = f"{web.url}/gone"
    kept = f'<script src="{gone}"></script>\n\n<iframe src="{gone}"></iframe>\n\n<link rel="canonical" href="{gone}">\n'
    write(tmp_path, {"a.md": kept, "b.md": f"[a]({gone})", "linkguard.toml": web.settings})
    linkguard("fix", "--sources", "--apply", cwd=tmp_path)
    assert (tmp_path / "a.md").read_text() == kept
    assert (tmp_path / "b.md").read_text() == f"[a]({web.snapshot})"
