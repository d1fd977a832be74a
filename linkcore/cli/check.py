"""`linkguard check`."""

from pathlib import Path
from typing import Any, NoReturn

import click

from linkcore.cli.options import PATH, Options, browser_option, report_options, run_options, sources_option
from linkcore.errors import LinkguardError
from linkcore.run.check import check, check_files
from linkcore.run.discover import find_project


@click.command("check", short_help="Check the links of a built site, or of some files.")
@click.argument("paths", metavar="[DIR | FILE...]", nargs=-1, type=PATH)
@sources_option
@run_options
@report_options
@browser_option
def command(paths: tuple[Path, ...], browser: bool, **given: Any) -> None:
    """Checks the links of the built site in DIR, which a generator's project may leave out.

    Each FILE is checked by itself: Markdown and rST as a code host shows them, and any text for links
    to the site.
    """
    if len(paths) > 1 or (paths and paths[0].is_file()):
        _check_files(paths, Options(**given), browser)
    options = Options(folder=paths[0] if paths else None, **given)
    project, settings = options.project()
    result = check(project, settings, browser=browser, quiet=options.quiet, brief=options.is_brief)
    options.finish(result, project, settings)


def _check_files(files: tuple[Path, ...], options: Options, browser: bool) -> NoReturn:
    if browser:
        raise LinkguardError("--browser needs a built site; leave the files out")
    for file in files:
        if not file.is_file():
            raise LinkguardError(f"{file} is not a file; name one folder, or any number of files")
    overrides = options.overrides()
    overrides["reports"] = []  # a check of a few files must not replace the site's
    project, settings = find_project(options.config, overrides)
    result = check_files(project, settings, files, use_build=not options.sources, quiet=options.quiet)
    options.finish(result, project, settings)
