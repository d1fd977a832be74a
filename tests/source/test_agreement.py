"""The scanner of sources finds the very links that the parser of built pages does, in the same roles."""

import pytest

from linkcore.extract import html as parser
from linkcore.source import html as scanner

AWKWARD = [
    '<meta http-equiv="refresh" content="0 url=gone.html">',
    "<meta http-equiv=REFRESH content='5;URL = \"a b.html\"'>",
    '<meta http-equiv="refresh" content="0; url=&quot;a.html&quot;">',
    '<meta http-equiv="refresh" content="30"><meta name="x" content="0; url=a">',
    '<meta name="description" content="https://e.example/"><meta property="og:image" content="c.png">',
    '<link rel="me" href="a"><link href="b"><link rel="Shortcut Icon" href="c"><link rel=preconnect href=d>',
    '<link rel="preload" as="image" imagesrcset="a 1x, b 2x"><link rel="stylesheet" href="c">',
    '<div href="a" src="b" data="c" poster="d" background="e"></div><span href=f><a href=g>',
    '<object data="a"></object><video poster="b" src="c"></video><table background="d"></table>',
    '<img srcset="a,b 1x,c,, d (1, 2) 2x, e"><img srcset=" , ">',
    '<a href="a" href="b"><a HREF = c><a title=">" href=d><a href=e/>',
    '<a href="?a=1&copy=2&amp;b&#38;c&lt">x</a><a href="&eacute;&eacute.html">y</a>',
    '<svg><use href="a#x" xlink:href="b"/><image xlink:href="c"/><a xlink:href="d"></a></svg>',
    "<iframe src=a><a href=b></iframe><noscript><img src=c></noscript><textarea><a href=d></textarea>",
    "<template><a href=a></template><title><a href=b></title><xmp><a href=c></xmp><a href=d>",
    "<!--><a href=a><!-- <a href=b> --!><a href=c><!-- <a href=d>",
    '<p style="background: URL( \'a\' )"><style>@import "b"; @namespace url(c); i{x:url(d)}</style>',
    '<script src=a></script><script>Redoc.init("b.json", {}); "<a href=c>"</script><redoc spec-url=d>',
    '<base href="a"><form action="b"><input type=image src=c><area href=d></form>',
    '<p class="x data-proofer-ignore"><a href=a><p><a href=b><img data-proofer-ignore src=c><img src=d>',
    "<ul><li data-proofer-ignore><ul><li><a href=a></a></ul><li><a href=b></a></ul>",
    "<!-- linkguard-ignore: why --><div><div></div><a href=a></a></div><a href=b></a>",
    "<!-- linkguard-ignore --><!-- note --> text <img src=a><img src=b>",
    "<p><!-- linkguard-ignore -->\n<a href=a>a</a> <a href=b>b</a></p><a href=c></a>",
    "<a href=a></a><!-- linkguard-off --><p><a href=b></a><!-- linkguard-on --><a href=c></a></p>",
    "<!-- linkguard-on --><a href=a></a><!-- linkguard-offline --><a href=b></a><!--linkguard-off--><a href=c>",
]


@pytest.mark.parametrize("page", AWKWARD)
def test_extracting_and_locating_agree(page):
    extracted = parser.extract(parser.parse(page)).links
    located = scanner.scan(page).occurrences
    assert {(each.link, each.role) for each in located} == {
        (link.strip(), usage.role) for usage, links in extracted.items() for link in links
    }
