"""Finds the project and its settings, so that commands need no arguments."""

import os
from pathlib import Path

from msgspec.structs import replace

from linkcore import log
from linkcore.errors import LinkguardError
from linkcore.generators import registry
from linkcore.generators.base import Description, Project
from linkcore.report import format_for
from linkcore.settings import Settings, load_settings, read_toml
lazy from linkcore.site.record import last_build

SETTINGS_FILE = "linkguard.toml"


def settings_for(description: Description, overrides: object = None, config: Path | None = None) -> Settings:
    """Returns a project's settings.

    From the lowest, the layers are the generator's URL, linkguard.toml, the plugin's options, `config` and
    the overrides.
    """
    file = description.project.root / SETTINGS_FILE
    settings = load_settings(
        ("the site's URL", {"site_url": description.project.site_url}),
        (SETTINGS_FILE, read_toml(file) if file.exists() and not config else None),
        (description.options_origin, description.options),
        (str(config), read_toml(config) if config else None),
        ("the command line", overrides),
    )
    for path in settings.reports:
        format_for(path)  # a wrong ending should show before the work
    project = description.project
    log.debug("%s in %s, with site_url %r", project.generator.title, project.root, settings.site_url)
    return settings


def find_project(
    config: Path | None,
    overrides: dict[str, object],
    root: Path | None = None,
    *,
    site_dir: Path | None = None,
    may_run: bool = False,
) -> tuple[Project, Settings]:
    """Returns the project in `root`, or the working folder.

    `config` is a settings file, or a generator's own. A generator's config that is code is run only if
    `config` names it, or with `may_run`.
    """
    root = root or Path.cwd()
    named = registry.config_at(Path(os.path.abspath(config))) if config else None
    settings_file = None if named else config
    found = named or registry.config_in(root)
    if found is None:
        project = Project(root=root, site_dir=site_dir)
        return project, settings_for(Description(project), overrides, settings_file)

    description = found.generator.read(found.file, site_dir, may_run=may_run or bool(named))
    settings = settings_for(description, overrides, settings_file)
    built = last_build(description.project, settings, site_dir)
    if built is None:
        if description.unread:
            description.project.notes.append(_note_on_unread(found.file, description.unread))
        return description.project, settings
    description = description._replace(project=built.project)
    if description.options_unread:
        description = description._replace(options=built.options)
    return built.project, settings_for(description, overrides, settings_file)


def _note_on_unread(file: Path, names: tuple[str, ...]) -> str:
    return f"{file.name} was not run, so its {' and '.join(names)} went unread; --config {file.name} runs it"


def discover(
    folder: Path | None, config: Path | None, overrides: dict[str, object]
) -> tuple[Project, Settings]:
    """Returns a project with its built site in `folder`, or where its generator puts it."""
    site_dir = Path(os.path.abspath(folder)) if folder else None
    # Whoever names a folder may not know that a pull request has put a config beside it.
    project, settings = find_project(config, overrides, site_dir=site_dir, may_run=folder is None)
    if project.site_dir is None:
        raise LinkguardError(
            f"there is no {registry.usual_configs()} here; name the folder of the built site"
        )
    is_root = os.path.realpath(project.site_dir) == os.path.realpath(project.root)
    if folder and project.generator.owns_project and is_root and not project.has_source_map:
        raise LinkguardError(f"{folder} is the project, not its built site; leave the folder out")
    if folder is None:
        _require_content(project, settings)
    return project, settings


def discover_sources(
    folder: Path | None, config: Path | None, overrides: dict[str, object]
) -> tuple[Project, Settings]:
    """Returns a project with no build. `folder` is a project of its own, or holds this one's sources."""
    path = Path(os.path.abspath(folder or "."))
    if not path.is_dir():
        raise LinkguardError(f"{folder} is not a folder")
    has_config = (path / SETTINGS_FILE).exists() or registry.config_in(path)
    is_root = has_config or path == Path.cwd() or not path.is_relative_to(Path.cwd())
    project, settings = find_project(config, overrides, path if is_root else None)
    project = replace(project, subject="sources", site_dir=None, changed_sources=())
    if not is_root:
        project.content_dir = path
    _require_content(project, settings)
    return project, settings


def _require_content(project: Project, settings: Settings) -> None:
    if project.config_file is None or project.content_dir is None or settings.content:
        return
    if not project.content_dir.is_dir():
        setting = f"`{project.generator.content_setting}` in {project.config_file.name}"
        raise LinkguardError(f"the sources' folder {project.content_dir} is not there; see {setting}")
