"""Real builds of both generators, compared with each of the three places."""

import gzip
import json
import os
import shutil
import subprocess

import pytest

from linkcore.published.inventory import FILE

from support.checking import words
from support.projects import linkguard, run, write
from support.web import Reply

pytestmark = pytest.mark.usefixtures("clone")


class Project:
    """A project in git, and its live site: a folder, which is served too, and is the branch gh-pages."""

    def __init__(self, root, serve, place):
        self.root, self.live = root / "project", root / "live"
        self.server = serve(other=self.answer)
        self.url = self.server.url + "/"
        self.options = {
            "published": {"folder": "../live", "git": "git:gh-pages", "deployed": True}[place],
            "reports": ["links.json"],
            "ignore": ["^(?!http://127)http"],
            "external_links": {"allow_private": True},
        }
        write(self.root, {".gitignore": "site\nlinks.json\n__pycache__\n.cache\n"})
        self.git("init", "-qb", "main")
        self.configure()
        self.commit({**self.page("Guide", "Install", "Upgrade"), **self.page("FAQ", "Why")})

    def answer(self, request):
        file = self.live / (request.path[1:] + ("index.html" if request.path.endswith("/") else ""))
        if not file.is_file():
            return Reply(404)
        kind = "text/html" if file.suffix == ".html" else "application/octet-stream"
        return Reply(200, file.read_bytes(), {"Content-Type": kind})

    def git(self, *args, **env):
        command = ["git", "-c", "user.name=T", "-c", "user.email=t@example.org", *args]
        done = subprocess.run(
            command, cwd=self.root, env={**os.environ, **env}, capture_output=True, check=True
        )
        return done.stdout.decode().strip()

    def commit(self, files=()):
        write(self.root, dict(files))
        self.git("add", "-A")
        self.git("commit", "-qm", "change")

    def build(self, **env):
        done = run(*self.command, cwd=self.root, env=env)
        assert done.returncode in (0, 1) and "Traceback" not in done.stdout + done.stderr, done.stderr
        self.report = json.loads((self.root / "links.json").read_text())
        self.findings = [f for f in self.report["findings"] if not f.get("excused")]
        return [(f["class"], f["url"]) for f in self.findings]

    def deploy(self, folder="", **env):
        assert self.build(**env) == []
        shutil.copytree(self.root / "site", self.live / folder, dirs_exist_ok=True)
        self.push()

    def push(self):
        index = {"GIT_INDEX_FILE": str(self.root / ".git/live-index"), "GIT_WORK_TREE": str(self.live)}
        self.git("add", "-A", **index)
        self.git(
            "branch",
            "-f",
            "gh-pages",
            self.git("commit-tree", self.git("write-tree", **index), "-m", "deploy"),
        )


class MkDocs(Project):
    command = ("mkdocs", "build")
    faq, guide = "faq/", "guide/"
    other_scheme = "use_directory_urls: false"

    def configure(self, more=""):
        config = (
            f"site_name: T\nsite_url: {self.url}\nplugins:\n- linkguard: {json.dumps(self.options)}\n{more}\n"
        )
        write(self.root, {"mkdocs.yml": config, "docs/index.md": "# Home\n"})

    def page(self, title, *headings):
        sections = "".join(
            f"## {heading}\n\n{words(title + str(n), 40)}\n\n" for n, heading in enumerate(headings)
        )
        return {f"docs/{title.lower()}.md": f"# {title}\n\n{sections}"}


class Pelican(Project):
    command = ("pelican",)
    faq, guide = "faq.html", "guide.html"
    other_scheme = 'ARTICLE_SAVE_AS = ARTICLE_URL = "posts/{date:%Y}/{slug}.html"'

    def configure(self, more=""):
        config = f"""PATH = "content"
OUTPUT_PATH = "site"
TIMEZONE = "UTC"
THEME = "simple"
FEED_ALL_ATOM = CATEGORY_FEED_ATOM = AUTHOR_FEED_ATOM = AUTHOR_FEED_RSS = TRANSLATION_FEED_ATOM = None
DEFAULT_PAGINATION = 1
MARKDOWN = {{"extension_configs": {{"markdown.extensions.toc": {{}}, "markdown.extensions.meta": {{}}}}}}
PLUGINS = ["pelican_linkguard"]
SITEURL = "{self.server.url}"
LINKGUARD = {self.options}
{more}
"""
        write(self.root, {"pelicanconf.py": config})

    def page(self, title, *headings, more=""):
        sections = "".join(
            f"## {heading}\n\n{words(title + str(n), 40)}\n\n" for n, heading in enumerate(headings)
        )
        return {
            f"content/{title.lower()}.md": f"Title: {title}\nDate: 2020-01-02\nTags: on-{title}\n{more}\n{sections}"
        }


