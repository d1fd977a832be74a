"""Reads mkdocs.yml without MkDocs, which Zensical's users do not have."""

import contextlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

lazy import yaml
lazy from yaml_env_tag import construct_env_tag

from linkcore.errors import LinkguardError
from linkcore.generators.configs import normal
from linkcore.settings import merge

_MAX_INHERITED = 20
_INHERIT = r"""(?m)^INHERIT: *["']?([^"'#\n]+)"""


def read_config(file: Path, depth: int = 0, *, text: bytes = b"") -> dict[str, Any]:
    """Returns a config's values with those that it inherits. `text` stands in for the file's own content."""

    class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
        pass

    Loader.add_constructor("!ENV", construct_env_tag)
    Loader.add_constructor("!relative", lambda _, node: node.value or None)  # such as $docs_dir/snippets
    Loader.add_constructor(None, lambda *_: None)  # !!python/name and the like are not ours to run
    try:
        config = yaml.load(text or file.read_bytes(), Loader)
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise LinkguardError(f"cannot read {file}: {' '.join(str(error).split())}") from None
    if not isinstance(config, dict) or depth > _MAX_INHERITED:
        raise LinkguardError(f"{file} is not a MkDocs config, or inherits from itself")
    if parent := config.get("INHERIT"):
        return merge(read_config(file.parent / str(parent), depth + 1), config)
    return config


def lineage(file: Path) -> list[Path]:
    """Returns the config and those that it inherits from, which MkDocs forgets once it has merged them."""
    files = [file]
    with contextlib.suppress(OSError):
        while len(files) < _MAX_INHERITED:
            parent = re.search(_INHERIT, files[-1].read_text("utf-8-sig", "replace"))
            if parent is None:
                break
            files.append(normal(files[-1].parent / parent[1].strip()))
    return files


def options_by_name(entries: Any) -> dict[str, Any]:
    """Returns the options of each plugin or extension. MkDocs takes them as a list or as a mapping."""
    if not isinstance(entries, list):
        entries = [entries or {}]
    found: dict[str, Any] = {}
    for entry in entries:
        if isinstance(entry, str):
            found[entry] = {}
        elif isinstance(entry, Mapping):  # a hook may also add an extension as an object
            for name, options in entry.items():
                # A plugin that MkDocs has loaded keeps its options in `config`.
                found[name] = getattr(options, "config", options) or {}
    return found
