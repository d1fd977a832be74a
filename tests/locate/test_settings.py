"""Settings and metadata are places only where they make the link."""

import pytest

from linkcore.generators.link_syntax import LinkLikelihood
from linkcore.generators.mkdocs_links import MkDocsLinks
from linkcore.generators.pelican_links import PelicanLinks
from linkcore.model import Problem, Use, Verdict

U = "https://e.example/old"
THEME = "theme: {name: mkdocs, custom_dir: theme}\n"
FOOTER = '{%% extends "base.html" %%}{%% block footer %%}%s{%% endblock %%}'


def mkdocs(site, config, files=()):
    return site.build("mkdocs", {"mkdocs.yml": config, "docs/index.md": "", **dict(files)})


def pelican(site, config, footer):
    files = {
        "pelicanconf.py": f"PATH = 'content'\nTIMEZONE = 'UTC'\nTHEME = 'theme'\n{config}",
        "theme/templates/base.html": footer,
        "content/a.md": "Title: A\nDate: 2020-01-02\n\nText.",
    }
    return site.build("pelican", files)


def outcomes(site):
    """Each place, and why it may not be edited."""
    findings = site.locate("/old")
    return [(f.file, f.line, site.locator.matches(f)[0].occurrence.refusal) for f in findings]


@pytest.mark.parametrize(
    ("syntax", "keys", "likelihood"),
    [
        (MkDocsLinks, ("site_name",), LinkLikelihood.NEVER),
        (MkDocsLinks, ("extra", "analytics", "domain"), LinkLikelihood.NEVER),
        (MkDocsLinks, ("categories", 0), LinkLikelihood.NEVER),
        (MkDocsLinks, ("plugins", 0, "linkguard", "site_url"), LinkLikelihood.NEVER),
        (MkDocsLinks, ("nav", 2, "Name"), LinkLikelihood.CERTAIN),
        (MkDocsLinks, ("extra", "social", 0, "link"), LinkLikelihood.CERTAIN),
        (MkDocsLinks, ("extra", "chatUrl"), LinkLikelihood.LIKELY),
        (MkDocsLinks, ("extra", "company"), LinkLikelihood.UNKNOWN),
        (PelicanLinks, ("SITENAME",), LinkLikelihood.NEVER),
        (PelicanLinks, ("STATIC_PATHS", 0), LinkLikelihood.NEVER),
        (PelicanLinks, ("LINKS", 0, 0), LinkLikelihood.NEVER),
        (PelicanLinks, ("LINKS", 0, 1), LinkLikelihood.CERTAIN),
        (PelicanLinks, ("GITHUB_URL",), LinkLikelihood.LIKELY),
    ],
)
def test_odds_that_a_value_is_a_link(syntax, keys, likelihood):
    assert syntax().use_of(keys).likelihood is likelihood


def test_values_that_only_equal_a_link_are_no_places(site):
    config = f"site_name: {U}\nextra:\n  analytics: {{domain: '{U}'}}\n  other: {U}\nnav:\n- index.md\n- A: {U}\n- B: {U}"
    page = f"---\ntitle: {U}\ntags: ['{U}']\nproject: {U}\ndescription: see {U}\n---\n[x]({U})"
    mkdocs(site, config, {"docs/index.md": page})
    assert outcomes(site) == [("docs/index.md", 7, ""), ("mkdocs.yml", 7, ""), ("mkdocs.yml", 8, "")]


def test_the_value_that_a_template_links_is_the_place(site):
    theme = FOOTER % '<a href="{{ config.extra.chat }}">{{ config.extra.note }}</a>'
    mkdocs(site, f"site_name: S\n{THEME}extra:\n  note: {U}\n  chat: {U}\n", {"theme/main.html": theme})
    assert outcomes(site) == [("mkdocs.yml", 5, "")]


