import html as escaping

import pytest
import tinycss2
from hypothesis import given, settings
from hypothesis import strategies as st

from linkcore.extract import css, html
from linkcore.extract.css import css_links, extract_sheet
from linkcore.extract.feeds import addresses_in, extract_feed, extract_manifest, extract_sitemap
from linkcore.extract.rules import Usage


def found(page):
    return set().union(*html.extract(html.parse(page)).links.values())


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<map><area href=a></map><iframe src=b></iframe><embed src=c><object data=d></object>", "a b c d"),
        ("<video src=a poster=b><source src=c><track src=d></video><audio src=e></audio>", "a b c d e"),
        ("<frameset><frame src=a></frameset>", "a"),
        ("<picture><source srcset='a 1x,b 2x'><img srcset=' c,d 9w , e'></picture>", "a b c,d e"),
        ("<img srcset='a, b (1,2) 1x,c,,, ,'>", "a b c"),
        ("<link rel=preload as=image imagesrcset='a 1x'><link rel='Shortcut Icon' href=b>", "a b"),
        ("<link rel=preconnect href=a><link rel=dns-prefetch href=b><link rel=pingback href=c>", ""),
        ("<svg><use xlink:href=a /><image href=b /><a xlink:href=c></a></svg>", "a b c"),
        ("<meta http-equiv=REFRESH content='3 ; URL = \"a\"'>", "a"),
        ("<meta http-equiv=refresh content='0;a'><meta http-equiv=refresh content='1;b'>", "a"),
        ("<meta http-equiv=refresh content='0 url=a'>", "a"),
        ("<table background=a><tr><td background=b><td><span style='background:url(c)'>", "a b c"),
        ("<svg><use href=a xlink:href=b /></svg>", "a"),
        ("<meta http-equiv=refresh content=30><meta name=refresh content='0;url=a'>", ""),
        ("<style>@import url(a);p{background:URL('b')}</style><a style='background:url(c)'></a>", "a b c"),
        ("<form action=a><input type=image src=b></form><img src=''><q cite=c></q>", "b"),
        (
            "<p data-proofer-ignore><b><a href=a></a><img src=b></b></p><a href=c data-proofer-ignore></a><a href=d></a>",
            "d",
        ),
        ("<template><img src=a></template><xmp><a href=b></xmp><noscript><img src=c></noscript>", "c"),
    ],
)
def test_references(markup, expected):
    assert found(markup) == set(expected.split())


@pytest.mark.parametrize("encoding", ["windows-1251", "koi8-r", "utf-16", "utf-8-sig"])
def test_the_declared_encoding(encoding):
    assert found(f'<meta charset="{encoding}"><a href="мир">x</a>'.encode(encoding)) == {"мир"}


@given(st.lists(st.text(st.characters(min_codepoint=32, codec="utf-8"), min_size=1), max_size=5))
def test_any_link_and_anchor_is_found_as_written(texts):
    page = "".join(f'<a href="{escaping.escape(text)}" id="{escaping.escape(text)}">x</a>' for text in texts)
    document = html.extract(html.parse(page.encode()))
    assert set(document.links[Usage.LINK]) == set(document.anchors) == set(texts)


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        ('@import "a" screen; @import url(b) layer(x); p{content:"c"}', "a b"),
        (r"@media print{p{background:url(a\)b), image-set('c' 1x, url(d) 2x)}}", "a)b c d"),
        ("@namespace url(a); @supports (background:url(b)){p{cursor:url(c)}}", "c"),
        ('@font-face{src:url(a.eot?#x) format("eot"),url("b.woff") format("woff"),url("c.svg#d")}', "b.woff"),
        ("/* url(a) */p{fill:url(#b);background:url();behavior:url(c.htc);mask:url(d.svg)}", "d.svg"),
        ("(" * 5000 + "url(a)", "a"),
        ("9" * 5000 + " url(a)", "a"),
    ],
    ids=range(7),
)
def test_css(sheet, expected):
    assert {link.url for link in css_links(sheet)} == set(expected.split())


css_parts = st.sampled_from(
    [*"{}()\"';\\", "p{a:b}", "url(a)", "url(", "/*", "*/", "@import ", '"b"', "rgb(1)", "image-set("]
)


@settings(max_examples=500)
@given(st.lists(css_parts, max_size=14).map("".join))
def test_skipping_plain_rules_loses_no_url(sheet):
    sheet = f"p{{}}{sheet}p{{c:url(z)}}"
    tokens = tinycss2.parse_component_value_list(sheet, skip_comments=True)
    assert len(css_links(sheet)) == len(list(css._links(tokens)))


