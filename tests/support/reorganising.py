"""Projects in git that are built, published, rearranged and mended by the real commands."""

import random
import shutil
import subprocess

from support.projects import linkguard, report, run, write

OFFLINE = {"LINKGUARD_OFFLINE": "1"}
THEME = {
    "theme/main.html": '<nav>{% for p in nav %}<a href="{{ p.url | url }}">{{ p.title }}</a>{% endfor %}</nav>{{ page.content }}'
}
PELICAN = (
    'PATH = "content"\nTHEME = "simple"\nTIMEZONE = "UTC"\nOUTPUT_PATH = "site"\nSITEURL = "https://blog.example"\n'
    "FEED_ALL_ATOM = CATEGORY_FEED_ATOM = AUTHOR_FEED_ATOM = AUTHOR_FEED_RSS = None\n"
    'PLUGINS = ["pelican_linkguard"]\nDELETE_OUTPUT_DIRECTORY = True\n'
)


def prose(topic, words=40):
    """The same for one topic, and unlike any other's."""
    letters = random.Random(topic)
    return " ".join("".join(letters.choices("abcdefghiklmnoprstu", k=6)) for _ in range(words)) + "."


def post(title, text, more=""):
    return f"Title: {title}\nDate: 2020-01-02\n{more}\n{text}\n"


def mkdocs(more="", plugins=""):
    theme = "theme: {name: null, custom_dir: theme}"
    return {
        "mkdocs.yml": f"site_name: S\nsite_url: https://docs.example/\n{theme}\n{more}plugins:\n{plugins}- linkguard\n",
        **THEME,
    }


class Project:
    def __init__(self, root, files):
        self.root = write(root, {".gitignore": "site\nlive\n__pycache__\nlinkguard.toml\n", **files})
        self.command = ("mkdocs", "build", "--strict") if "mkdocs.yml" in files else ("pelican",)
        self.git("init", "-b", "main")
        self.commit()

    def git(self, *args):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *identity, *args], cwd=self.root, check=True, capture_output=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-m", "change")

    def __getitem__(self, name):
        return (self.root / name).read_bytes().decode()

    def __setitem__(self, name, text):
        write(self.root, {name: text})

    def move(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        (self.root / old).rename(self.root / new)

    def edit(self, name, old, new):
        assert old in self[name]
        self[name] = self[name].replace(old, new)

    def build(self):
        """Leniently, so that the site is written whatever it lacks."""
        return run(*self.command[:2], cwd=self.root, env=OFFLINE)

    def publish(self):
        self.build()
        shutil.copytree(self.root / "site", self.root / "live")
        self["linkguard.toml"] = 'published = "live"\n'

    def findings(self, *command):
        return report(*(command or ["check"]), cwd=self.root, env=OFFLINE)["findings"]

    def fix(self, *options, **more):
        self.build()
        return linkguard("fix", *(options or ["--apply"]), cwd=self.root, env=OFFLINE, **more)

    def assert_no_edit(self):
        """For a clone that lacks the history from which a fix would be sure."""
        done = self.fix()
        assert (done.returncode, "@@" in done.stdout) == (1, False), done.stdout

    def assert_clean(self):
        done = run(*self.command, cwd=self.root, env={**OFFLINE, "LINKGUARD_FAIL_ON": "warning"})
        assert done.returncode == 0, done.stdout + done.stderr
