"""The judge, over a site that is only a table."""

from pathlib import Path

import pytest

from linkcore import log, urls
from linkcore.extract.rules import Usage
from linkcore.generators.base import Project
from linkcore.generators.versions import Versions
from linkcore.model import Hop, Verdict
from linkcore.verdict.evidence import Answer
from linkcore.verdict.internal import InternalJudge, Skip
from linkcore.verdict.lookup import (
    Absent,
    Asset,
    Elsewhere,
    Failure,
    InternalCode,
    Link,
    Page,
    Redirect,
    Referral,
    UnbuiltSite,
    Unknown,
    judge_referral,
)
from linkcore.verdict.nearest import Names
from linkcore.verdict.spelling import judge_spelling

ROOT = "https://acme.org/docs/"


def page(path, *anchors, refresh=None):
    return Page(path, ROOT + path, set(anchors), refresh and ROOT + refresh)


def answer(*statuses):
    return Answer(tuple(Hop(f"{ROOT}hop{n}", status) for n, status in enumerate(statuses)))


GUIDE = page("guide/", "install", "Twin", "TWIN")
SERVED = {
    "": page(""),
    "guide/": GUIDE,
    "about.html": page("about.html"),
    "app.js": Asset("app.js"),
    "a.png": Asset("a.png"),
    "A.PNG": Asset("A.PNG"),
    "icons.svg": Asset("icons.svg", {"star"}),
    "was/": page("was/", refresh="guide/"),
    "ping/": page("ping/", refresh="pong/"),
    "pong/": page("pong/", refresh="ping/"),
    "to-ping/": page("to-ping/", refresh="ping/"),
    "scrolls/": page("scrolls/", refresh="scrolls/#end"),
}
OTHERS = {
    "ruled/": Redirect(ROOT + "guide/#lost", GUIDE),
    "proxied/": Redirect("https://other.org/a", Elsewhere()),
    "looped/": Redirect(ROOT + "looped/", Absent("a loop", InternalCode.RULE_LOOP)),
    "caught/": Redirect(ROOT, Absent("only the catch-all answers", InternalCode.CATCH_ALL)),
    "moved/": Redirect(ROOT + "guide/", GUIDE, answer(301, 200)),
    "crashes/": Failure(answer(500)),
    "forbidden/": Failure(answer(403)),
    "Guide/": Failure(answer(404)),
    "later/": Unknown("max_pages"),
}


class TableSite(UnbuiltSite):
    def lookup(self, url):
        path = self.path_of(url)
        if path is None:
            return Elsewhere()
        names = (urls.address_of(path), f"{path}.html")
        return next(filter(None, map((SERVED | OTHERS).get, names)), Absent("not there"))

    def paths(self):
        return SERVED


def ruling(text, usage=Usage.LINK, **project):
    judge = InternalJudge(TableSite(ROOT), Project(root=Path(), **project))
    return judge.judge(Link(text, urls.resolve(text, ROOT), usage))


@pytest.mark.parametrize(
    ("link", "usage"),
    [
        ("guide/#install", Usage.LINK),
        ("guide/#top", Usage.LINK),
        ("was/#install", Usage.LINK),
        ("ping/#any", Usage.LINK),
        ("ruled/#install", Usage.LINK),
        ("guide/#any", Usage.ACTIVE),
        ("icons.svg#any", Usage.LINK),
        ("icons.svg#star", Usage.SYMBOL),
        ("http://acme.org/docs/a.png", Usage.MEDIA),
    ],
)
def test_what_works(link, usage):
    assert ruling(link, usage) is None


