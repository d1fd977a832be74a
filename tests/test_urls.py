import pytest
from ada_url import URL
from hypothesis import given
from hypothesis import strategies as st

from linkcore import urls

names = st.text("aB.%20é #?@:&=\\", min_size=1, max_size=6).filter(lambda name: name not in (".", ".."))
paths = st.lists(names, min_size=1, max_size=4).map("/".join)
hosts = st.sampled_from(["a.org", "A.org:8080", "u:p@a.org", "[::1]:81", "[::1]", "é.org:443", "0x7f.1"])


@given(hosts, paths)
def test_the_parts_of_a_url_are_ada_s(host, path):
    url = urls.resolve(f"https://{host}/{path}")
    parsed = URL(url)
    _, _, authority, path, query, fragment = urls.split(url)
    assert (authority, path, query, fragment) == (
        parsed.host,
        parsed.pathname,
        parsed.search[1:],
        parsed.hash[1:],
    )
    assert (urls.origin(url), urls.hostname(url)) == (parsed.origin, parsed.hostname)


@given(paths)
def test_any_file_name_survives_being_a_url(name):
    assert urls.decode(urls.path(urls.page_url(name, "https://a.org/x/"))) == f"/x/{name}"


@given(paths, paths, st.sampled_from(["a", "/a", "https://a.org/a"]), st.sampled_from(["", "/", "#b", "?c"]))
def test_a_respelled_link_leads_to_its_target(page, file, style, ending):
    base, target = urls.page_url(page, "https://a.org/"), urls.page_url(file, "https://a.org/") + ending
    assert urls.resolve(urls.respell(style, base, target), base) == target


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:p@ss@a.org/x@y", "https://***@a.org/x@y"),
        ("https://a.org/?q=1&access_token=abc#top", "https://a.org/?q=1&access_token=***#top"),
        ("https://a.org/f?X-Amz-Signature=ab&sig=c", "https://a.org/f?X-Amz-Signature=***&sig=***"),
        ("https://a.org/@me?tokens=3&author=x", "https://a.org/@me?tokens=3&author=x"),
    ],
)
def test_redaction(url, shown):
    assert urls.redact(url) == shown