@pytest.mark.parametrize("place", ["folder", "git", "deployed"])
@pytest.mark.parametrize("generator", [MkDocs, Pelican])
def test_a_removal_fails_until_it_is_accepted(tmp_path, serve, generator, place):
    site = generator(tmp_path, serve, place)
    site.deploy()
    assert sum("not compared" in note for note in site.report["notes"]) == 1

    site.server.log.clear()
    write(site.root, site.page("News"))
    assert site.build() == []
    assert site.server.paths() == ([f"/{FILE}"] if place == "deployed" else [])

    [faq], [(guide, text)] = site.page("FAQ"), site.page("Guide", "Install", "Newer versions").items()
    (site.root / faq).unlink()
    write(site.root, {guide: text})
    assert sorted(site.build()) == [("removed", site.faq), ("removed-anchor", site.guide + "#upgrade")]
    for finding in site.findings:
        line = (site.root / finding["file"]).read_text().splitlines()[finding["line"] - 1]
        assert "published" in line if finding["class"] == "removed" else line == "## Newer versions"

    assert linkguard("baseline", cwd=site.root).returncode == 0
    assert site.build() == []


@pytest.mark.parametrize("generator", [MkDocs, Pelican])
def test_a_changed_scheme_is_one_finding_at_its_setting(tmp_path, serve, generator):
    site = generator(tmp_path, serve, "folder")
    site.deploy()
    site.configure(site.other_scheme)
    assert site.build() == [("removed", site.faq)]
    [finding] = site.findings
    assert "2 published pages" in finding["reason"]
    assert (site.root / finding["file"]).read_text().splitlines()[finding["line"] - 1] == site.other_scheme


def test_a_moved_folder_is_no_changed_scheme(tmp_path, serve):
    site = MkDocs(tmp_path, serve, "folder")
    site.deploy()
    (site.root / "docs/more").mkdir()
    site.git("mv", "docs/faq.md", "docs/guide.md", "docs/more")
    assert sorted(site.build()) == [("removed", "faq/"), ("removed", "guide/")]


@pytest.mark.parametrize("knows_main", [True, False])
@pytest.mark.parametrize("generator", [MkDocs, Pelican])
def test_a_branch_that_is_behind_is_blamed_only_for_its_own_removals(
    tmp_path, serve, generator, knows_main, clone
):
    site = generator(tmp_path, serve, "git")
    site.commit({**site.page("News"), **site.page("Guide", "Install", "Upgrade", "Uninstall")})
    site.deploy()
    site.git("checkout", "-qb", "topic", "HEAD~")
    if not knows_main:
        site.git("branch", "-D", "main")
    # Without the main branch, nothing shows that another branch has added these.
    newer = [("removed", site.faq.replace("faq", "news")), ("removed-anchor", site.guide + "#uninstall")]
    blamed = [] if knows_main else newer
    assert sorted(site.build()) == blamed
    assert sum("this branch is behind" in note for note in site.report["notes"]) == (not blamed)

    site.git("rm", "-q", *site.page("FAQ"))
    site.commit(site.page("Guide", "Install"))
    own = [("removed", site.faq), ("removed-anchor", site.guide + "#upgrade")]
    assert sorted(site.build()) == sorted(own + blamed)


def test_a_shallow_clone_cannot_excuse_a_removal(tmp_path, serve):
    site = MkDocs(tmp_path, serve, "folder")
    site.deploy()
    site.git("checkout", "-qb", "topic")
    site.git("rm", "-q", "docs/faq.md")
    site.commit()
    site.git("clone", "-q", "--depth=1", "--no-single-branch", site.root.as_uri(), "../shallow")
    site.root = tmp_path / "shallow"
    assert site.build() == [("removed", "faq/")]