@pytest.mark.parametrize(
    ("link", "usage", "kind", "code", "fix"),
    [
        ("zzzzzzzz", Usage.LINK, "missing", "no-file", None),
        ("wit/", Usage.LINK, "missing", "no-file", None),
        ("gide/#install", Usage.LINK, "missing", "no-file", "guide/#install"),
        ("Guide/", Usage.LINK, "missing", "letter-case", "guide/"),
        ("GUIDE/index.html", Usage.LINK, "missing", "letter-case", "guide/index.html"),
        ("About?q", Usage.LINK, "missing", "letter-case", "about?q"),
        ("src/guide/", Usage.LINK, "missing", "spare-folder", "guide/"),
        ("docs/about.md", Usage.LINK, "missing", "spare-folder", "about.html"),
        ("guide/README.md", Usage.LINK, "missing", "source-name", "guide/"),
        ("guide.md#install", Usage.LINK, "missing", "source-name", "guide/#install"),
        ("guide/#Install", Usage.LINK, "anchor", "anchor-case", "guide/#install"),
        ("was/#instal", Usage.LINK, "anchor", "no-anchor", "was/#install"),
        ("ruled/#lost", Usage.LINK, "anchor", "no-anchor", None),
        ("icons.svg#moon", Usage.SYMBOL, "anchor", "no-anchor", None),
        ("localhost:8000/guide/", Usage.LINK, "invalid", "forgotten-scheme", None),
        ("looped/", Usage.LINK, "dead", "link-into-rule-loop", None),
        ("caught/", Usage.LINK, "suspect", "catch-all", None),
        ("crashes/", Usage.LINK, "dead", "own-server-error", None),
        ("forbidden/", Usage.LINK, "unverifiable", "own-server-unclear", None),
        ("zzzzzzzz.png", Usage.UNSEEN, "suspect", "no-file", None),
        ("http://acme.org/docs/app.js", Usage.ACTIVE, "suspect", "mixed-content", "app.js"),
        ("http://127.0.0.1:8000/guide/#a", Usage.LINK, "suspect", "preview-address", "guide/#a"),
        ("http://localhost:4000/docs/about.html", Usage.LINK, "suspect", "preview-address", "about.html"),
    ],
)
def test_what_does_not(link, usage, kind, code, fix):
    verdict = ruling(link, usage)
    assert (verdict.kind, verdict.code) == (kind, code)
    assert (verdict.fix and verdict.fix.url) == (fix and ROOT + fix)


def test_a_server_s_redirect_is_a_notice_with_its_chain():
    verdict = ruling("moved/")
    assert (verdict.kind, len(verdict.chain)) == ("permanent", 2)


@pytest.mark.parametrize(("link", "is_tie"), [("a.Png", True), ("guide/#twin", True), ("About.html", False)])
def test_a_tie_in_letter_case_is_doubted(link, is_tie):
    assert bool(ruling(link).fix.doubt) == is_tie


def test_a_name_is_never_its_own_nearest():
    assert Names(["guide", "guise"]).nearest("guide", typos=2) == "guise"


@pytest.mark.parametrize(
    ("link", "usage", "url", "suspicion"),
    [
        ("https://other.org/a#b", Usage.LINK, "https://other.org/a#b", None),
        ("https://other.org/a#b", Usage.MEDIA, "https://other.org/a", None),
        ("proxied/", Usage.LINK, "https://other.org/a", None),
        ("/", Usage.LINK, "https://acme.org/", None),
        ("/blog/", Usage.LINK, "https://acme.org/blog/", None),
        ("/guide/", Usage.LINK, "https://acme.org/guide/", "forgotten-subpath"),
        ("http://other.org/a.js", Usage.ACTIVE, "http://other.org/a.js", "mixed-content"),
        ("http://localhost/a.js", Usage.ACTIVE, "http://localhost/a.js", None),
        ("http://127.0.0.1:8000/", Usage.LINK, "http://127.0.0.1:8000/", None),
        ("http://127.0.0.1:8000/admin/", Usage.LINK, "http://127.0.0.1:8000/admin/", None),
    ],
)
def test_what_is_left_to_its_host(link, usage, url, suspicion):
    referral = ruling(link, usage)
    assert (referral.url, referral.suspicion and referral.suspicion.code) == (url, suspicion)


def test_what_is_skipped():
    assert ruling("later/") == Skip("max_pages")
    assert isinstance(ruling("http://::1:8000/a/", preview_url="http://::1:8000/"), Skip)
    assert ruling("irc://acme.org") == Skip("not a web link")
    assert isinstance(ruling("https://git.org/edit/a", edit_links={"https://git.org/edit/a": Path()}), Skip)


@pytest.mark.parametrize(
    ("link", "url", "is_suspected"),
    [
        (ROOT + "1.0/", "1.0/", False),
        ("latest/anything/", "latest/anything/", False),
        ("../1.0/guide/", "1.0/guide/", False),
        ("../edge/guide/", "edge/guide/", False),
        ("../CONTRIBUTING.md", "CONTRIBUTING.md", True),
        (ROOT + "edge/guide/", "edge/guide/", False),
        (ROOT + "edge/", "edge/", True),
    ],
)
def test_other_versions_under_a_plain_build(link, url, is_suspected):
    referral = ruling(link, versions=Versions(ROOT))
    assert (referral.url, bool(referral.suspicion)) == (ROOT + url, is_suspected)


