"""The shapes in which CI, and git's hooks, present a repository. The `clone` fixture picks one.

A test makes its history in an ordinary repository. Only while linkguard runs does that have the shape.
"""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from support.forge import git

SHAPES = ("full", "shallow", "blobless", "sparse", "detached", "in a hook")
LACK_OLD_FILES = ("shallow", "blobless", "sparse")
shape = "full"


@contextmanager
def as_cloned(folder, *, remote_answers=True):
    """Gives the repository that holds the folder, if there is one, the current shape."""
    top = next((each for each in (folder, *folder.parents) if (each / ".git").is_dir()), None)
    if shape == "full" or top is None:
        yield
        return
    with ExitStack() as undo:
        origin = Path(undo.enter_context(tempfile.TemporaryDirectory()), "origin.git")
        shutil.copytree(top / ".git", origin)
        undo.callback(shutil.move, origin, top / ".git")
        undo.callback(shutil.rmtree, top / ".git")
        if shape == "shallow":
            cut_history(top)
        elif shape == "detached":
            git(top, "checkout", "-q", "--detach")
        elif shape == "in a hook":
            undo.enter_context(patch.dict(os.environ, hook_variables(top)))
        else:
            if shape == "sparse":
                leave_out_code(top, origin.with_name("src"), undo)
            drop_old_files(top, origin if remote_answers else origin.with_name("gone.git"))
        yield


def lines(top, *arguments):
    return git(top, *arguments).decode().splitlines()


def cut_history(top):
    """Keeps the commits since HEAD left the main branch, as the least that `--since` can work with."""
    base = subprocess.run(["git", "merge-base", "HEAD", "main"], cwd=top, capture_output=True).stdout
    with (top / ".git/shallow").open("ab") as shallow:
        shallow.write(base or git(top, "rev-parse", "HEAD"))


def hook_variables(top):
    """Git gives a hook in a linked worktree the first, and any commit's hook the second."""
    return {"GIT_DIR": str(top / ".git"), "GIT_INDEX_FILE": ".git/index", "GIT_PREFIX": ""}


def leave_out_code(top, kept, undo):
    if (top / "src").is_dir():
        shutil.copytree(top / "src", kept, symlinks=True)
        undo.callback(shutil.move, kept, top / "src")
        undo.callback(shutil.rmtree, top / "src", ignore_errors=True)
    git(top, "status")  # which refreshes the index, or files that were copied back would count as edited
    git(top, "sparse-checkout", "set", "--no-cone", "/*", "!/src/")


def drop_old_files(top, origin):
    """Leaves what `git clone --filter=blob:none` has: every commit and folder, and the files checked out."""
    wanted = lines(top, "rev-list", "--objects", "--no-object-names", "--filter=blob:none", "--all", "HEAD")
    layout = "--format=%(objectmode) %(objectname) %(path)"
    for line in lines(top, "ls-tree", "-r", layout, "HEAD") + lines(top, "ls-files", layout):
        mode, blob, path = line.split(" ", 2)
        is_submodule = mode == "160000"
        if not is_submodule and not (shape == "sparse" and path.startswith("src/")):
            wanted.append(blob)
    packs = top / ".git/new-objects/pack"
    packs.mkdir(parents=True)
    name = git(top, "pack-objects", "-q", packs / "pack", given="\n".join([*wanted, ""]).encode())
    (packs / f"pack-{name.decode().strip()}.promisor").touch()
    shutil.rmtree(top / ".git/objects")
    packs.parent.rename(top / ".git/objects")
    with (top / ".git/config").open("a") as config:
        config.write(
            f'[remote "filtered"]\nurl = {origin.as_uri()}\npromisor = true\npartialclonefilter = blob:none\n'
        )
    if origin.exists():
        with (origin / "config").open("a") as config:
            config.write("[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n")