@pytest.mark.parametrize("place", ["git", "deployed"])
def test_a_version_is_compared_with_itself(tmp_path, serve, place):
    site = MkDocs(tmp_path, serve, place)
    root_url = site.url
    write(site.live, {"versions.json": "[]"})

    def as_version(version):
        site.url = root_url + version
        site.configure("extra: {version: {provider: mike}}")
        return {"MIKE_DOCS_VERSION": version}

    site.deploy("1.0", **as_version("1.0"))
    (site.root / "docs/faq.md").unlink()
    site.deploy("2.0", **as_version("2.0"))
    assert site.build(**as_version("2.0")) == []
    assert site.build(**as_version("1.0")) == [("removed", "faq/")]
    assert site.build(**as_version("")) == []
    assert sum("this build names none" in note for note in site.report["notes"]) == 1


def test_the_inventory_is_the_same_each_time_and_names_nothing_private(tmp_path, serve):
    site = Pelican(tmp_path, serve, "folder")
    hidden = "Title: Secret\nDate: 2020-01-02\nStatus: hidden\n\nText.\n"
    private = {**site.page("Plan", more="Status: draft\n"), "content/secret.md": hidden}
    write(site.root, {**private, **site.page("Pointer", "[s]({filename}secret.md)")})
    site.deploy()
    site.build()
    data = (site.root / "site" / FILE).read_bytes()
    assert data == (site.live / FILE).read_bytes()
    assert list(json.loads(gzip.decompress(data))["pages"]) == [
        "faq.html",
        "guide.html",
        "index.html",
        "pointer.html",
    ]

    (site.live / FILE).unlink()
    write(site.root, site.page("Plan"))
    assert site.build() == []  # a draft that is published leaves no URL behind


def test_what_main_has_published_since_is_not_this_branchs_loss(tmp_path, serve):
    site = Pelican(tmp_path, serve, "folder")
    site.commit({**site.page("Plan", more="Status: draft\n"), **site.page("Guide", "Install")})
    site.commit({**site.page("Plan"), **site.page("Guide", "Install", "Upgrade")})  # that heading comes back
    site.deploy()
    site.git("checkout", "-qb", "topic", "HEAD~")
    shutil.rmtree(site.root / "site")
    assert site.build() == []


def test_a_merged_branch_that_is_left_over_excuses_nothing(tmp_path, serve):
    site = MkDocs(tmp_path, serve, "folder")
    added = {**site.page("News"), **site.page("FAQ", "Why", "How")}
    site.git("checkout", "-qb", "squashed")
    site.commit({**added, "note.txt": ""})
    site.git("checkout", "-q", "main")
    site.commit(added)
    site.deploy()
    site.git("rm", "-q", "docs/news.md")
    site.commit(site.page("FAQ", "Why"))
    assert sorted(site.build()) == [("removed", "news/"), ("removed-anchor", "faq/#how")]


def test_api_objects_are_promises_and_follow_the_code(tmp_path, serve):
    site = MkDocs(tmp_path, serve, "folder")
    site.configure("- mkdocstrings: {handlers: {python: {paths: [.]}}}")

    def module(*names):
        return {"tool.py": "".join(f'def {name}():\n    """Text."""\n' for name in names)}

    site.commit({"docs/api.md": "# API\n\n::: tool\n", **module("start", "stop")})
    site.commit(module("start", "stop", "resume_later"))
    site.deploy()
    site.git("checkout", "-qb", "topic", "HEAD~")
    write(site.root, module("start"))
    assert site.build() == [("removed-anchor", "api/#tool.stop")]


def test_later_work_on_main_does_not_excuse_what_this_branch_removes(tmp_path, serve):
    site = MkDocs(tmp_path, serve, "folder")
    site.deploy()
    [(guide, text)] = site.page("Guide", "Install", "Upgrade").items()
    site.commit({"elsewhere/faq.md": "# FAQ\n", guide: text.replace("## Upgrade", "### Upgrade")})
    site.git("checkout", "-qb", "topic", "HEAD~")
    site.git("mv", "docs/faq.md", "docs/questions.md")
    write(site.root, site.page("Guide", "Install", "Newer versions"))
    assert sorted(site.build()) == [("removed", "faq/"), ("removed-anchor", "guide/#upgrade")]


def test_what_had_no_source_of_its_own_is_still_missed(tmp_path, serve):
    site = MkDocs(tmp_path, serve, "folder")
    site.configure("hooks: [hook.py]\nmarkdown_extensions: [pymdownx.snippets]")
    hook = """from mkdocs.structure.files import File
def on_files(files, config):
    files.append(File.generated(config, "made.md", content="# Made"))
"""
    [(guide, text)] = site.page("Guide", "Install", "Upgrade").items()
    site.commit({"hook.py": hook, "part.txt": "## Included\n", guide: text + '--8<-- "part.txt"\n'})
    site.deploy()
    site.commit({"hook.py": "", guide: text})
    assert sorted(site.build()) == [("removed", "made/"), ("removed-anchor", "guide/#included")]


