"""Keeps a MkDocs page's URL, in the `redirect_maps` of mkdocs-redirects."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from linkcore.generators.base import Project
from linkcore.generators.mkdocs_config import lineage
from linkcore.generators.redirects import PageMove, Read, RedirectEdit, RedirectWriter
from linkcore.source.edits import Edit
from linkcore.source.names import sources_for

_PLUGIN, _OPTION = "redirects", "redirect_maps"
_FALSE = ("false", "no", "off")


class _Entry(NamedTuple):
    """A key of a mapping with its value, or a list's item that is only a name."""

    key: Node
    value: Node | None


class _Plugin(NamedTuple):
    """Where mkdocs-redirects stands in a config."""

    file: Path
    text: str
    entry: _Entry
    in_flow: bool  # within brackets, where no line can be added

    @property
    def maps(self) -> _Entry | None:
        return _find(self.entry.value, _OPTION)

    @property
    def redirects(self) -> list[_Entry]:
        return _entries(self.maps.value) if self.maps else []


class MkDocsRedirectWriter(RedirectWriter):
    renders_raw_html = True

    def __init__(self, project: Project, read: Read) -> None:
        super().__init__(read)
        self.project = project

    def keep_page(self, move: PageMove) -> RedirectEdit | None:
        """Returns the edit of `redirect_maps`, advice without that plugin, or None if it cannot serve."""
        if move.new_source is None or not move.old_page.endswith(".html") or move.new_source.suffix != ".md":
            return None
        if self._has_translations:  # each language's build would warn of the others' targets
            return None
        new = self._name(move.new_source) + (f"#{move.anchor}" if move.anchor else "")
        old_names = sources_for(move.old_page, folder_urls=self._has_directory_urls)
        if not old_names:
            return None
        line = f"{_scalar(old_names[0])}: {_scalar(new)}"
        plugin = self._plugin
        if plugin is None:
            entry = f"- {_PLUGIN}: {{{_OPTION}: {{{line}}}}}"
            return RedirectEdit(f"install mkdocs-redirects, and add to the plugins the line `{entry}`", entry)
        where = f"`{_OPTION}` in {plugin.file.name}"
        for key, value in plugin.redirects:
            if value and key.value in old_names:
                line = f"{_scalar(key.value)}: {_scalar(new)}"
                return RedirectEdit(
                    f"make it `{line}` under {where}", line, {plugin.file: [_replace(value, new)]}
                )
        # A page that has moved back must not be overwritten by its own old redirect.
        for key, value in plugin.redirects:
            if value and key.value == new:
                edits = [_replace(key, old_names[0]), _replace(value, new)]
                return RedirectEdit(
                    f"turn the redirect round to `{line}` under {where}", line, {plugin.file: edits}
                )
        edits = _add_redirect(plugin, line)
        return RedirectEdit(f"add `{line}` to {where}", line, {plugin.file: edits} if edits else {})

    def retarget(self, old_source: Path, new_source: Path) -> dict[Path, list[Edit]]:
        if self._plugin is None:
            return {}
        old, new = self._name(old_source), self._name(new_source)
        edits = []
        for key, value in self._plugin.redirects:
            if isinstance(value, ScalarNode) and value.value.partition("#")[0] == old and key.value != new:
                edits.append(_replace(value, new + value.value.removeprefix(old)))
        return {self._plugin.file: edits} if edits else {}

    def _name(self, source: Path) -> str:
        content = self.project.content_dir
        return (
            source.relative_to(content) if content and source.is_relative_to(content) else source
        ).as_posix()

    def _text(self, file: Path) -> str:
        source = self.read(file)
        return source.text if source else ""

    @cached_property
    def _configs(self) -> dict[Path, Node | None]:
        """The parsed config and those that it inherits from, in their order of precedence."""
        configs = {}
        for file in lineage(self.project.config_file) if self.project.config_file else []:
            try:
                configs[file] = yaml.compose(self._text(file), yaml.SafeLoader)
            except yaml.YAMLError:
                continue
        return configs

    @cached_property
    def _has_directory_urls(self) -> bool:
        for config in self._configs.values():
            if setting := _find(config, "use_directory_urls"):
                return not (setting.value and str(setting.value.value).lower() in _FALSE)
        return True

    @cached_property
    def _has_translations(self) -> bool:
        settings = [_find(config, "plugins") for config in self._configs.values()]
        return any(setting and _find(setting.value, "i18n") for setting in settings)

    @cached_property
    def _plugin(self) -> _Plugin | None:
        for file, config in self._configs.items():
            setting = _find(config, "plugins")
            plugins = setting.value if setting else None
            if plugins and (entry := _find(plugins, _PLUGIN)):
                return _Plugin(file, self._text(file), entry, _is_flow(plugins))
            if isinstance(plugins, SequenceNode):  # a list replaces the inherited one; a mapping adds to it
                return None
        return None


