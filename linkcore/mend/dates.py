"""Reads the date in a page's metadata."""

import datetime
import re
import unicodedata
import warnings

from dateutil import parser

from linkcore.git.history import Repository
from linkcore.site.map import SiteMap
from linkcore.source.files import SourceFile

_YEAR_FIRST = re.compile(r"(\d{4})\s*[-/.年년]\s*(\d{1,2})(?:\s*[-/.月월]\s*(\d{1,2}))?(?!\d)")
_COMPACT = re.compile(r"\d{8}(?!\d)|\d{14}$")  # 20240305
_LONGEST_DATE = 100


class DateError(ValueError):
    """A date that cannot be read, or can be read in two ways."""


def stated_date(source: SourceFile, key: str) -> datetime.date | None:
    """Returns the date in a source's metadata, or None if it has none. Raises DateError if it is unclear."""
    metadata = source.metadata
    # Material's blog has `created` under `date`. Only front matter can nest a key.
    field = metadata.get(key) or metadata.get(f"{key}.created")
    if field is None and not metadata.fence:
        field = metadata.get(key.rpartition(".")[2])
    value = field.value.partition(" #")[0].strip().strip("\"'") if field else ""
    if field is None or value.lower() in ("", "~", "null"):
        return None
    days = sorted(_possible_days(unicodedata.normalize("NFKC", value)))
    if len(days) == 1:
        return days[0]
    fault = f"could be {' or '.join(map(str, days))}" if days else "cannot be read"
    where = f"{source.name}:{source.line(field.start)}"
    raise DateError(f"{where}: the date {value[:_LONGEST_DATE]!r} {fault}; write it as YYYY-MM-DD")


def _possible_days(value: str) -> set[datetime.date]:
    if parts := _YEAR_FIRST.match(value):
        try:
            return {datetime.date(int(parts[1]), int(parts[2]), int(parts[3] or 1))}
        except ValueError:
            return set()
    if len(value) > _LONGEST_DATE:
        return set()
    days = [_parse(value, year_first=True)]
    if not _COMPACT.match(value):
        days += _parse(value), _parse(value, day_first=True)
    return set(filter(None, days))


def _parse(value: str, *, day_first: bool = False, year_first: bool = False) -> datetime.date | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            moment = parser.parse(
                value, default=datetime.datetime.min, dayfirst=day_first, yearfirst=year_first, ignoretz=True
            )
    except ValueError, ArithmeticError:
        return None
    return moment.date() if moment.year >= 1000 else None  # a year that is not stated comes back as 1


def date_of(file: str, site: SiteMap, git: Repository) -> datetime.date | None:
    """Returns the date in the file's metadata, else the day git first saw it.

    Raises a DateError if unclear.
    """
    source = site.sources.named(file)
    if source is None:
        return None
    if stated := stated_date(source, site.settings.date_key):
        return stated
    born = git.first_commit_dates.get(source.path)
    if git.refusal:
        raise DateError(f"{file} has no date, and git refuses to tell its age")
    if git.is_partial and not git.first_commit_dates:
        raise DateError(f"{file} has no date, and this partial clone lacks the history to tell its age")
    if born and born == git.shallow_cutoff:
        raise DateError(
            f"{file} has no date, and this clone is too shallow to tell its age; fetch all history"
        )
    return born
