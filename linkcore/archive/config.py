"""The JSON file that describes a capture, in Squidwarc's format."""

import json
import os
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from linkcore import urls
from linkcore.errors import LinkguardError
from linkcore.settings import Count, Table, check_table

Mode = Literal["page-only", "po", "page-same-domain", "psd", "page-all-links", "pal"]
Milliseconds = Annotated[int, Meta(ge=1, le=86_400_000)]


class WarcOptions(Table, frozen=True, rename="camel"):
    naming: Annotated[str, Meta(pattern=r"^[^\x00]+$")] = "url"
    output: str = "."
    append: bool = False
    is_part_of: str = "linkguard archive"
    info_description: str = "Pages captured with a browser"
    gzip: bool = False
    keep_credentials: bool = False


class Connect(Table, frozen=True, rename="camel"):
    host: str = "localhost"
    port: Annotated[int, Meta(ge=1, le=65535)] = 9222
    launch: bool = True
    executable: str = ""
    user_data_dir: str = ""


class CrawlControl(Table, frozen=True, rename="camel"):
    global_wait: Milliseconds = 60_000
    nav_wait: Milliseconds = 8_000
    inflight_idle: Annotated[int, Meta(ge=0, le=86_400_000)] = 1_000
    num_inflight: Count = 2


class ArchiveConfig(Table, frozen=True, rename="camel"):
    seeds: tuple[str, ...] = ()  # normalised, without fragments that a script does not route by
    use: Literal["chrome", "puppeteer"] = "chrome"  # Playwright drives the installed browser for both
    mode: Mode = "page-only"
    depth: Count = 1
    headless: bool = True
    script: str = ""
    warc: WarcOptions = WarcOptions()
    connect: Connect = Connect()
    crawl_control: CrawlControl = CrawlControl()


def load_config(path: Path) -> ArchiveConfig:
    """Reads an archive's JSON config, with its seeds and its script's path. Raises LinkguardError."""
    try:
        values = _without_nulls(_read_json(path))
        if not isinstance(values, dict):
            raise ValueError('must be a JSON object, such as {"seeds": ["https://example.org/"]}')
        if isinstance(seeds := values.get("seeds"), str):
            values["seeds"] = [seeds] if "://" in seeds else _read_seeds(_find(seeds, path))
        config = msgspec.convert(check_table(values, ArchiveConfig), ArchiveConfig)
        if not config.seeds:
            raise ValueError("`seeds` must list at least one URL, or name a JSON file that does")
        return msgspec.structs.replace(
            config,
            seeds=tuple(dict.fromkeys(_seed(seed, n) for n, seed in enumerate(config.seeds))),
            script=config.script and os.fspath(_find(config.script, path)),
        )
    except ValueError as error:
        raise LinkguardError(f"{path}: {error}") from None


def _read_json(path: Path) -> object:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise LinkguardError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise LinkguardError(f"{path} is not JSON: {error}") from None


def _read_seeds(path: Path) -> object:
    seeds = _read_json(path)
    if not isinstance(seeds, list):
        raise ValueError(f"`seeds`: {path} must hold a JSON list of URLs")
    return seeds


def _without_nulls(values: object, levels: int = 2) -> object:
    """Returns the values without the nulls, which as in Squidwarc stand for the defaults."""
    if not isinstance(values, dict) or not levels:
        return values
    return {key: _without_nulls(value, levels - 1) for key, value in values.items() if value is not None}


def _find(name: str, config: Path) -> Path:
    """Returns an input file's path: from the working folder, as in Squidwarc, or else beside the config."""
    path = Path(os.path.expanduser(name))
    if not path.exists() and (config.parent / path).exists():
        return config.parent / path
    return path


def _seed(text: str, n: int) -> str:
    url = urls.resolve(text)
    if url is None or not urls.is_web(url):
        raise ValueError(f"`seeds[{n}]` must start with https:// or http://, unlike {urls.redact(text)!r}")
    return urls.page_of(url)
