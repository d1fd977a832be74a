"""All that a generator's plugin uses."""

from linkcore.errors import LinkguardError
from linkcore.generators.base import Description
from linkcore.generators.registry import generator_named
from linkcore.report.rebuilds import Rebuilds
from linkcore.run.build import Build
from linkcore.run.messages import Mode, PageWritten

__all__ = ["Build", "Description", "LinkguardError", "Mode", "PageWritten", "Rebuilds", "generator_named"]
