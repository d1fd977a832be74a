"""Start-up is most of a small site's time, so a run loads only what it uses."""

import subprocess
import sys

from support.projects import write

RUN = """
import sys
from linkcore.cli import main
try:
    main()
finally:
    print(*sys.modules, file=sys.stderr)
"""
NEVER_NEEDED = {"bs4", "http.cookiejar", "linkcore.moves", "requests", "rich", "yaml"}


def loaded_by_a_check(folder, page):
    write(folder, {"site/index.html": page})
    command = [sys.executable, "-c", RUN, "check", "--offline", "site"]
    loaded = set(subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr.split())
    assert "linkcore.site.read" in loaded
    return loaded


def test_a_clean_site_loads_nothing_that_findings_or_the_network_need(tmp_path):
    later = {
        "linkcore.git",
        "linkcore.mend",
        "linkcore.net",
        "linkcore.published",
        "linkcore.verdict.evidence",
    }
    assert loaded_by_a_check(tmp_path, '<a href="index.html">Home</a>') & (later | NEVER_NEEDED) == set()


def test_an_offline_check_with_a_finding_loads_no_http_client_and_no_git(tmp_path):
    page = '<a href="index.htm">Home</a> <a href="https://example.net/">Out</a>'
    assert loaded_by_a_check(tmp_path, page) & {"linkcore.git", *NEVER_NEEDED} == set()
