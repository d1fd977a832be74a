"""The one settings schema, for mkdocs.yml, pelicanconf.py and linkguard.toml."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin
lazy import tomllib
lazy from difflib import get_close_matches
lazy from fnmatch import fnmatchcase

import msgspec
from msgspec import Meta, Struct

from linkcore import urls
from linkcore.classes import DEFAULT_SEVERITY, RANK, Kind, Severity
from linkcore.errors import LinkguardError
from linkcore.files import in_project

MAX_PER_HOST = 10
DEFAULT_CACHE = ".cache/linkguard"
REDIS_SCHEMES = ("redis://", "rediss://")

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Span = Annotated[float, Meta(ge=0, le=1e6)]


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class IgnoreUnless(Table, frozen=True):
    pattern: str
    unless: str


class ExternalLinks(Table, frozen=True):
    enabled: bool = True
    cache_ttl_days: Span = 7
    failure_ttl_hours: Span = 1
    timeout_ms: Annotated[int, Meta(ge=1, le=3_600_000)] = 10_000
    concurrency: Annotated[int, Meta(ge=1, le=1024)] = 128
    max_per_run: Count = 0
    allow_private: bool = False


class Host(Table, frozen=True):
    concurrency: Annotated[int, Meta(ge=1, le=MAX_PER_HOST)] = MAX_PER_HOST
    interval_ms: Annotated[int, Meta(ge=0, le=3_600_000)] = 0
    headers: dict[str, str] = {}
    accept: tuple[Annotated[int, Meta(ge=100, le=999)], ...] = ()
    soft404: bool = True
    anchors: bool = True


class HistorySettings(Table, frozen=True):
    retention_days: Annotated[int, Meta(ge=1, le=100_000)] = 365


class Wayback(Table, frozen=True):
    url: str = "https://web.archive.org"


class Crawler(Table, frozen=True):
    max_pages: Positive = 10_000
    max_depth: Count = 0
    nofollow: tuple[str, ...] = ()
    check_extern: bool = False
    cookies: tuple[str, ...] = ()
    ssl_verify: bool = True


class Browser(Table, frozen=True):
    executable: str = ""


class Archive(Table, frozen=True):
    folder: str = "linkguard-archive"


class Settings(Table, frozen=True):
    site_url: str = ""
    content: tuple[str, ...] = ()
    date_key: str = "date"
    fail_on: Literal["error", "warning", "notice", "never"] = "error"
    offline: bool = False
    ignore: tuple[str, ...] = ()
    ignore_unless: tuple[IgnoreUnless, ...] = ()
    ignore_pages: tuple[str, ...] = ()
    extra_files: tuple[str, ...] = ()
    clean_urls: bool = True
    hosting: Literal["", "github-pages", "gitlab-pages", "netlify", "cloudflare", "vercel", "readthedocs"] = (
        ""
    )
    published: bool | str = False
    deadline_s: Annotated[float, Meta(gt=0, le=1e6)] = 300
    cache: Annotated[str, Meta(min_length=1)] = DEFAULT_CACHE
    baseline: str = "linkguard-baseline.json"
    since: str = ""
    reports: tuple[str, ...] = ()
    early_start: bool = True
    external_links: ExternalLinks = ExternalLinks()
    hosts: dict[str, Host] = {}
    severity: dict[Kind, Literal["error", "warning", "notice", "off"]] = {}
    history: HistorySettings = HistorySettings()
    wayback: Wayback = Wayback()
    crawler: Crawler = Crawler()
    browser: Browser = Browser()
    archive: Archive = Archive()

    @property
    def online(self) -> bool:
        return self.external_links.enabled and not self.offline

    def severity_of(self, kind: Kind) -> Severity | None:
        """Returns the severity of a class, or None if it is turned off."""
        chosen = self.severity.get(kind, DEFAULT_SEVERITY[kind])
        return None if chosen == "off" else chosen

    def fails_on(self, kind: Kind) -> bool:
        """Whether a finding of this class fails a run."""
        severity = self.severity_of(kind)
        return severity is not None and RANK[severity] >= RANK[self.fail_on]

    def ignores(self, url: str) -> bool:
        return self.ignores_link(url, url)

    def ignores_link(self, link: str, url: str) -> bool:
        """Whether a rule leaves a link alone. `ignore` may also match the link as its page has it."""
        if not (self.ignore or self.ignore_unless):
            return False
        return any(re.search(pattern, text) for pattern in self.ignore for text in {url, link}) or any(
            re.search(rule.pattern, url) and not re.search(rule.unless, url) for rule in self.ignore_unless
        )

    def ignores_page(self, page: str) -> bool:
        if not self.ignore_pages:
            return False
        # `*` crosses folders, so `**/` adds only the case of no folder at all.
        globs = (g.lstrip("/") + "*" * g.endswith("/") for g in self.ignore_pages)
        return any(fnmatchcase(page, glob) or fnmatchcase(page, glob.replace("**/", "")) for glob in globs)

    def host(self, url: str) -> Host:
        """Returns the `[hosts]` table for a normalised URL. A key with the port wins over one without."""
        if not self.hosts:
            return _ANY_HOST
        return self.hosts.get(urls.authority(url)) or self.hosts.get(urls.hostname(url), _ANY_HOST)

    def state_dir(self, root: Path) -> Path:
        """Returns the folder of the history, and of the cache unless that is in Redis."""
        return in_project(root, DEFAULT_CACHE if self.cache.startswith(REDIS_SCHEMES) else self.cache)


_ANY_HOST = Host()


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise LinkguardError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise LinkguardError(f"{path} is not UTF-8, which TOML requires") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise LinkguardError(f"{path}: {error}") from None


def load_settings(*layers: tuple[str, object]) -> Settings:
    """Merges (where it comes from, values) pairs; later ones win."""
    merged: dict[str, Any] = {}
    for origin, values in (*layers, *_environment()):
        try:
            merged = merge(merged, check_table(values or {}, Settings))
            settings = _normalised(msgspec.convert(merged, Settings))
        except ValueError as error:
            raise LinkguardError(f"{origin}: {error}") from None
    return settings


def _environment() -> Iterator[tuple[str, object]]:
    """Yields the settings from the environment, which a pull request's files must not be able to change."""
    if os.environ.get("LINKGUARD_OFFLINE", "").lower() not in ("", "0", "false", "no"):
        yield "LINKGUARD_OFFLINE", {"offline": True}
    if fail_on := os.environ.get("LINKGUARD_FAIL_ON"):
        yield "LINKGUARD_FAIL_ON", {"fail_on": fail_on}
    if allow_private := os.environ.get("LINKGUARD_ALLOW_PRIVATE"):
        yield "LINKGUARD_ALLOW_PRIVATE", {"external_links": {"allow_private": allow_private}}


