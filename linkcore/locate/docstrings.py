"""Finds a link in the docstrings that a page shows."""

import os
import re
from functools import cached_property

from linkcore import urls
from linkcore.locate.built import BuiltPages
from linkcore.locate.index import SourceIndex
from linkcore.locate.readings import BuiltLink, Surroundings, read_built_link
from linkcore.locate.typed import SourceLink
from linkcore.source.files import SourceFile
from linkcore.source.names import route


class _ShownObjects:
    """The Python objects that one page documents."""

    def __init__(self, names: set[str]) -> None:
        self.names = names
        self.by_last_word: dict[str, list[str]] = {}
        for name in names:
            self.by_last_word.setdefault(name.rpartition(".")[2], []).append(name)

    def name_in_place(self, link: SourceLink) -> str | None:
        """Returns the object's own name, if the page has it. Where its package starts is not known."""
        steps = _full_name(link).split(".")
        names = (".".join(steps[start:]) for start in range(len(steps)))
        return next((name for name in names if name in self.names), None)

    def other_names(self, link: SourceLink) -> set[str]:
        """Returns the names under which another module may offer the object."""
        owner = link.occurrence.owner
        namesakes = self.by_last_word.get(owner.rpartition(".")[2], [])
        return {name for name in namesakes if name.endswith(f".{owner}")}


class Docstrings:
    def __init__(self, index: SourceIndex, built: BuiltPages) -> None:
        self._index = index
        self._site = index.site
        self._built = built
        self._shown: dict[str, _ShownObjects] = {}
        self._with_clue: dict[str, list[SourceFile]] = {}

    def in_page(self, page: str, built: BuiltLink) -> list[SourceLink]:
        shown = self._shown_on(page)
        if not shown.names:
            return []
        joint = self._site.project.generator.link_syntax.docstring_anchor_joint
        owner, _, anchor = built.text.removeprefix("#").partition(joint)
        if not (anchor and built.text.startswith("#") and owner in shown.names):
            return self._in_docstrings(page, built, shown)
        typed = read_built_link(f"#{anchor}", self._site.url_of(page), True, self._site)
        links = self._in_docstrings(page, typed, _ShownObjects({owner}))
        return [link.refusing("a docstring's `#` links reach only its own headings") for link in links]

    def _in_docstrings(self, page: str, built: BuiltLink, shown: _ShownObjects) -> list[SourceLink]:
        links: list[SourceLink] = []
        at = self._surroundings(page)
        for source in self._modules_with(_clue(built)):
            links += self._index.in_file(source, built, at)
        links = [link._replace(rule=f"{link.rule}, in a docstring") for link in links]
        taken = set(map(shown.name_in_place, links))
        named = [link for link in links if shown.name_in_place(link) or shown.other_names(link) - taken]
        # An inherited docstring stands under another object's name.
        return named or self._built[page].quoted(built.text, links)

    def _shown_on(self, page: str) -> _ShownObjects:
        if page not in self._shown:
            syntax, parts = self._site.project.generator.link_syntax, self._index.parts(page)
            names: set[str] = set()
            # Plugins generate whole pages of such documentation, which have no source.
            if syntax.docstring_mark and (
                not parts or any(syntax.docstring_mark in part.source.text for part, _ in parts)
            ):
                names = syntax.documented_objects(self._built[page].file.text)
            self._shown[page] = _ShownObjects(names)
        return self._shown[page]

    def _surroundings(self, page: str) -> Surroundings:
        """Returns where a docstring's links start, which is as if the page's source had them."""
        if parts := self._index.parts(page):
            return parts[0][1]
        site = self._site
        path = os.path.normpath(os.path.join(site.sources.content_dir, route(page) + ".md"))
        return Surroundings(os.path.dirname(path), site.root_of(page), site.url_of(page), path)

    def _modules_with(self, clue: str) -> list[SourceFile]:
        if clue not in self._with_clue:
            self._with_clue[clue] = [source for source in self._modules if clue in source.text]
        return self._with_clue[clue]

    @cached_property
    def _modules(self) -> list[SourceFile]:
        files = self._site.sources
        paths = self._site.sources.walk(str(files.readable_folder))  # the docs may be in a sub-folder
        sources = (files.get_docstrings(path) for path in paths if path.endswith((".py", ".pyi")))
        return list(dict.fromkeys(filter(None, sources)))


def _full_name(link: SourceLink) -> str:
    module = os.path.splitext(link.source.path)[0].replace(os.sep, ".").removesuffix(".__init__")
    return f"{module}.{link.occurrence.owner}".rstrip(".")


def _clue(built: BuiltLink) -> str:
    """Returns a word that the typed link must have.

    A link to a page that exists keeps its fragment, and any other link its name.
    """
    if built.is_elsewhere:
        return max(built.clues, key=len, default="")
    path, _, fragment = built.text.partition("#")
    name = os.path.splitext(path.partition("?")[0].rstrip("/").rpartition("/")[2])[0]
    return max(re.findall(r"\w+", urls.decode(fragment or name), re.ASCII), key=len, default="")
