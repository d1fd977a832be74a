"""Writes small projects and runs the installed commands on them."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path

from support.clones import as_cloned


def write(root, files):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(root)


def program(name):
    return str(Path(sysconfig.get_path("scripts"), name))


def run(name, *args, cwd, env=None, **options):
    with as_cloned(Path(cwd)):
        return subprocess.run(
            [program(name), *map(str, args)],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            errors="replace" if os.name == "nt" else "strict",  # there, text for people is in the code page
            timeout=120,
            **options,
        )


def linkguard(*args, cwd, **options):
    done = run("linkguard", *args, cwd=cwd, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def report(*args, cwd, **options):
    """The JSON report of a linkguard command."""
    done = linkguard(*args, "--format", "json", cwd=cwd, **options)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)
