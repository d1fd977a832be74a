import pytest

from linkcore.extract import html
from linkcore.extract.outline import promised_anchors


@pytest.mark.parametrize(
    ("markup", "anchors"),
    [
        ('<h1 id="a">A</h1><p id="p"></p><h6 id="b">B</h6>', ["a", "b"]),
        ('<h2 id="new"><a id="old"></a>New</h2>', ["new", "old"]),
        (
            '<div class="doc doc-object"><a id="pkg"></a><h3 id="pkg.A.__init__"></h3></div>',
            ["pkg", "pkg.A.__init__"],
        ),
        ('<dl><dt class="sig py" id="pkg.f"></dt><dt id="term"></dt></dl>', ["pkg.f"]),
        (
            '<div class="section" id="a"><h2>A</h2></div><section id="use"><h2>Use</h2></section>',
            ["a", "use"],
        ),
        ('<section id="content"><h1>My post</h1></section><div id="main"><h1>Main</h1></div>', []),
        ('<h2 id="a">A<sup id="fnref:1"></sup><a id="fnref2:1"></a></h2><li id="fn:1">', ["a"]),
        ('<a id="__codelineno-0-1"></a><input id="__tabbed_1_1"><h2 id="__comments">Comments</h2>', []),
        (
            '<h2 id="added">Added</h2><h2 id="added_1">Added</h2><h2 id="added-2">Added</h2><h2 id="_1">字</h2>',
            ["added"],
        ),
        ('<h2 id="python">Python</h2><h2 id="python-3">Python 3</h2>', ["python", "python-3"]),
        ('<div class="modal"><h4 id="searchLabel"></h4></div><nav><h3 id="menu"></h3></nav>', []),
        ('<article class="md-post--excerpt"><h2 id="post">P</h2></article><h2 id="tag:x">x</h2>', []),
    ],
)
def test_what_is_a_promise(markup, anchors):
    assert promised_anchors(html.parse(markup)) == anchors