def _add_redirect(plugin: _Plugin, line: str) -> list[Edit]:
    """Returns the edits that add a line to `redirect_maps`, or none if the layout leaves no safe place."""
    maps = plugin.maps
    if maps and isinstance(maps.value, MappingNode):
        if _is_flow(maps.value):
            after_brace = plugin.text.index("{", maps.value.start_mark.index) + 1
            return [Edit(after_brace, after_brace, f"{line}, ")]
        last = plugin.redirects[-1]
        if not isinstance(last.value, ScalarNode) or last.value.style in ("|", ">"):
            return []
        return [_line_after(plugin.text, last.value, last.key.start_mark.column, line)]
    key, options = maps or plugin.entry
    if plugin.in_flow and options is None:
        return _in_braces(plugin.text, key, line)
    is_empty = options is None or (isinstance(options, ScalarNode) and not options.value)
    if plugin.in_flow or not is_empty or _is_flow(plugin.entry.value):
        return []
    edits, indent = [], key.start_mark.column + 2
    if options is None:
        edits.append(Edit(key.end_mark.index, key.end_mark.index, ":"))
    if maps is None:
        edits.append(_line_after(plugin.text, key, indent, f"{_OPTION}:"))
        indent += 2
    return [*edits, _line_after(plugin.text, key, indent, line)]


def _in_braces(text: str, name: Node, line: str) -> list[Edit]:
    """Returns the edits that give a bare name in a list its options.

    The last edit takes in a character, so that it follows every entry.
    """
    start, end = name.start_mark.index, name.end_mark.index
    return [
        Edit(start, end, f"{{{_PLUGIN}: {{{_OPTION}: {{"),
        Edit(end, end, f"{line}, "),
        Edit(end, end + 1, "}}}" + text[end]),
    ]


def _line_after(text: str, node: Node, indent: int, line: str) -> Edit:
    end = (text + "\n").index("\n", node.end_mark.index)
    return Edit(end, end, f"\n{' ' * indent}{line}")


def _replace(node: Node, value: str) -> Edit:
    """Keeps the author's quotes."""
    start, end = node.start_mark.index, node.end_mark.index
    if isinstance(node, ScalarNode) and node.style in ("'", '"') and _scalar(value) == value:
        return Edit(start + 1, end - 1, value)
    return Edit(start, end, _scalar(value))


def _scalar(value: str) -> str:
    return value if re.fullmatch(r"\w[\w./#-]*", value) else json.dumps(value, ensure_ascii=False)


def _is_flow(node: Node | None) -> bool:
    return isinstance(node, MappingNode | SequenceNode) and bool(node.flow_style)


def _entries(node: Node | None) -> list[_Entry]:
    """Returns the entries of a mapping, or of a list of names and mappings, as MkDocs takes its plugins."""
    if isinstance(node, MappingNode):
        return [_Entry(key, value) for key, value in node.value]
    entries = []
    for item in node.value if isinstance(node, SequenceNode) else []:
        if isinstance(item, MappingNode):
            entries += _entries(item)
        else:
            entries.append(_Entry(item, None))
    return entries


def _find(node: Node | None, name: str) -> _Entry | None:
    return next((entry for entry in _entries(node) if entry.key.value == name), None)
