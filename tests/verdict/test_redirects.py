import pytest

from linkcore.model import Hop
from linkcore.verdict.redirects import judge_redirect


@pytest.mark.parametrize(
    ("chain", "kind", "fix"),
    [
        ("http://a.org/x https://a.org/x", "permanent", "https://a.org/x#f"),
        ("https://a.org/x https://a.org/x/", "permanent", "https://a.org/x/#f"),
        ("https://a.org/x?utm_a=1 https://b.org/?utm_a=1&utm_b=2", "permanent", "https://b.org/?utm_a=1#f"),
        ("https://a.org/x http://a.org/y", "permanent", None),
        ("https://a.org/x https://a.org/y?token=***", "permanent", None),
        ("https://doi.org/10.1/x https://b.org/y", None, None),
        ("https://a.org/x https://doi.org/10.1/x https://b.org/y", "permanent", "https://doi.org/10.1/x#f"),
        ("https://www.a.org/x https://de.a.org/x", None, None),
        ("https://a.org/ https://a.org/en-us/", None, None),
        ("https://a.org/en/x https://a.org/x", "permanent", "https://a.org/x#f"),
    ],
)
def test_a_chain_of_301s(chain, kind, fix):
    *moved, end = chain.split()
    verdict = judge_redirect([*(Hop(url, 301) for url in moved), Hop(end, 200)], "f")
    assert (verdict and verdict.kind, verdict and verdict.fix and verdict.fix.url) == (kind, fix)
