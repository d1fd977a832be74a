import pytest

from linkcore.mend.policy import Facts, decide, why_no_snapshot
from linkcore.model import Finding, Fix, Hop
from linkcore.moves.likeness import MatchEvidence

OLD = "https://e.example/old"


def finding(fix, link=OLD, kind="missing", **more):
    common = {"severity": "error", "reason": "", "file": "a.md", "line": 1, "pages": ("a.html",)}
    return Finding(url=link, typed=link, target=link, kind=kind, fix=fix, **common, **more)


def doubt(given, **facts):
    fix = decide(given, Facts(**facts)).fix
    assert fix.guess == bool(fix.doubt)
    return fix.doubt


@pytest.mark.parametrize(
    "link",
    [
        "www.widget.org",
        "www.widget.de/a",
        "widget.com",
        "github.com/a/b/blob/c/README.md",
        "python.org/about",
        "docs.python.org",
    ],
)
def test_a_host_gets_its_scheme(link):
    assert not doubt(finding(Fix("scheme", f"https://{link}"), link))


@pytest.mark.parametrize(
    "link",
    [
        *("README.de", "lcov.info", "water.xyz", "notes.org", "ASP.NET", "setup.app#x", "www.tar.gz"),
        *("java.io/index.md", "java.net/Socket.md", "java.io/File", "www.example.com.conf"),
    ],
)
def test_what_may_be_an_absent_file_does_not(link):
    assert "a file" in doubt(finding(Fix("scheme", f"https://{link}"), link))


@pytest.mark.parametrize(
    ("link", "new", "is_sure"),
    [
        ("https//water.xyz", "https://water.xyz", True),
        ("team@widget.org", "mailto:team@widget.org", True),
        ("icon@2x.apng", "mailto:icon@2x.apng", False),
        ("notes@2024.pdf", "mailto:notes@2024.pdf", False),
    ],
)
def test_other_forgotten_schemes(link, new, is_sure):
    assert (not doubt(finding(Fix("scheme", new), link))) == is_sure


@pytest.mark.parametrize("roles", [("media",), ("active",), ("metadata",), ("link", "media")])
def test_only_a_hyperlink_is_surely_an_e_mail_address(roles):
    assert "a file" in doubt(finding(Fix("scheme", "mailto:team@widget.org"), "team@widget.org", roles=roles))


@pytest.mark.parametrize(
    ("kind", "roles", "reason"),
    [
        ("dead", ("link",), ""),
        ("dead", ("link", "media"), ""),
        ("dead", ("link", "active"), "script"),
        ("dead", ("metadata",), "for programs"),
        ("suspect", ("link",), "may still be there"),
    ],
)
def test_snapshots_are_for_readers(kind, roles, reason):
    given = finding(Fix("snapshot", "https://archive.example/a"), kind=kind, roles=roles, outbound=True)
    assert reason in doubt(given) if reason else not doubt(given)
    assert bool(why_no_snapshot(given)) == (reason in ("script", "for programs"))


@pytest.mark.parametrize(("end", "is_sure"), [("/moved/page", True), ("/moved/page?sid=77aa11", False)])
def test_redirects_are_judged_by_their_chain(end, is_sure):
    new = f"https://e.example{end}"
    given = finding(Fix("redirect", new), kind="permanent", chain=(Hop(OLD, 301), Hop(new, 200)))
    assert (not doubt(given)) == is_sure


@pytest.mark.parametrize("evidence", MatchEvidence)
def test_a_move_needs_proof(evidence):
    is_proof = evidence in (MatchEvidence.IDENTICAL, MatchEvidence.OWN_TEXT)
    assert doubt(finding(Fix("renamed", "b.md", doubt=evidence.doubt))) == (
        "" if is_proof else evidence.value
    )


@pytest.mark.parametrize(
    ("fix", "reason"),
    [
        (Fix("nearest", "b.md", guess=True), "only the spelling is near"),
        (Fix("case", "b.md", guess=True), "another link fits as well"),
        (Fix("renamed", "b.md", guess=True, doubt="its judge says why"), "its judge says why"),
        (Fix("case", "b.md"), ""),
        (Fix("renamed", "https://github.com/a/b/blob/main/new.py"), ""),
        (Fix("https", OLD), ""),
    ],
)
def test_every_guess_has_a_reason(fix, reason):
    assert doubt(finding(fix)) == reason


def test_an_old_build_casts_doubt_on_internal_fixes_alone():
    assert "older than a.md" in doubt(finding(Fix("case", "b.md")), newer_source="a.md")
    assert decide(finding(Fix("case", "b.md")), Facts(newer_source="a.md")).manual == "build again first"
    assert not doubt(finding(Fix("https", OLD), outbound=True), newer_source="a.md")


def test_a_place_that_takes_no_other_link_is_manual():
    assert decide(finding(Fix("case", "b.md")), Facts(refusal="it ties")).manual == "it ties"
