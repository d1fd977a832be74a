"""Small projects, really built, for the tests of locating and mending."""

import subprocess
import sys
from collections import defaultdict
from html.parser import HTMLParser
from pathlib import Path

import msgspec

from linkcore import urls
from linkcore.generators.base import Project
from linkcore.generators.mkdocs import MkDocs
from linkcore.generators.pelican import Pelican
from linkcore.git.history import Repository
from linkcore.locate.locator import Locator
from linkcore.locate.unbuilt import links_in_sources
from linkcore.mend.dates import date_of
from linkcore.mend.plan import Plan
from linkcore.model import Fix, Problem, Use, Verdict
from linkcore.settings import Settings
from linkcore.site.map import SiteMap

from support.clones import as_cloned
from support.projects import write

# Each prints the map from built files to sources that a plugin would have.
BUILDS = {
    "mkdocs": """
import json
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.plugins import BasePlugin
config, found = load_config(), {}
class Spy(BasePlugin):
    def on_env(self, env, config, files):
        found.update({f.dest_uri: f.abs_src_path for f in files if f.abs_src_path})
config.plugins["spy"] = Spy()
config.plugins.on_startup(command="build", dirty=False)
build(config)
print(json.dumps(found))
""",
    "pelican": """
import json, os
from pelican import Pelican, signals
from pelican.settings import read_settings
found = {}
def spy(path, context):
    if content := context.get("article") or context.get("page"):
        found[os.path.relpath(path, "site")] = content.source_path
signals.content_written.connect(spy)
Pelican(read_settings("pelicanconf.py", {"OUTPUT_PATH": os.path.abspath("site")})).run()
print(json.dumps(found))
""",
}


class Site:
    """A project, and a stand-in for the checker that condemns the links it is told to."""

    def __init__(self, root):
        self.root = root
        self.is_plugin = True  # the command has no map from built files to sources

    def build(self, generator, files, **settings):
        write(self.root, files)
        done = subprocess.run([sys.executable, "-c", BUILDS[generator]], cwd=self.root, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        found = msgspec.json.decode(done.stdout.splitlines()[-1])
        config, content = ("mkdocs.yml", "docs") if generator == "mkdocs" else ("pelicanconf.py", "content")
        return self.open(
            settings,
            site_dir=self.root / "site",
            generator={"mkdocs": MkDocs, "pelican": Pelican}[generator](),
            content_dir=self.root / content,
            has_source_map=self.is_plugin,
            page_sources={page: Path(source) for page, source in found.items() if self.is_plugin},
            shared_sources=[self.root / config, self.root / "theme"],
        )

    def built(self, files, **settings):
        """Files in site/ stand for what some generator made."""
        write(self.root, files)
        return self.open(settings, site_dir=self.root / "site")

    def unbuilt(self, files, **settings):
        write(self.root, files)
        return self.open(settings)

    def open(self, settings, **project):
        self.project, self.settings = Project(root=self.root, **project), Settings(**settings)
        self.map = SiteMap(self.project, self.settings)
        self.locator = Locator(self.map)
        self.repository = Repository(self.root)
        return self

    def links(self):
        return links_in_sources(self.map)

    def uses(self):
        if self.project.site_dir is None:
            return [Use(page, url) for page, links in self.links().items() for url in links]
        pages = sorted(self.project.site_dir.rglob("*.html"))
        return [
            Use(page.relative_to(self.project.site_dir).as_posix(), url)
            for page in pages
            for url in dict.fromkeys(links_in(page.read_text("utf-8", "replace")))
        ]

    def locate(self, ending, kind="missing", fix=None, fix_kind="case"):
        """Findings for every link whose target has that ending; `fix` replaces the ending."""
        targets = defaultdict(list)
        for use in self.uses():
            target = urls.resolve(use.url, urls.page_url(use.page, self.settings.site_url)) or use.url
            if target.endswith(ending):
                targets[target].append(use)
        problems = []
        for target, uses in targets.items():
            mended = fix and Fix(fix_kind, fix if "://" in fix else target.removesuffix(ending) + fix)
            outbound = not target.startswith(self.settings.site_url or urls.NO_SITE)
            problems.append(Problem(target, Verdict(kind, "is bad", mended), uses, outbound))
        return self.locator.locate(problems)

    def places(self, *args, **options):
        return [(f.file, f.line, f.typed) for f in self.locate(*args, **options)]

    def plan(self, old, new):
        return self.plan_for(self.locate(old, "permanent", new, "redirect"))

    def plan_for(self, findings):
        return Plan(findings, self.locator)

    def date_of(self, file):
        with as_cloned(self.root):
            return date_of(file, self.map, self.repository)

    def git(self, *args, date="2020-01-02T03:04:05"):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        dated = ["--date", date] if args[0] == "commit" else []
        subprocess.run(["git", *identity, *args, *dated], cwd=self.root, check=True, capture_output=True)

    def commit(self, files=(), **options):
        write(self.root, dict(files))
        if not (self.root / ".git").exists():
            self.git("init", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "change", **options)


def links_in(markup):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, pairs: found.extend(
        v for k, v in pairs if k in ("href", "src") and v
    )
    parser.feed(markup)
    return found
