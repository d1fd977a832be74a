"""What the usual MkDocs plugins mean for a project. `plugins` maps each one's name to its options."""

import os
import posixpath
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from linkcore import urls
from linkcore.generators.configs import template_pattern
from linkcore.generators.versions import Versions, versions_at

Plugins = Mapping[str, Any]

# Those that add no Markdown file, and leave links between the files to MkDocs.
_PLAIN_PLUGINS = (
    r"(?:material/)?(?:linkguard|search|blog|tags|social|meta|offline|privacy|optimize|typeset|info|minify"
    r"|redirects|mike|rss|autorefs|mkdocstrings|glightbox|section-index|literate-nav|awesome-(?:pages|nav)"
    r"|include-markdown|exclude(?:-search)?|mermaid2|table-reader|git-[\w-]+)"
)
# The options of Material's blog that place its listings, with their defaults.
_BLOG_LISTINGS = {
    "archive_url_format": "archive/{date}",
    "categories_url_format": "category/{slug}",
    "authors_profiles_url_format": "author/{slug}",
}
_MAX_INVENTORY_BYTES = 1 << 25


def source_makers(config: Mapping[str, Any], plugins: Plugins) -> tuple[str, ...]:
    """Returns the hooks and plugins that may add sources.

    It names them alike from the raw config and the loaded one, which counts hooks among its plugins.
    """
    hooks = list(config.get("hooks") or ())
    names = [re.sub(r"^material/| #\d+$", "", name) for name in plugins if name not in hooks]
    unknown = [name for name in dict.fromkeys(names) if not re.fullmatch(_PLAIN_PLUGINS, name)]
    return (*(f"the hook {name}" for name in hooks), *(f"the plugin {name}" for name in unknown))


def keeps_written_links(plugin: str) -> bool:
    """Whether a plugin's last step leaves pages' links alone. mkdocs-redirects overwrites those it names."""
    return plugin == "i18n" or bool(re.fullmatch(_PLAIN_PLUGINS, plugin))


def blog_listings(plugins: Plugins) -> str:
    """Returns a pattern for the archives, categories, authors and further pages of Material's blog."""
    patterns = []
    for name, options in plugins.items():
        if not re.fullmatch(r"(?:material/)?blog(?: #\d+)?", name):  # MkDocs numbers a second instance
            continue
        blog = re.escape((posixpath.normpath(options.get("blog_dir", "blog")) + "/").removeprefix("./"))
        further = template_pattern(options.get("pagination_url_format", "page/{page}"))
        date = "{date:" + re.sub("[yMd]+", "%d", options.get("archive_url_date_format", "yyyy")) + "}"
        patterns.append(blog + further)
        for option, default in _BLOG_LISTINGS.items():
            listing = template_pattern(options.get(option, default).replace("{date}", date))
            patterns.append(f"{blog}{listing}(?:/{further})?")
    if not patterns:
        return ""
    return rf"(?:{'|'.join(patterns)})(?:/index)?\.html"


def print_pages(plugins: Plugins) -> set[str]:
    """Returns the pages of mkdocs-print-site, which copies every page into one and breaks links there."""
    if "print-site" not in plugins:
        return set()
    name = plugins["print-site"].get("print_page_basename", "print_page")
    return {f"{name}.html", f"{name}/index.html"}


def mike_versions(config: Mapping[str, Any], plugins: Plugins, site_url: str) -> Versions | None:
    """Returns the site's versions, if mike deploys it.

    The environment names the version, and mike adds that or its canonical alias to site_url.
    """
    current = os.environ.get("MIKE_DOCS_VERSION", "")
    selector = (config.get("extra") or {}).get("version")
    if not isinstance(selector, Mapping):
        selector = {}
    if not current and "mike" not in plugins and selector.get("provider") != "mike":
        return None
    default = selector.get("default")
    names = list(default) if isinstance(default, list) else [default]
    names.append(plugins.get("mike", {}).get("canonical_version"))
    return versions_at(site_url, current, tuple(str(name) for name in names if name))


def version_built(site_dir: Path, root_url: str) -> str:
    """Returns the version that mike built the site as, by its sitemap. Empty after a plain build."""
    try:
        sitemap = (site_dir / "sitemap.xml").read_text("utf-8", "replace")
    except OSError:
        return ""
    first = re.search(f"<loc>{re.escape(root_url)}([^/<]+)/", sitemap)
    if first is None or (site_dir / urls.decode(first[1])).exists():
        return ""
    return urls.decode(first[1])


def is_mikes_copy(config_file: Path) -> bool:
    """Whether a config is the copy that mike makes to add itself, and deletes after the build."""
    return config_file.name.startswith("mike-mkdocs")


def code_folders(plugins: Plugins) -> list[str]:
    """Returns where mkdocstrings looks for packages.

    An installed one is most often the project's, in `src`.
    """
    if "mkdocstrings" not in plugins:
        return []
    python = (plugins["mkdocstrings"].get("handlers") or {}).get("python") or {}
    return list(dict.fromkeys([*python.get("paths", ()), ".", "src"]))


def scripts(config: Mapping[str, Any], plugins: Plugins) -> list[str]:
    """Returns the files and folders of hooks, gen-files and macros. Some may not exist."""
    names = [*(config.get("hooks") or ()), *plugins.get("gen-files", {}).get("scripts", ())]
    if "macros" in plugins:
        macros = plugins["macros"]
        module = macros.get("module_name", "main")
        names += [module, f"{module}.py", macros.get("include_dir")]
        for data in macros.get("include_yaml", ()):
            names += data.values() if isinstance(data, Mapping) else [data]
    return [name for name in names if name and name != "."]


def documented_packages(site_dir: Path) -> set[str]:
    """Returns the top-level packages that the site documents.

    They are listed in a Sphinx inventory, which is four lines and then zlib's data.
    """
    try:
        packed = (site_dir / "objects.inv").read_bytes().split(b"\n", 4)[-1]
        entries = zlib.decompressobj().decompress(packed, _MAX_INVENTORY_BYTES)
    except OSError, zlib.error:
        return set()
    return set(re.findall(r"(?m)^\w+", entries.decode("utf-8", "replace")))
