"""What the plugins add to a generator's own time."""

import contextlib
import shutil
import statistics
import subprocess
import time
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from benchmarks import sites
from benchmarks.crawls import free_port
from benchmarks.outbound import fill_cache
from benchmarks.timing import ENV, Command, run, show, side_by_side
from linkcore import urls
from linkcore.context import Run
from linkcore.run.discover import discover
from linkcore.run.pipeline import read_links


def _copies(scratch: Path, options: Namespace) -> list[Path]:
    ignore = shutil.ignore_patterns(".git", ".cache", "node_modules")
    copies = [
        shutil.copytree(p, scratch / p.resolve().name, ignore=ignore, symlinks=True) for p in options.project
    ]
    return copies or [sites.mkdocs_project(scratch / "made-up", 120)]


def _with_plugin(project: Path, name: str, plugin: str) -> str:
    """Writes a copy of mkdocs.yml that has the plugin, and returns its name."""
    config, entry = (project / "mkdocs.yml").read_text(), f"plugins:\n  - {plugin}\n"
    config = (
        config.replace("\nplugins:\n", f"\n{entry}")
        if "\nplugins:\n" in config
        else f"{config}\n{entry}  - search\n"
    )
    (project / name).write_text(config)
    return name


def plugins(scratch: Path, options: Namespace) -> None:
    """a whole build with the cache warm, and 8% of the outbound links moved"""
    for project in _copies(scratch, options):
        commands: dict[str, Command]
        if (project / "mkdocs.yml").exists():
            commands = {"without": ["mkdocs", "build"]}
            commands["linkguard"] = ["mkdocs", "build", "-f", _with_plugin(project, "ours.yml", "linkguard")]
            if find_spec("htmlproofer"):
                peer = _with_plugin(project, "peer.yml", "htmlproofer: {validate_external_urls: false}")
                commands["htmlproofer, offline"] = ["mkdocs", "build", "-f", peer]
        else:
            config = (project / "pelicanconf.py").read_text()
            (project / "ours.py").write_text(
                f'{config}\nPLUGINS = [*globals().get("PLUGINS", ()), "pelican_linkguard"]\n'
            )
            commands = {"without": ["pelican"], "linkguard": ["pelican", "-s", "ours.py"]}
        run(commands["without"], project)
        with contextlib.chdir(project), Run(*discover(None, None, {})) as checking:
            links = read_links(checking)
        fill_cache(project, sorted(set(map(urls.without_fragment, links.outbound))), moved_share=0.08)
        label = f"{project.name} ({links.pages:,} pages, {len(links.outbound):,} outbound links)"
        show(label, side_by_side(commands, project, options.runs))


def serve(scratch: Path, options: Namespace) -> None:
    """mkdocs serve's rebuild after one page is edited, until the browser is told to reload"""
    for project in _copies(scratch, options):
        if not (project / "mkdocs.yml").exists():
            continue
        twin = shutil.copytree(project, scratch / f"{project.name}-twin", symlinks=True)
        _with_plugin(twin, "mkdocs.yml", "linkguard")
        servers = {folder: _serve(folder) for folder in (project, twin)}
        try:
            times: dict[Path, list[float]] = {folder: [] for folder in servers}
            for folder in [*servers] * options.runs * 2:
                with min((folder / "docs").glob("*.md")).open("a") as page:
                    page.write("\nOne more line.\n")
                _await(servers[folder], "Building documentation")
                start = time.perf_counter()
                _await(servers[folder], "Reloading browsers")
                times[folder].append(time.perf_counter() - start)
                time.sleep(1)
        finally:
            for server in servers.values():
                server.terminate()
        without, ours = map(statistics.median, times.values())
        print(f"  {project.name}: without {without:.2f} s; linkguard {ours:.2f} s ({ours / without:.3f}x)")


def _serve(project: Path) -> subprocess.Popen[str]:
    command = ["mkdocs", "serve", "--livereload", "-a", f"127.0.0.1:{free_port()}"]
    server = subprocess.Popen(command, cwd=project, env=ENV, stderr=subprocess.PIPE, text=True)
    _await(server, "Serving on")
    return server


def _await(server: subprocess.Popen[str], text: str) -> None:
    next(line for line in server.stderr or () if text in line)
