"""Adds a redirect to the host's rules, and points older ones at a page that has moved."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from linkcore import urls
from linkcore.generators.redirects import RedirectEdit
from linkcore.hosting.rules import Rule
from linkcore.site.map import SiteMap
from linkcore.source.edits import Edit

_DESTINATION_KEY = r"""(?:\bto\s*=|"destination"\s*:)\s*["']"""  # in netlify.toml and vercel.json


class HostRules:
    def __init__(self, site: SiteMap) -> None:
        self._site, self._hosting = site, site.hosting
        self._root = site.project.root

    def redirect(self, old_page: str, new_url: str) -> RedirectEdit:
        """Returns the edit that adds a rule to `_redirects` above its patterns, or else advice."""
        # `*` and `:` would make the path a pattern.
        source = self._path(self._site.address_of(old_page)).replace("*", "%2A").replace(":", "%3A")
        line = f"{source} {self._path(new_url)} 301"
        name = self._hosting.redirects_file
        if name is None:
            return self._advice(source, self._path(new_url), line)
        file = self._root / name
        text = self._read(file)
        # The first rule that fits wins, so the new one goes before any pattern.
        patterns = [rule.line for rule in self._hosting.rules if rule.file == name and rule.pattern.regex]
        if first := min(filter(None, patterns), default=None):
            offset = _above_comments(text, first)
            edit = Edit(offset, offset, f"{line}\n")
        elif text and not text.endswith("\n"):
            edit = Edit(len(text), len(text), f"\n{line}")
        else:
            edit = Edit(len(text), len(text), f"{line}\n")
        return RedirectEdit(f"add `{line}` to {name}", line, {file: [edit]})

    def retarget(self, old_page: str, new_page: str) -> dict[Path, list[Edit]]:
        """Returns the edits that lead the rules for a moved page to its new address, short of a loop."""
        rules, new_url = self._rules_by_page.get(old_page, []), self._site.address_of(new_page)
        # A rule from the page's new address would lead to itself, so its line stays.
        loops = {r.place for r in rules if self._site.file_at(self._hosting.url_of(r.source)) == new_page}
        edits = defaultdict(list)
        for rule in rules:
            if rule.place in loops:
                continue
            address = new_url if urls.is_web(rule.destination) else self._path(new_url)
            rest = re.sub(r"^[^?#]*", "", rule.destination)
            for found in self._destinations(rule):
                edits[self._root / rule.file].append(Edit(*found.span("typed"), address + rest))
        return edits

    def _destinations(self, rule: Rule) -> Iterator[re.Match[str]]:
        """Yields where a rule's destination is typed: on its line, or anywhere if that is not known."""
        text = self._read(self._root / rule.file)
        start, end = 0, len(text)
        if rule.line:
            start, end = _start_of_line(text, rule.line), _start_of_line(text, rule.line + 1)
        before = r"\S[ \t]+" if rule.file == self._hosting.redirects_file else _DESTINATION_KEY
        return re.compile(rf"""{before}(?P<typed>{re.escape(rule.destination)})(?![^\s"'])""").finditer(
            text, start, end
        )

    def _advice(self, source: str, destination: str, line: str) -> RedirectEdit:
        rule_files = self._hosting.platform.rule_files
        if rule_files == ("vercel.json",):
            rule = f'{{"source": "{source}", "destination": "{destination}", "permanent": true}}'
            return RedirectEdit(f"add `{rule}` to `redirects` in vercel.json", rule)
        if "_redirects" in rule_files and self._hosting.name:
            return RedirectEdit(f"publish a file `_redirects` with the line `{line}`", line)
        if not source.endswith(("/", ".html")):
            return RedirectEdit(f"keep a copy of the file at {source}", "")
        page = urls.file_for(source)
        refresh = f'<meta http-equiv="refresh" content="0; url={destination}">'
        return RedirectEdit(f"publish {page} with the line `{refresh}`", refresh)

    def _path(self, url: str) -> str:
        """Returns a URL's path as the rules spell it."""
        return "/" + url.removeprefix(self._hosting.url_of(""))

    def _read(self, file: Path) -> str:
        source = self._site.sources.named(file)
        return source.text if source else ""

    @cached_property
    def _rules_by_page(self) -> dict[str, list[Rule]]:
        rules = defaultdict(list)
        for rule in self._hosting.rules:
            url = urls.resolve(rule.destination.lstrip("/"), self._hosting.url_of(""))
            path = self._site.path_of(url) if url else None
            for page in self._site.spellings(path) if path is not None else ():
                rules[page].append(rule)
        return rules


def _start_of_line(text: str, number: int) -> int:
    return sum(len(line) + 1 for line in text.split("\n")[: number - 1])


def _above_comments(text: str, number: int) -> int:
    """Returns the offset of a rule's line, or of the comment that stands over it."""
    lines = text.split("\n")
    while number > 1 and lines[number - 2].startswith("#"):
        number -= 1
    return _start_of_line(text, number)
