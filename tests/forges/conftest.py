import pytest

from support.forge import Forge, Repository
from support.web import certify


@pytest.fixture
def forge(tmp_path, serve, monkeypatch):
    """A server that this CI takes for its GitHub, with acme/widget, acme/engine and a private acme/plans."""
    names = {"acme/widget": False, "acme/engine": False, "acme/plans": True}
    repositories = {name: Repository.make(tmp_path / name, private=names[name]) for name in names}
    handler = Forge(repositories, users=["someone"], renamed={"acme/motor": "acme/engine"})
    server = serve(other=handler, host="forge.test", tls=certify(tmp_path / "ca.pem", "forge.test"))
    server.handler, server.repositories = handler, repositories
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("GITHUB_SERVER_URL", server.url)
    return server
