import html as escaping

import pytest
import tinycss2
from hypothesis import given, settings
from hypothesis import strategies as st

from linkcore.extract import LimitError, css, html
from linkcore.extract.css import css_urls, sheet_urls
from linkcore.extract.sitemap import extract_sitemap


def found(page):
    document = html.extract(html.parse(page))
    return {*document.links, *document.assets, *document.symbols}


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
        ("<meta http-equiv=refresh content='0;a'>", "a"),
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
    assert set(document.links) == set(document.anchors) == set(texts)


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
    assert set(css_urls(sheet)) == set(expected.split())


css_parts = st.sampled_from(
    [*"{}()\"';\\", "p{a:b}", "url(a)", "url(", "/*", "*/", "@import ", '"b"', "rgb(1)", "image-set("]
)


@settings(max_examples=500)
@given(st.lists(css_parts, max_size=14).map("".join))
def test_skipping_plain_rules_loses_no_url(sheet):
    sheet = f"p{{}}{sheet}p{{c:url(z)}}"
    tokens = tinycss2.parse_component_value_list(sheet, skip_comments=True)
    assert len(css_urls(sheet)) == len(list(css._urls(tokens)))


def test_a_sheet_s_own_encoding():
    assert sheet_urls('@charset "iso-8859-1";p{background:url(é)}'.encode("latin-1")) == ["é"]


def test_sitemap():
    xml = b"<urlset><loc> a?b&amp;c </loc><loc><![CDATA[d]]></loc><image:loc>e</image:loc>"
    assert extract_sitemap(xml).links == ["a?b&c", "d"]


def test_nesting_is_limited_but_unclosed_items_are_not():
    with pytest.raises(LimitError, match="20,000"):
        html.parse(b"<div>" * 300_000)
    assert found(b"<ul>" + b"<li><a href=a>x<br>" * 30_000) == {"a"}
