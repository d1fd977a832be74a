"""What a build tells its companion. They are pickled, since they pass only to our own child."""

from typing import NamedTuple

from linkcore.generators.base import Project
from linkcore.settings import Settings


class Mode(NamedTuple):
    """How the generator was asked to build."""

    preview: bool = False  # a development server's rebuild: internal links only, and no file is written
    strict: bool = False  # warnings fail it
    quiet: bool = False
    debug: bool = False
    incremental: bool = False  # it keeps the pages of the last build whose own sources look unchanged


class Begin(NamedTuple):
    project: Project  # as far as it is known before the build
    settings: Settings
    mode: Mode


class SourcesListed(NamedTuple):
    """The files that the generator will make pages of, unless they turn out to be drafts."""

    paths: list[str]


class PageWritten(NamedTuple):
    path: str
    is_final: bool  # readers will get it with these links: it is no draft, and no later step may change them
    source: str = ""
    edit_link: str = ""


class Finish(NamedTuple):
    project: Project
    settings: Settings
    mode: Mode
    colour: bool
    environment: dict[str, str]  # a plugin may have changed it


class Outcome(NamedTuple):
    """All that a plugin needs of a check."""

    report: str  # for stderr
    annotations: str  # for stdout
    fails: bool
    warnings: int  # errors too
    interrupted: bool
    error: str = ""  # why a report's file could not be written


Message = Begin | SourcesListed | PageWritten | Finish
