"""GitHub's GraphQL API: whose token it is, the query for many links, and what the answer shows. Pure."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from linkcore import urls
from linkcore.forges.link_forms import ForgeLink, PageKind, splits
from linkcore.net.tasks import Request, Response
from linkcore.settings import is_header_value

GITHUB = "https://github.com"
LINKS_PER_QUERY = 100  # it has no connections, so it costs one point of the hour's 1,000 or more
_MOST_BYTES = 1 << 20
_TIMEOUT_S = 15.0  # GitHub itself gives up after 10
_NUMBER = "issueOrPullRequest(number: %s) { ... on Issue { url } ... on PullRequest { url } }"


class Api(NamedTuple):
    server: str  # the origin of the pages that it knows
    url: str
    token: str

    def __repr__(self) -> str:
        return f"Api({self.url})"


def github_server(environment: Mapping[str, str]) -> str | None:
    """Returns the server that issues this CI's tokens. None if that is no GitHub, or is reached in clear."""
    if environment.get("GITEA_ACTIONS") or environment.get("FORGEJO_ACTIONS"):
        return None
    url = urls.resolve(environment.get("GITHUB_SERVER_URL") or GITHUB)
    return urls.origin(url) if url and url.startswith("https://") else None


def find_api(environment: Mapping[str, str]) -> Api | None:
    token = (environment.get("GITHUB_TOKEN") or environment.get("GH_TOKEN") or "").strip()
    server = github_server(environment)
    if not (token and is_header_value(token) and server):
        return None
    if server == GITHUB or server.endswith(".ghe.com"):
        return Api(server, server.replace("://", "://api.") + "/graphql", token)
    return Api(server, f"{server}/api/graphql", token)


def can_look_up(link: ForgeLink) -> bool:
    if link.kind is PageKind.FILE:
        return bool(splits(link.names[0]))
    return link.kind not in (PageKind.MERGE_REQUEST, PageKind.RELEASE) and link.slug.count("/") <= 1


class Query:
    def __init__(self, links: Sequence[ForgeLink]) -> None:
        self._links = links
        self._variables: dict[str, str] = {}
        self._aliases: dict[str, str] = {}  # of each owner and repository
        self._fields: dict[str, list[str]] = {}  # by that alias
        for index, link in enumerate(links):
            alias = self._aliases.setdefault(link.slug, f"r{len(self._aliases)}")
            for part, field in enumerate(self._fields_for(link)):
                self._fields.setdefault(alias, []).append(f"f{index}_{part}: {field}")
        self._selections = [self._selection(slug, alias) for slug, alias in self._aliases.items()]

    def request(self, api: Api) -> Request:
        declared = ", ".join(f"${name}: String!" for name in self._variables)
        query = f"query({declared}) {{ {' '.join(self._selections)} }}"
        headers = {
            "Authorization": f"Bearer {api.token}",
            "Content-Type": "application/json",
            "Accept": "application/json",
        }
        body = msgspec.json.encode({"query": query, "variables": self._variables})
        return Request("POST", api.url, headers, _MOST_BYTES, timeout_s=_TIMEOUT_S, body=body)

    def public_links(self, response: Response) -> list[ForgeLink] | None:
        """Returns the links that a stranger would find where they point; None if this is no answer."""
        if response.status != 200:
            return None
        try:
            data = msgspec.json.decode(response.body, type=_Answer).data
        except ValueError, RecursionError:
            return None
        found = []
        for index, link in enumerate(self._links):
            node = data.get(self._aliases[link.slug])
            if node and _is_public(link, node) and _has_page(link, node, f"f{index}_"):
                found.append(link)
        return found

    def _variable(self, value: str) -> str:
        """Returns a new variable for the value, so that no text of a link stands in the query itself."""
        name = f"v{len(self._variables)}"
        self._variables[name] = value
        return f"${name}"

    def _selection(self, slug: str, alias: str) -> str:
        owner, _, name = slug.partition("/")
        if not name:
            return f"{alias}: repositoryOwner(login: {self._variable(owner)}) {{ login }}"
        arguments = f"owner: {self._variable(owner)}, name: {self._variable(name)}"
        fields = " ".join(self._fields.get(alias, ()))
        return f"{alias}: repository({arguments}) {{ nameWithOwner isPrivate isDisabled {fields} }}"

    def _fields_for(self, link: ForgeLink) -> list[str]:
        match link.kind:
            case PageKind.NUMBER:
                return [_NUMBER % int(link.names[0])]
            case PageKind.TAG:
                return [f"ref(qualifiedName: {self._variable('refs/tags/' + link.names[0])}) {{ name }}"]
            case PageKind.COMMIT | PageKind.COMPARISON:
                return [self._object(name) for name in link.names]
            case PageKind.FILE:
                ref, path = splits(link.names[0])[0]
                return [self._object(f"{ref}:{path}")]
        return []

    def _object(self, expression: str) -> str:
        return f"object(expression: {self._variable(expression)}) {{ __typename }}"


class _Answer(msgspec.Struct):
    data: dict[str, dict[str, Any] | None]


def _is_public(link: ForgeLink, node: dict[str, Any]) -> bool:
    """Whether the owner or repository is public under the link's own name.

    The API follows a rename. Such a link is left to its page, whose redirect gives the fix.
    """
    if str(node.get("login") or node.get("nameWithOwner")).lower() != link.slug.lower():
        return False
    return link.kind is PageKind.OWNER or (node.get("isPrivate") is False and not node.get("isDisabled"))


def _has_page(link: ForgeLink, node: dict[str, Any], prefix: str) -> bool:
    for part in range(len(link.names)):
        found = node.get(f"{prefix}{part}")
        if not isinstance(found, dict):
            return False
        if link.kind is PageKind.NUMBER and f"/{link.slug}/".lower() not in str(found.get("url")).lower():
            return False  # it was transferred
        if link.kind in (PageKind.COMMIT, PageKind.COMPARISON) and found.get("__typename") in (
            "Blob",
            "Tree",
        ):
            return False
    return True
