"""Reads the date in a page's metadata."""

import datetime
import os
import re
import unicodedata
import warnings

from dateutil import parser

from linkcore.git.repository import Git
from linkcore.locate.layout import Layout
from linkcore.source.documents import metadata_span
from linkcore.source.files import SourceFile

_YEAR_FIRST = re.compile(r"(\d{4})\s*[-/.年년]\s*(\d{1,2})(?:\s*[-/.月월]\s*(\d{1,2}))?(?!\d)")
_COMPACT = re.compile(r"\d{8}(?!\d)|\d{14}$")  # 20240305
_LONGEST_DATE = 100
_FIRST_KEY = re.compile(r"(?m)^( *)\w")
_TOML_TABLE = re.compile(r"(?m)^ *\[")
_BEFORE_THE_VALUE = r"""
    (?: [ \t]* (?: !!\w+ | &\w+ | [>|]-? | \{[ ]*created: ) )?  # YAML's tags, anchors and block marks
    (?: [ \t]*\n (?:[ \t]+\w+:.*\n)*? [ \t]+created:  # Material's blog has `created` under `date`
      | [ \t]*\n (?=[ \t]+\d) )?
"""


class DateError(ValueError):
    """A date that cannot be read, or can be read in two ways."""


def stated_date(source: SourceFile, key: str) -> datetime.date | None:
    found = _find(source, re.escape(key.rpartition(".")[2]), is_nested="." in key)
    if found is None:
        return None
    value = found["value"].partition(" #")[0].strip().strip(",}\"'").strip()
    if value.lower() in ("", "~", "null"):
        return None
    days = sorted(_possible_days(unicodedata.normalize("NFKC", value)))
    if len(days) == 1:
        return days[0]
    fault = f"could be {' or '.join(map(str, days))}" if days else "cannot be read"
    where = f"{source.name}:{source.line(found.start('value'))}"
    raise DateError(f"{where}: the date {value[:_LONGEST_DATE]!r} {fault}; write it as YYYY-MM-DD")


def _find(source: SourceFile, key: str, is_nested: bool) -> re.Match[str] | None:
    if source.form == "rst":
        return re.search(rf"(?im)^:{key}:(?P<value>.*)", source.text)
    found = _in_front_matter(source.text, key, is_nested)
    if found or source.form != "html":
        return found
    meta = rf"""(?i)<meta\s(?=[^<>]*?name=["']?{key}["'\s>])[^<>]*?content=["']?(?P<value>[^"'<>]*)"""
    return re.search(meta, source.text)


def _in_front_matter(text: str, key: str, is_nested: bool) -> re.Match[str] | None:
    """Unless the key is nested itself, a nested one of that name, such as an event's, is not the page's."""
    start, end, fence = metadata_span(text)
    indent = "[ ]{0,3}"
    if is_nested:
        indent = "[ \t]*"
    elif fence == "---" and (first_key := _FIRST_KEY.search(text, start, end)):
        indent = f"[ ]{{{len(first_key[1])}}}"
    elif fence == "+++" and (table := _TOML_TABLE.search(text, start, end)):
        end = table.start()
    field = rf"""(?im)^{indent}["']?{key}["']?[ \t]*[:=]{_BEFORE_THE_VALUE}(?P<value>.*)"""
    return re.compile(field, re.X).search(text, start, end)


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


def date_of(file: str, layout: Layout, git: Git) -> datetime.date | None:
    """The date in the file's metadata, else the day git first saw it. Raises a DateError if unclear."""
    source = layout.files.get(os.path.normpath(layout.project.root / file))
    if source is None:
        return None
    if stated := stated_date(source, layout.settings.date_key):
        return stated
    born = git.birthdays.get(source.path)
    if git.refusal:
        raise DateError(f"{file} has no date, and git refuses to tell its age")
    if git.is_partial and not git.birthdays:
        raise DateError(f"{file} has no date, and this partial clone lacks the history to tell its age")
    if born and born == git.horizon:
        raise DateError(
            f"{file} has no date, and this clone is too shallow to tell its age; fetch all history"
        )
    return born