def merge(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    tables = {
        k: merge(below[k], v)
        for k, v in above.items()
        if isinstance(v, dict) and isinstance(below.get(k), dict)
    }
    return below | above | tables


def _checked(value: Any, shape: Any, key: str) -> Any:
    """Walks the schema, because msgspec's own errors hide dict keys and suggest nothing."""
    is_table = isinstance(shape, type) and issubclass(shape, Table)
    if is_table or get_origin(shape) is dict:
        return check_table({} if value is None else value, shape, key)
    if get_origin(shape) is tuple:
        if not isinstance(value, list | tuple | None):
            raise ValueError(f"`{key}` must be a list; put the value in [brackets]")
        return [_checked(item, get_args(shape)[0], f"{key}[{n}]") for n, item in enumerate(value or ())]
    if get_origin(shape) is Literal:
        choices = get_args(shape)
        if value is False and "off" in choices:  # YAML reads a bare `off` as false
            return "off"
        if value not in choices:
            raise ValueError(f"`{key}` cannot be {value!r}{_nearest(value, choices)}")
    try:
        return msgspec.convert(os.fspath(value) if isinstance(value, Path) else value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"bad value for `{key}`: {error}") from None


def check_table(value: Any, shape: Any, key: str = "") -> dict[str, Any]:
    """Returns the values, ready for msgspec.convert, or a ValueError that names the key at fault."""
    if not isinstance(value, Mapping):
        raise ValueError(f"`{key or 'linkguard'}` must be a table of settings, not {type(value).__name__}")
    if get_origin(shape) is dict:
        names, item = get_args(shape)
        known = dict.fromkeys(get_args(names) or map(str, value), item)
    else:
        known = {field.encode_name: field.type for field in msgspec.structs.fields(shape)}
    prefix = f"{key}." if key else ""
    for name in value:
        if name not in known:
            raise ValueError(
                f"unknown setting `{prefix}{name}`{_misplaced(name, shape) or _nearest(name, known)}"
            )
    return {name: _checked(item, known[name], f"{prefix}{name}") for name, item in value.items()}


def _misplaced(name: str, shape: Any) -> str:
    for table in msgspec.structs.fields(shape) if get_origin(shape) is None else ():
        if name in getattr(table.type, "__struct_encode_fields__", ()):
            return f"; did you mean `{table.encode_name}.{name}`?"
    if shape in Settings.__annotations__.values() and name in Settings.__struct_fields__:
        return f"; `{name}` belongs at the top, before any table"
    return ""


def _nearest(word: object, choices: Iterable[str]) -> str:
    close = get_close_matches(str(word).lower(), choices, n=1, cutoff=0.5)
    return f"; did you mean `{close[0]}`?" if close else f"; choose from {', '.join(filter(None, choices))}"


def _normalised(settings: Settings) -> Settings:
    """Checks what types cannot express, and puts URLs and host names in their normal form."""
    patterns = {
        "ignore": settings.ignore,
        "ignore_unless": [p for rule in settings.ignore_unless for p in (rule.pattern, rule.unless)],
        "crawler.nofollow": settings.crawler.nofollow,
    }
    for key, group in patterns.items():
        for pattern in group:
            try:
                re.compile(pattern)
            except (re.error, OverflowError, RecursionError) as error:
                raise ValueError(f"`{key}`: {pattern!r} is not a regular expression ({error})") from None
    if "://" in settings.cache and not settings.cache.startswith(REDIS_SCHEMES):
        raise ValueError("`cache` must be a folder, or a URL that starts with redis:// or rediss://")
    for name, host in settings.hosts.items():
        for header, value in host.headers.items():
            if not (re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", header, re.A) and is_header_value(value)):
                raise ValueError(f'`hosts."{name}".headers`: {header!r} must be one line of ASCII')
    if not all(map(is_cookie, settings.crawler.cookies)):
        raise ValueError("each of `crawler.cookies` must be name=value, in ASCII")
    _web_url("wayback.url", settings.wayback.url)
    site_url = settings.site_url and urls.as_folder(_web_url("site_url", settings.site_url))
    hosts = {_host_key(name): host for name, host in settings.hosts.items()}
    return msgspec.structs.replace(settings, site_url=site_url, hosts=hosts)


def is_header_value(text: str) -> bool:
    return text.isascii() and text.isprintable()


def is_cookie(text: str) -> bool:
    return "=" in text and is_header_value(text)


def _web_url(key: str, text: str) -> str:
    url = urls.resolve(text)
    if url is None or not urls.is_web(url):
        raise ValueError(f"`{key}` must be a URL that starts with https:// or http://")
    return url


def _host_key(name: str) -> str:
    url = urls.resolve(f"https://{name}/")
    if url is None or re.search("[/*@]", name):
        raise ValueError(f'`hosts."{name}"` must be one host name, such as "docs.example.org"')
    return urls.authority(url)
