"""Names the cause of a link that leads nowhere, where the sources show more than the built site."""

import os
import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from linkcore import urls
from linkcore.files import is_under, relative
from linkcore.generators.registry import placeholder_of
from linkcore.locate.readings import BuiltLink
from linkcore.locate.respell import file_meant, link_to_file, names_a_source, needed_placeholder
from linkcore.locate.typed import SourceLink, named_file, split_link
from linkcore.locate.values import STATED_OUTPUT, STATED_URL
from linkcore.model import Code, Fix, SourceEdit
from linkcore.site.map import SiteMap
from linkcore.verdict.nearest import Names


class SourceFault(Code):
    URL_IS_NOT_OUTPUT = "url-is-not-output"
    ENCODED_BRACES = "encoded-braces"
    FORGOTTEN_PLACEHOLDER = "forgotten-placeholder"
    NOT_REWRITTEN = "not-rewritten"
    SOURCE_LEFT_OUT = "source-left-out"
    SOURCE_CASE = "source-case"
    SPARE_SOURCE_FOLDER = "spare-source-folder"
    NO_SOURCE_FILE = "no-source-file"


class Diagnosis(NamedTuple):
    code: SourceFault
    reason: str
    fix: Fix | None = None  # its URL is what to type


class SourceDiagnoser:
    def __init__(self, site: SiteMap) -> None:
        self.site = site
        self.generator = site.project.generator

    def diagnose(self, link: SourceLink, built: BuiltLink) -> Diagnosis | None:
        """Returns the first cause that fits; None where the sources add nothing to the verdict."""
        return (
            self._url_is_not_output(link)
            or self._encoded_placeholder(link, built)
            or self._unfollowed_path(link, built)
            or self._about_the_file(link)
        )

    def _url_is_not_output(self, link: SourceLink) -> Diagnosis | None:
        """Explains a link to a page whose stated URL is not where it is saved."""
        if link.rule not in (STATED_URL, STATED_OUTPUT):
            return None
        syntax, typed = self.generator.link_syntax, link.occurrence.link
        output = link.source.metadata.get(syntax.output_key)
        page = output.value if output else self.site.pages_by_source.get(self._named_path(link))
        if page is None:
            return Diagnosis(
                SourceFault.URL_IS_NOT_OUTPUT, f"this {syntax.url_key} is not where the page is saved"
            )
        url = urls.address_of(page) or page
        if output and link.rule == STATED_OUTPUT:
            line = f"{':' if link.source.form == 'rst' else ''}{syntax.url_key}: {url}"
            end = link.source.end_of_line(output.end)
            edit = SourceEdit(link.source.name, end, end, f"\n{line}")
            fix = Fix("keep", url, advice=f"add `{line}` to the page's metadata", paste=line, edits=(edit,))
            return Diagnosis(
                SourceFault.URL_IS_NOT_OUTPUT, "links to this page still lead to its usual address", fix
            )
        fix = Fix("source", "/" + url if typed.startswith("/") else url)
        reason = f"links to this page use this {syntax.url_key}, but it is saved as {page}"
        return Diagnosis(SourceFault.URL_IS_NOT_OUTPUT, reason, fix)

    def _encoded_placeholder(self, link: SourceLink, built: BuiltLink) -> Diagnosis | None:
        typed = link.occurrence.link
        placeholder, left = placeholder_of(typed), placeholder_of(built.text)
        if not (placeholder and left and "%" in left.text and self.generator.link_syntax.page_placeholder):
            return None
        plain, title = urls.decode(placeholder.text), self.generator.title
        file = named_file(typed, link.folder, self.site)
        if file and not os.path.isfile(file):
            return None
        if plain == placeholder.text:
            reason = f"this file's reader percent-encodes {plain}, so {title} cannot replace it"
            return Diagnosis(SourceFault.ENCODED_BRACES, reason)
        reason = f"{plain} is percent-encoded, so {title} cannot replace it"
        fix = Fix("source", plain + typed.removeprefix(placeholder.text))
        return Diagnosis(SourceFault.ENCODED_BRACES, reason, fix)

    def _unfollowed_path(self, link: SourceLink, built: BuiltLink) -> Diagnosis | None:
        """Explains a link with the right path of a source file, where the generator does not look for one."""
        site, typed = self.site, link.occurrence.link
        file = named_file(typed, link.folder, site)
        if file is None or placeholder_of(typed) or file not in self._files or site.is_left_out(file):
            return None
        if placeholder := needed_placeholder(link, file, site):
            reason = f"{placeholder} is missing before the path of {self._name(file)}"
            fix = self._fix(link, link_to_file(link, file, site))
            return Diagnosis(SourceFault.FORGOTTEN_PLACEHOLDER, reason, fix)
        is_raw = link.source.form == "notebook" or (link.source.form, link.occurrence.syntax) == (
            "markdown",
            "html",
        )
        page = site.pages_by_source.get(file)
        if not (is_raw and page and link.base and self.generator.link_syntax.rewrites_plain_links):
            return None
        url = site.address_of(page) + split_link(built.target).rest
        where = "a notebook" if link.source.form == "notebook" else "raw HTML"
        reason = (
            f"{self.generator.title} does not adjust paths in {where}; {self._name(file)} is built as {page}"
        )
        return Diagnosis(
            SourceFault.NOT_REWRITTEN, reason, self._fix(link, urls.respell(typed, link.base, url))
        )

    def _about_the_file(self, link: SourceLink) -> Diagnosis | None:
        """Explains a link whose source file is left out, spelled otherwise, or absent."""
        site = self.site
        file = file_meant(link, site)
        if file is None:
            return None
        twins = self._names.other_cases(file)
        if file in twins or (not twins and os.path.exists(file)):
            if not site.is_left_out(file):
                return None
            reason = f"the source file {self._name(file)} exists, but is not part of the build"
            return Diagnosis(SourceFault.SOURCE_LEFT_OUT, reason)
        if len(twins) == 1 and not site.is_left_out(twins[0]):
            reason = f"the letter case differs from the source file {self._name(twins[0])}"
            doubt = _doubt_of_rooted(link)
            fix = Fix("case", link_to_file(link, twins[0], site), guess=bool(doubt), doubt=doubt)
            return Diagnosis(SourceFault.SOURCE_CASE, reason, fix)
        if spare := self._spare_folder(link):
            return spare
        if not names_a_source(link):
            return None
        reason = f"there is no source file {self._name(file)}"
        near = self._nearest(file)
        if near is None:
            return Diagnosis(SourceFault.NO_SOURCE_FILE, reason)
        fix = Fix("nearest", link_to_file(link, near, site), guess=True)
        return Diagnosis(SourceFault.NO_SOURCE_FILE, f"{reason}; nearest is {self._name(near)}", fix)

    def _spare_folder(self, link: SourceLink) -> Diagnosis | None:
        """Explains a link whose path starts at the project's root, such as `docs/guide.md`."""
        path = re.sub(r"^(?:\.{0,2}/)+", "", urls.decode(split_link(link.occurrence.link).path))
        if not path.startswith(self._content_name):
            return None
        file = os.path.normpath(os.path.join(self.site.project.root, path))
        if file not in self._files or self.site.is_left_out(file):
            return None
        fix = self._fix(link, link_to_file(link, file, self.site), _doubt_of_rooted(link))
        reason = f"{self._content_name} does not belong in the path of a link to {self._name(file)}"
        return Diagnosis(SourceFault.SPARE_SOURCE_FOLDER, reason, fix)

    def _fix(self, link: SourceLink, new: str, doubt: str = "") -> Fix:
        if not is_under(link.source.path, os.path.realpath(self.site.sources.content_dir)):
            doubt = "the file is also read outside the site, where the link may work as it is"
        return Fix("source", new, guess=bool(doubt), doubt=doubt)

    def _name(self, file: str) -> str:
        return relative(file, self.site.project.root)

    def _named_path(self, link: SourceLink) -> str:
        return os.path.normpath(self.site.project.root / link.source.name)

    def _nearest(self, file: str) -> str | None:
        namesakes = self._by_stem.get(_stem(file), [])
        if len(namesakes) == 1:
            near: str | None = namesakes[0]
        else:
            near = self._names.nearest(file, typos=max(1, len(_stem(file)) // 3))
        return None if near == file else near

    @cached_property
    def _content_name(self) -> str:
        return self._name(self.site.sources.content_dir) + "/"

    @cached_property
    def _files(self) -> set[str]:
        return {*self.site.sources.content_tree, *self.site.pages_by_source}

    @cached_property
    def _names(self) -> Names:
        return Names(self._files)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for file in self._files:
            files[_stem(file)].append(file)
        return files


def _doubt_of_rooted(link: SourceLink) -> str:
    if link.occurrence.link.startswith("/"):
        return "the generator may leave a path that starts with / as it is typed"
    return ""


def _stem(file: str) -> str:
    return os.path.splitext(os.path.basename(file))[0].lower()