def test_a_link_to_another_version_or_out_of_a_crawled_section_does_not_climb_out():
    assert ruling("../1.0/a/").suspicion.code == "climbs-out"
    assert ruling("../1.0/a/", versions=Versions("https://acme.org/", "docs")).suspicion is None
    assert ruling("../1.0/a/", subject="crawl").suspicion is None


def test_versions_excuse_nothing_else():
    assert ruling("edge/", versions=Versions(ROOT)).kind == "missing"
    assert ruling(ROOT + "guide/lost/", versions=Versions(ROOT)).kind == "missing"
    assert ruling("1.0/", versions=Versions("https://acme.org/", "docs")).kind == "missing"


SUBPATH = Verdict("suspect", "", code=InternalCode.FORGOTTEN_SUBPATH)
MIXED = Verdict("suspect", "", code=InternalCode.MIXED_CONTENT)


@pytest.mark.parametrize(
    ("referral", "remote", "kind"),
    [
        (Referral("", SUBPATH), None, None),
        (Referral("", SUBPATH), Verdict("dead", ""), "missing"),
        (Referral("", SUBPATH), Verdict("unverifiable", "", chain=(Hop("", 404),)), "missing"),
        (Referral("", SUBPATH), Verdict("unverifiable", "", chain=(Hop("", None),)), "suspect"),
        (Referral("", SUBPATH), Verdict("blocked", "", chain=(Hop("", 404),)), "suspect"),
        (Referral("", SUBPATH), Verdict("permanent", ""), "permanent"),
        (Referral("", MIXED), None, "suspect"),
        (Referral("", MIXED), Verdict("downgrade", ""), "suspect"),
        (Referral("", MIXED), Verdict("dead", ""), "dead"),
        (Referral("", is_unseen=True), Verdict("dead", ""), "suspect"),
        (Referral("", is_unseen=True), Verdict("blocked", ""), "blocked"),
    ],
)
def test_what_the_host_s_answer_means(referral, remote, kind):
    verdict = judge_referral(referral, remote)
    assert (verdict and verdict.kind) == kind


@pytest.mark.parametrize(
    ("path", "loops"), [("ping/", True), ("to-ping/", False), ("was/", False), ("scrolls/", False)]
)
def test_redirect_pages_that_loop(path, loops):
    assert bool(InternalJudge(TableSite(ROOT), Project(root=Path())).judge_refresh(SERVED[path])) == loops


@pytest.mark.parametrize(
    ("link", "code"),
    [
        *[
            (f"mailto:{to}", None)
            for to in ("a@b.org", "a+b@c.org,%20d@e.org?cc=x", "?subject=Hi", "é@bé.fr")
        ],
        *[(f"mailto:{to}", None) for to in ("Ann Lee <a@b.org>", "a%40b.org", " a@b.org", "root@localhost")],
        *[(f"mailto:{to}", "malformed-mailto") for to in ("", "a", "a@b", "a@@b.org", "a@b,org", "a@b.org.")],
        *[(f"mailto:{to}", "malformed-mailto") for to in ("a(at)b.org", "a@b.org&subject=x", "//a@b.org")],
        ("{filename}a.md", "placeholder"),
        ("%7Bfilename%7Da.md", "encoded-placeholder"),
        ("a/{{ b }}", "placeholder"),
        ("a?q={{b}}", None),
        ("htps://a.org", "mistyped-scheme"),
        ("https://https://a.org", "doubled-scheme"),
        ("C:\\a.png", "local-path"),
        ("http://[", "not-a-url"),
    ],
)
def test_spelling(link, code):
    verdict = judge_spelling(link, urls.resolve(link, ROOT))
    assert (verdict and verdict.code) == code


def test_a_mailto_with_slashes_has_a_fix():
    assert judge_spelling("", "mailto://a@b.org?cc=c").fix.url == "mailto:a@b.org?cc=c"


def test_the_log_says_why():
    lines = []
    log.send_to(lines.append)
    try:
        ruling("Guide/")
    finally:
        log.send_to(None)
    assert "letter-case" in lines[-1]