def test_a_sheet_s_own_encoding():
    sheet = '@charset "iso-8859-1";p{background:url(é)}'.encode("latin-1")
    assert list(extract_sheet(sheet).links[Usage.MEDIA]) == ["é"]


def test_sitemap():
    xml = b"<urlset><loc> /a?b&amp;c </loc><loc><![CDATA[/d]]></loc><image:loc>/e</image:loc><loc>None</loc>"
    assert list(extract_sitemap(xml).links[Usage.UNSEEN]) == ["/a?b&c", "/d"]


@pytest.mark.parametrize(
    ("markup", "role"),
    [
        ("<a href=x></a>", "link"),
        ("<meta http-equiv=refresh content='0;x'>", "link"),
        ("<img src=x>", "media"),
        ("<link rel='shortcut icon' href=x>", "media"),
        ("<link rel=preload as=font href=x>", "media"),
        ("<style>@font-face{src:url('x')}</style>", "media"),
        ("<script src=x></script>", "active"),
        ("<iframe src=x></iframe>", "active"),
        ("<object data=x></object>", "active"),
        ("<link rel='alternate stylesheet' href=x>", "active"),
        ("<link rel=preload as=script href=x>", "active"),
        ("<style>@import url('x');</style>", "active"),
        ("<link rel=canonical href=x>", "metadata"),
        ("<meta property=og:image content=x>", "metadata"),
        ("<meta name=Twitter:Image content=x>", "metadata"),
        ("<redoc spec-url=x></redoc>", "metadata"),
        ("<script>Redoc.init('x', {})</script>", "metadata"),
        ("<script>SwaggerUIBundle({dom_id: '#a',\n url: 'x'})</script>", "metadata"),
        ("<script>SwaggerUIBundle({url: 'x' + version}); get({url: 'x'})</script>", None),
        ("<meta property=og:title content=x>", None),
    ],
)
def test_roles(markup, role):
    links = html.extract(html.parse(markup)).links
    assert [(usage.role, list(urls)) for usage, urls in links.items() if urls] == (
        [(role, ["x"])] if role else []
    )


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<!-- linkguard-ignore -->\n<p><a href=a></a><img src=b></p><a href=c></a>", "c"),
        ("<p>Text <!--linkguard-ignore: it needs a login--> <a href=a></a> <a href=b></a>", "b"),
        ("<p><!-- linkguard-ignore -->\n<a href=a></a> <a href=b></a></p><a href=c></a>", "c"),
        ("<p><!-- linkguard-ignore --></p><ul><li><a href=a></a></ul><a href=b></a>", "b"),
        ("<a href=a></a><!-- linkguard-off --><div><a href=b></a><!-- linkguard-on --><a href=c></a>", "a c"),
        ("<!-- linkguard-off --><html><link rel=icon href=a><a href=b></a>", ""),
        ("<div class='x data-proofer-ignore'><a href=a></a></div><a href=b></a>", "b"),
        ("<code>&lt;!-- linkguard-off --></code><!-- linkguard-offline --><a href=a></a>", "a"),
    ],
)
def test_ignoring(markup, expected):
    assert found(markup) == set(expected.split())


def test_an_ignored_element_keeps_its_anchors():
    assert html.extract(html.parse("<!-- linkguard-off --><p id=a><a name=b></a>")).anchors == ["a", "b"]


@pytest.mark.parametrize(
    ("feed", "expected"),
    [
        ('<feed><id>/no</id><link href="a?b&amp;c"/><icon>/d</icon><entry><link href="/e"/>', "a?b&c /d /e"),
        (
            '<rss><link>/a</link><item><link><![CDATA[/b]]></link><enclosure url="/c"/><guid>/no</guid>',
            "/a /b /c",
        ),
        ('<feed><summary type="html">&lt;a href="/a"&gt;&lt;img src="near.png"&gt;</summary>', "/a"),
        ("<rss><description><![CDATA[<a href='https://a.org/'>/no</a>]]></description>", "https://a.org/"),
        ('<feed><content type="html">&lt;code&gt;&amp;lt;a href="/no"&amp;gt;</content>', ""),
    ],
)
def test_feeds(feed, expected):
    assert set(extract_feed(feed.encode()).links[Usage.UNSEEN]) == set(expected.split())
    assert addresses_in(feed.encode()) >= set(expected.split())


def test_manifests():
    manifest = '\ufeff{"icons": [{"src": "a"}, {}], "shortcuts": [{"icons": [{"src": "b"}]}]}'
    assert list(extract_manifest(manifest.encode()).links[Usage.UNSEEN]) == ["a", "b"]
    assert extract_manifest(b"[").links == extract_manifest(b'{"icons": 1}').links == {}
