"""The work on lost anchors is counted in function calls, which a busy machine does not change."""

import cProfile
import pstats

from linkcore.generators.base import Project
from linkcore.run.check import check
from linkcore.settings import load_settings

from support.projects import write
from support.reorganising import prose


def calls_to_reword(root, headings):
    def page(word):
        return "".join(f'<h2 id="{word}-{n}">{word} {n}</h2><p>{prose(n)}</p>' for n in range(headings))

    source = "".join(f"## release {n}\n\n{prose(n)}\n\n" for n in range(headings))
    write(
        root,
        {"live/index.html": page("version"), "site/index.html": page("release"), "docs/index.md": source},
    )
    project = Project(root=root, site_dir=root / "site", content_dir=root / "docs")
    with cProfile.Profile() as profile:
        result = check(project, load_settings(("test", {"published": "live", "offline": True})))
    assert [(f.kind, f.file) for f in result.findings] == [("removed-anchor", "docs/index.md")] * headings
    return pstats.Stats(profile).total_calls


def test_the_work_on_lost_anchors_grows_with_their_number_and_no_faster(tmp_path):
    calls_to_reword(tmp_path / "imports", 2)
    assert calls_to_reword(tmp_path / "large", 200) < 5 * calls_to_reword(tmp_path / "small", 50)
