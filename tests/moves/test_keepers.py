"""The edits by which each generator keeps a URL."""

import pytest
import yaml

from linkcore.generators.base import Project
from linkcore.generators.mkdocs import MkDocs
from linkcore.generators.mkdocs_config import options_by_name
from linkcore.generators.pelican import Pelican
from linkcore.generators.redirects import PageMove, anchor_mark
from linkcore.source import format_of
from linkcore.source.edits import splice

from support.sources import source


def kept(generator, root, text, *moves):
    """The text of the one file after all the moves, or None if they are left to the author."""
    project = Project(root=root, config_file=root / "mkdocs.yml", content_dir=root)
    writer = generator.redirect_writer(project, lambda file: source(text, format_of(str(file)), True))
    remedies = [writer.keep_page(PageMove(old, new, root / name)) for old, new, name in moves]
    edits = [edit for remedy in remedies if remedy for in_file in remedy.edits.values() for edit in in_file]
    return splice(text, sorted(dict.fromkeys(edits), key=lambda edit: edit[:2])) if edits else None


@pytest.mark.parametrize(
    "config",
    [
        "plugins:\n- redirects\n- search\n",
        "plugins:\n  - redirects  # old pages",
        "plugins:\n  - redirects:\n  - search\n",
        "plugins:\n  redirects:\n  search:\n",
        "plugins:\n- redirects:\n    redirect_maps:  # none yet\n",
        "plugins:\n- redirects:\n    redirect_maps: {}\n",
        "plugins: [redirects]",
        "plugins: ['redirects', search]",
        "plugins: [{redirects: {redirect_maps: {x.md: y.md}}}]\n",
        "é: 😀\nplugins:\n- redirects:\n    redirect_maps:\n        'x.md': \"y.md\" # why\n\n- search",
        "plugins:\n- redirects:\n    redirect_maps:\n      a/index.md: gone.md\n",
    ],
)
def test_redirect_maps_in_any_layout(tmp_path, config):
    moves = ("a/index.html", "n/index.html", "n.md"), ("b: c/index.html", "m/index.html", "m.md")
    plugins = options_by_name(yaml.safe_load(kept(MkDocs(), tmp_path, config, *moves))["plugins"])
    maps = plugins["redirects"]["redirect_maps"]
    assert (maps.get("a.md") or maps["a/index.md"], maps["b: c.md"]) == ("n.md", "m.md")
    assert ("x.md" in maps, "search" in plugins) == ("y.md" in config, "search" in config)


@pytest.mark.parametrize(("page", "key"), [("a.html", "a.md"), ("a/index.html", "a/index.md")])
def test_redirect_maps_without_directory_urls(tmp_path, page, key):
    config = "use_directory_urls: false\nplugins:\n- redirects\n"
    assert kept(MkDocs(), tmp_path, config, (page, "n.html", "n.md")).endswith(f" {key}: n.md\n")


@pytest.mark.parametrize(
    "config",
    ["plugins: [search]", "plugins: {redirects: }", "plugins:\n- redirects\n- i18n", "site_name: S", "a: ["],
)
def test_a_config_with_no_safe_place_is_left_alone(tmp_path, config):
    assert kept(MkDocs(), tmp_path, config, ("a/index.html", "n/index.html", "n.md")) is None


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("Title: New one\nDate: 1\n", "old.html", "new-one.html", "Title: New one\nSlug: old\nDate: 1\n"),
        (
            "---\ntitle: New\n---\n",
            "2020-old-de.html",
            "2020-new-de.html",
            "---\ntitle: New\nslug: old\n---\n",
        ),
        ("Title: Новое\n", "p/old/index.html", "p/novoe/index.html", "Title: Новое\nSlug: old\n"),
        ("Slug:\nTitle: New\n", "old.html", "new.html", None),
        ("Title: New\nSlug: new\n", "old.html", "new.html", None),
        ("Title: New\n", "2019/new.html", "2020/new.html", None),
        ("Title: New\n", "pages/old.html", "new.html", None),
    ],
)
def test_a_slug_is_pinned_only_where_that_restores_the_url(tmp_path, text, old, new, expected):
    assert kept(Pelican(), tmp_path, text, (old, new, "a.md")) == expected


def test_a_published_anchor_cannot_become_markup():
    assert anchor_mark('"><b>{{7}}') == '<span id="&quot;&gt;&lt;b&gt;&#123;&#123;7&#125;&#125;"></span>'


def test_a_url_of_another_scheme_gets_no_entry_that_would_overwrite_its_page(tmp_path):
    assert kept(MkDocs(), tmp_path, "plugins:\n- redirects\n", ("a.html", "a/index.html", "a.md")) is None
