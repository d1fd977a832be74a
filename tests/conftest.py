import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from support import clones, loopback, programs
from support.sites import Site
from support.web import Server

CI_PREFIXES = ("GITHUB_", "GH_", "GITEA_", "CI_", "LINKGUARD_")

loopback.install()
programs.install()
# A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ["PYTHONPATH"] = str(Path(__file__).parent / "support" / "startup")
# Newer gits tidy up in the background after a commit, while a test may be copying the repository.
os.environ.update(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="maintenance.auto", GIT_CONFIG_VALUE_0="false")
for name in list(os.environ):
    if name.lower().endswith("_proxy") or (name.startswith(CI_PREFIXES) and name != "GITHUB_SCHEMA"):
        del os.environ[name]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    with programs.skipping_if_missing():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    with programs.skipping_if_missing():
        return (yield)


@pytest.fixture(autouse=True)
def stays_on_loopback():
    yield
    escapes, loopback.escapes[:] = loopback.escapes[:], []
    assert not escapes


@pytest.fixture
def serve():
    """Starts loopback servers; see support.web.Server."""
    servers = []

    def start(*args, **options):
        servers.append(Server(*args, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(
    params=["full", *(pytest.param(name, marks=pytest.mark.clones) for name in clones.SHAPES[1:])]
)
def clone(request, monkeypatch):
    """Runs a test once for each shape of clone, and gives its name; see support.clones."""
    monkeypatch.setattr(clones, "shape", request.param)
    return request.param


@pytest.fixture
def site(tmp_path):
    (tmp_path / "project").mkdir()
    return Site(tmp_path / "project")
