"""`check` and `fix` on folders, with no network."""

import sys
from argparse import Namespace
from pathlib import Path

from benchmarks import sites
from benchmarks.timing import Command, installed, show, side_by_side
from linkcore.report import FORMATS


def check(site: Path) -> Command:
    return ["linkguard", "check", site, "--offline"]


def offline(scratch: Path, options: Namespace) -> None:
    """check --offline, beside lychee --offline --include-fragments"""
    for site in [site.resolve() for site in options.site] or [sites.linked_site(scratch / "site", 3000)]:
        commands = {"linkguard": check(site)}
        if installed("lychee"):
            commands["lychee"] = ["lychee", "--offline", "--include-fragments", "--no-progress"]
            commands["lychee"] += ["--root-dir", site, "--index-files", "index.html", f"{site}/**/*.html"]
        sizes = [page.stat().st_size for page in site.rglob("*.html")]
        show(
            f"{site} ({len(sizes):,} pages, {sum(sizes) / 1e6:.0f} MB)",
            side_by_side(commands, scratch, options.runs),
        )


def start(scratch: Path, options: Namespace) -> None:
    """a small site, beside importing the two parsers and doing nothing"""
    bare = [sys.executable, "-c", "import selectolax.lexbor, ada_url"]
    commands = {"bare imports": bare, "linkguard": check(sites.linked_site(scratch / "site", 24))}
    show("25 pages", side_by_side(commands, scratch, options.runs * 8))


def scale(scratch: Path, options: Namespace) -> None:
    """ten times the site"""
    commands = {
        f"{pages:,} pages": check(sites.linked_site(scratch / str(pages), pages))
        for pages in (10_000, 100_000)
    }
    timings = side_by_side(commands, scratch, min(options.runs, 3))
    show("50 links a page", timings)
    print(f"  the larger took {timings['100,000 pages'].megabytes:.0f} MB in its largest process")


def findings(scratch: Path, options: Namespace) -> None:
    """ten times the findings: locating them, suggestions, every report and fix --apply"""
    counts = (1000, 10_000)

    def rot() -> None:
        for count in counts:
            sites.rotten_project(scratch / str(count), count)

    jobs = {format: ["check", "site", "--verbose", "--format", format] for format in FORMATS}
    for job, args in {
        **jobs,
        "baseline": ["baseline", "site"],
        "fix --apply": ["fix", "site", "--apply"],
    }.items():
        commands = {f"{n:,}": ["env", "-C", scratch / str(n), "linkguard", *args] for n in counts}
        show(job, side_by_side(commands, scratch, min(options.runs, 3), before=rot))
