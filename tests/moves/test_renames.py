"""Which file became which, against real repositories."""

import pytest

from linkcore.git.history import Repository
from linkcore.moves.likeness import MatchEvidence
from linkcore.moves.renames import Renames

from support.clones import LACK_OLD_FILES, as_cloned
from support.projects import write
from support.reorganising import prose

pytestmark = pytest.mark.usefixtures("clone")
LICENCE, TEXT, OTHER = prose("licence", 200), prose("text"), prose("other")


def successor(site, name):
    with as_cloned(site.root):
        renames = Renames(Repository(site.root), str(site.root), built=site.root / "site")
        rename = renames.successor(str(site.root / name))
    return rename and (rename.new.removeprefix(str(site.root))[1:].replace("\\", "/"), rename.evidence)


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"a.md": TEXT}, {"é b.md": TEXT}, ("é b.md", MatchEvidence.IDENTICAL)),
        (
            {"a.md": f"# A\n\n{TEXT}"},
            {"b.md": f"\ufeff# B\r\n\r\n{TEXT}\r\n\r\nMore."},
            ("b.md", MatchEvidence.OWN_TEXT),
        ),
        ({"a.md": "# A\n\n[x](x.md)"}, {"g/a.md": "# A\n\n[x](../x.md)"}, ("g/a.md", MatchEvidence.OWN_TEXT)),
        (
            {"a.md": f"# A\n\n{LICENCE}\n\n{TEXT}"},
            {"b.md": f"# B\n\n{LICENCE}\n\n{OTHER}"},
            ("b.md", MatchEvidence.BOILERPLATE),
        ),
        (
            {"a.md": f"# A\n{LICENCE}\nApples.\n"},
            {"b.md": f"# B\n{LICENCE}\nBoats.\n"},
            ("b.md", MatchEvidence.BOILERPLATE),
        ),
        (
            {"a.md": f"{LICENCE}\n{TEXT}"},
            {"b.md": f"{LICENCE}\n{OTHER}"},
            ("b.md", MatchEvidence.BOILERPLATE),
        ),
        (
            {"a.md": f"# A\n\n{LICENCE}", "c.md": f"# C\n\n{LICENCE}"},
            {"b.md": f"# B\n\n{LICENCE}"},
            ("b.md", MatchEvidence.BOILERPLATE),
        ),
        (
            {"a.md": f"# A\n\n{LICENCE}\n\n{TEXT}", "c.md": LICENCE},
            {"b.md": f"# B\n\n{LICENCE}\n\n{TEXT}"},
            ("b.md", MatchEvidence.OWN_TEXT),
        ),
        (
            {"a.md": f"# AWS\n\n{LICENCE}\n\n{TEXT}"},
            {"g/a.md": f"# GCP\n\n{LICENCE}\n\n{OTHER}"},
            ("g/a.md", MatchEvidence.BOILERPLATE),
        ),
        (
            {"a.md": f"# A\n\n## Old words\n\n{TEXT}"},
            {"b.md": f"# B\n\n## New terms\n\n{TEXT}"},
            ("b.md", MatchEvidence.OWN_TEXT),
        ),
        ({"a.md": "To do.", "c.md": "To do."}, {"b.md": "To do."}, ("b.md", MatchEvidence.BOILERPLATE)),
        ({"a.md": ""}, {"b.md": ""}, ("b.md", MatchEvidence.BOILERPLATE)),
        ({"a.md": f"# A\n\n{TEXT}"}, {"b.md": f"# B\n\n{LICENCE}\n\n{TEXT}"}, ("b.md", MatchEvidence.MERGED)),
        ({"a.md": TEXT}, {"b.md": TEXT, "c.md": TEXT}, ("b.md", MatchEvidence.TIED)),
        (
            {"a.md": f"# A\n\n{TEXT}"},
            {"b.md": f"# A\n\n{TEXT}\n\nFor Linux.", "c.md": f"# A\n\n{TEXT}\n\nFor Windows."},
            ("b.md", MatchEvidence.TIED),
        ),
        ({"a.md": TEXT}, {"b.md": TEXT, "g/a.md": TEXT}, ("g/a.md", MatchEvidence.IDENTICAL)),
        ({"a.md": TEXT}, {"g/a.md": OTHER}, ("g/a.md", MatchEvidence.NAME)),
        ({"a.md": TEXT}, {"b.md": TEXT, "site/a.md": TEXT}, ("b.md", MatchEvidence.IDENTICAL)),
        ({"a.md": TEXT}, {"b.md": OTHER}, None),
    ],
)
def test_what_became_of_a_deleted_file(site, before, after, expected, is_committed, clone):
    site.commit(before)
    (site.root / "a.md").unlink()
    write(site.root, after)
    if is_committed:
        site.commit()
        is_same_file = before["a.md"] in after.values()  # which its id shows, with no need to read it
        if clone == "shallow" or (clone in LACK_OLD_FILES and not is_same_file):
            expected = None
    assert successor(site, "a.md") == expected


def test_a_chain_runs_through_commits_the_index_and_the_disk(site, clone):
    site.commit({"a.md": TEXT})
    site.git("mv", "a.md", "b.md")
    site.commit()
    site.git("mv", "b.md", "c.md")
    (site.root / "c.md").rename(site.root / "d.md")
    assert successor(site, "a.md") == (None if clone == "shallow" else ("d.md", MatchEvidence.IDENTICAL))
    earlier = Renames(Repository(site.root), str(site.root)).predecessors(str(site.root / "d.md"))
    assert [rename.old for rename in earlier] == [str(site.root / name) for name in ("b.md", "a.md")]


def test_two_successors_are_no_answer(site):
    for new, text in ("b.md", TEXT), ("c.md", OTHER):
        site.commit({"a.md": text})
        site.git("mv", "a.md", new)
        site.commit()
    assert successor(site, "a.md") is None


def test_with_no_repository_nothing_was_renamed(site):
    assert successor(site, "a.md") is None