def test_values_that_tie_are_one_finding_to_mend_by_hand(site):
    theme = FOOTER % '{% set to = config.extra.b %}<a href="{{ to }}">x</a>'
    mkdocs(site, f"site_name: S\n{THEME}extra:\n  a: {U}\n  b: {U}\n", {"theme/main.html": theme})
    assert outcomes(site) == [
        ("mkdocs.yml", 4, "mkdocs.yml:5 has the same value, and either may be the link")
    ]
    assert "same value" in site.plan("/old", "/new").findings[0].manual


def test_metadata_is_a_place_where_the_page_has_a_copy_from_it(site):
    theme = FOOTER % '{% if page %}{% set to = page.meta.origin %}<a href="{{ to }}">x</a>{% endif %}'
    files = {"theme/main.html": theme, "docs/index.md": f"---\norigin: {U}\n---\n[x]({U})"}
    mkdocs(site, f"site_name: S\n{THEME}", files)
    assert outcomes(site) == [("docs/index.md", 2, ""), ("docs/index.md", 4, "")]


@pytest.mark.parametrize(
    ("more", "refusal"),
    [
        ("# FORGE is ours", ""),
        ("ISSUES = FORGE + '/issues'", "other values are built from FORGE"),
        ("ISSUES = f'{FORGE}/issues'", "other values are built from FORGE"),
    ],
)
def test_a_constant_that_others_are_built_from(site, more, refusal):
    pelican(site, f"SITENAME = '{U}'\nFORGE = '{U}'\n{more}", '<a href="{{ FORGE }}">x</a>')
    assert outcomes(site) == [("pelicanconf.py", 5, refusal)]


def test_a_value_that_a_template_builds_on(site):
    theme = (
        FOOTER % '<a href="{{ config.extra.app }}">x</a><script src="{{ config.extra.app }}/w.js"></script>'
    )
    mkdocs(site, f"site_name: S\n{THEME}extra:\n  app: {U}\n", {"theme/main.html": theme})
    of_the_link = Problem(U, Verdict("dead", ""), [Use("index.html", U, "link")], True)
    [finding] = site.locator.locate([of_the_link])
    [written] = site.locator.matches(finding)
    assert written.occurrence.refusal == "other values are built from extra.app"


def test_the_label_of_a_menu_item_is_no_place(site):
    menu = '{% for label, to in MENUITEMS %}<a href="{{ to }}">{{ label }}</a>{% endfor %}'
    pelican(site, f"MENUITEMS = [('{U}',\n'{U}')]", menu)
    assert outcomes(site) == [("pelicanconf.py", 5, "")]


def test_each_place_has_its_own_role(site):
    page = f'[x]({U})\n\n<script src="{U}"></script>\n'
    mkdocs(site, f"site_name: S\nrepo_url: {U}\nextra_css: ['{U}']", {"docs/index.md": page})
    assert [(f.file, f.line, f.roles) for f in site.locate("/old")] == [
        ("docs/index.md", 1, ("link",)),
        ("docs/index.md", 3, ("active",)),
        ("mkdocs.yml", 2, ("metadata",)),
        ("mkdocs.yml", 3, ("active",)),
    ]
    of_the_script = Problem(U, Verdict("suspect", ""), [Use("index.html", U, "active")], True)
    assert [(f.file, f.line) for f in site.locator.locate([of_the_script])] == [("docs/index.md", 3)]


def test_sources_alone_have_no_links_in_titles(site):
    site.unbuilt({"a.md": f"---\ntitle: {U}/title\nlink: {U}\n---\n"})
    assert site.links() == {"a.md": [U]}
    assert site.places("/old") == [("a.md", 3, U)]


def test_tells_when_a_page_has_a_copy_from_no_source(site):
    files = {"docs/a.md": f"[x]({U})", "docs/b.md": f"[x]({U})\n[y][r] [z][r]\n\n[r]: {U}"}
    site.built(
        {**files, "site/a.html": f"<a href={U}></a>" * 2, "site/b.html": f"<a href={U}></a>" * 3},
        content=("docs",),
    )
    copies = [site.locator.pages_with_other_copies(finding) for finding in site.locate("/old")]
    assert copies == [["a.html"], [], []]
