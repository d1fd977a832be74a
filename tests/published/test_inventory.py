import gzip
import json

import pytest

from linkcore.published.inventory import Inventory, decode, encode, is_download

VERSION_1 = b'{"downloads":["a.pdf"],"pages":{"a/index.html":["z","b"]},"redirects":["r.html"],"version":1}'
SAME = Inventory(pages={"a/index.html": ["z", "b"]}, redirects=["r.html"], downloads=["a.pdf"])


def test_version_1_is_written_and_read():
    assert json.loads(gzip.decompress(encode(SAME))) == json.loads(VERSION_1)
    assert decode(gzip.compress(VERSION_1)) == decode(VERSION_1) == SAME
    assert decode(VERSION_1.replace(b"{", b'{"later":1,', 1)) == SAME


def test_the_order_of_pages_leaves_no_trace():
    assert encode(Inventory(pages={"a": [], "b": []})) == encode(Inventory(pages={"b": [], "a": []}))


@pytest.mark.parametrize(
    "data", [b"", b"<html>", b"[]", b"{}", b'{"version":2}', b'{"version":1,"pages":[]}', encode(SAME)[:30]]
)
def test_anything_else_is_refused(data):
    with pytest.raises(ValueError, match=r"^it "):
        decode(data)


@pytest.mark.parametrize(
    ("name", "is_promised"),
    [
        ("files/manual.pdf", True),
        ("files/report-20240131.csv", True),
        ("assets/bundle.3f9a1c07.min.js", False),
        ("_downloads/0cc175b9c0f1b6a831c399e269772661/a.zip", False),
        ("img/large.PNG", False),
    ],
)
def test_downloads(name, is_promised):
    assert is_download(name) == is_promised