def test_versions_that_the_config_does_not_mention_are_not_compared(tmp_path, serve):
    site = MkDocs(tmp_path, serve, "folder")
    site.deploy("1.0")
    write(site.live, {"versions.json": "[]"})
    assert site.build() == []
    assert any("this build names none" in note for note in site.report["notes"])


def test_a_title_behind_a_bom_was_this_branchs(tmp_path, serve):
    site = Pelican(tmp_path, serve, "folder")
    post = "\ufeffTitle: {}\r\nDate: 2020-01-02\r\n\r\nText.\r\n"
    site.commit({"content/a.md": post.format("Old words")})
    site.deploy()
    write(site.root, {"content/a.md": post.format("New words")})
    assert site.build() == [("removed", "old-words.html")]


def test_a_lost_anchor_is_placed_at_a_heading_and_not_in_a_code_block(tmp_path, serve):
    site = MkDocs(tmp_path, serve, "folder")
    kept = "# Guide\n\n```sh\n# upgrade\n```\n\n## Install\n\nText.\n"
    site.commit({"docs/guide.md": kept + "\n## Upgrade\n"})
    site.deploy()
    site.commit({"docs/guide.md": kept})
    assert site.build() == [("removed-anchor", "guide/#upgrade")]
    assert site.findings[0]["line"] == 7


def test_a_clone_with_one_branch_is_never_behind(tmp_path, serve):
    site = MkDocs(tmp_path, serve, "folder")
    write(site.root, site.page("News"))  # published without a commit, so no history shows its source
    site.deploy()
    (site.root / "docs/news.md").unlink()
    assert site.build() == [("removed", "news/")]


def test_a_squashed_branch_does_not_excuse_a_file_that_is_here_but_no_longer_shown(tmp_path, serve):
    site = MkDocs(tmp_path, serve, "folder")
    site.configure("markdown_extensions: [pymdownx.snippets]")
    site.commit()
    added = {"docs/index.md": '# Home\n\n--8<-- "part.md"\n', "part.md": "## Included\n", **site.page("News")}
    site.git("checkout", "-qb", "squashed")
    site.commit({**added, "note.txt": ""})
    site.git("checkout", "-q", "main")
    site.commit(added)
    site.deploy()
    site.configure("exclude_docs: news.md")
    site.commit()
    assert sorted(site.build()) == [("removed", "news/"), ("removed-anchor", "#included")]


def test_a_branch_is_behind_on_a_post_however_its_page_is_named(tmp_path, serve):
    site = Pelican(tmp_path, serve, "folder")
    date = "Date: 2020-01-03\n"
    site.commit(
        {
            "content/1.md": f"Title: Большая Straße\n{date}\nText.",
            "content/2.md": f"Title: Saved\n{date}Save_as: a/place.html\nURL: a/place.html\n\nText.",
            "content/3.md": f"Title: Le guide\n{date}Slug: guide\nLang: fr\n\nTexte.",
            "content/4.html": '<head><title>In HTML</title><meta name="date" content="2020-01-03"></head><body>',
        }
    )
    site.deploy()
    site.git("checkout", "-qb", "topic", "HEAD~")
    shutil.rmtree(site.root / "site")
    assert site.build() == []
    assert any("this branch is behind" in note for note in site.report["notes"])


def test_a_branch_is_behind_on_a_page_in_every_language(tmp_path, serve):
    site = MkDocs(tmp_path, serve, "folder")
    site.configure("- i18n: {languages: [{locale: en, name: E, default: true}, {locale: fr, name: F}]}")
    site.commit()
    site.commit({**site.page("News"), "docs/news.fr.md": "# Nouvelles\n", **site.page("Plans")})
    site.deploy()
    site.git("checkout", "-qb", "topic", "HEAD~")
    assert site.build() == []


def test_a_branch_is_behind_on_a_page_that_is_named_like_a_language(tmp_path, serve):
    site = MkDocs(tmp_path, serve, "folder")
    site.commit(site.page("IT"))
    site.deploy()
    site.git("checkout", "-qb", "topic", "HEAD~")
    assert site.build() == []
