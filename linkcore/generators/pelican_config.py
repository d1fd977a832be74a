"""Reads a Pelican settings file, which is Python: by running it, or else only its plain values."""

import ast
import contextlib
import sys
import warnings
from pathlib import Path
from typing import Any, NamedTuple
lazy import runpy

from linkcore.errors import LinkguardError


class PlainValues(NamedTuple):
    values: dict[str, Any]
    computed: set[str]  # the names whose values only running the file would give


def run_config(file: Path) -> dict[str, Any]:
    """Runs a settings file as Pelican does, and returns its names."""
    sys.path.insert(0, str(file.parent))
    try:
        with contextlib.redirect_stdout(sys.stderr):
            return runpy.run_path(str(file))
    except (Exception, SystemExit) as error:
        raise LinkguardError(f"cannot run {file.name}: {type(error).__name__}: {error}") from None
    finally:
        sys.path.remove(str(file.parent))


def read_plain_values(file: Path) -> PlainValues:
    """Returns the top-level `NAME = literal` and `NAME = OTHER` lines. Nothing in the file is run."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of bad escapes, which are Pelican's to report
            module = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise LinkguardError(f"cannot read {file.name}: {error}") from None

    found = PlainValues({}, set())
    for statement in module.body:
        match statement:
            case ast.Assign(targets, value) if all(isinstance(target, ast.Name) for target in targets):
                names = [ast.unparse(target) for target in targets]
            case ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                names = [name]
            case _:
                found.computed.update(_changed_names(statement))
                continue
        try:
            if isinstance(value, ast.Name) and value.id not in found.computed:
                plain = found.values[value.id]
            else:
                plain = ast.literal_eval(value)
            found.values.update(dict.fromkeys(names, plain))
            found.computed.difference_update(names)
        except KeyError, ValueError, TypeError, RecursionError, MemoryError:
            found.computed.update(names)
    return found


def _changed_names(statement: Any) -> set[str]:
    """Returns what a statement may change: by `NAME = …`, `NAME[key] = …`, `NAME.update(…)` or an import."""
    names = set()
    for node in ast.walk(statement):
        match node:
            case ast.Name(name, ast.Store()) | ast.Subscript(ast.Name(name)) | ast.Attribute(ast.Name(name)):
                names.add(name)
            case ast.alias(imported, renamed):
                names.add(renamed or imported)
    return names
