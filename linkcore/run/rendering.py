"""Puts a browser to work for a crawl, and for a second opinion on outbound links."""

from collections.abc import MutableMapping
from functools import partial

from msgspec.structs import replace

from linkcore import urls
from linkcore.browser import Renderer
from linkcore.extract import Document, LimitError, html
from linkcore.model import Hop, Verdict
from linkcore.net.lane import Shared, Task
from linkcore.net.messages import Request, Response
from linkcore.outbound.network import Network
from linkcore.verdict.evidence import Evidence, Look
from linkcore.verdict.outbound import judge
from linkcore.verdict.pages import describe
from linkcore.verdict.soft404 import needs_javascript, sibling
from linkcore.verdict.walls import wall_of


class Rendering:
    def __init__(self, renderer: Renderer, network: Network) -> None:
        self._renderer, self._network = renderer, network
        self.failures: list[str] = []

    def document(self, url: str) -> Task[Document | None]:
        response = yield from self._load(url)
        try:
            return html.extract(html.parse(response.body.decode())) if response.body else None
        except LimitError:
            return None

    def second_opinion(self, verdicts: MutableMapping[str, Verdict | None]) -> None:
        def task(target: str, verdict: Verdict) -> Task[None]:
            url = urls.without_fragment(verdict.final_url or target)
            look: Look | None = yield Shared(("rendered", url), partial(self._look, url))
            if look is None or look.page is None:
                return
            siblings: tuple[Look, ...] = ()
            if verdict.kind == "unverifiable" and self._network.settings.host(url).soft404:
                probe = yield Shared(("rendered", sibling(url)), partial(self._look, sibling(url)))
                siblings = (probe,) if probe and probe.works else ()
            look = replace(look, chain=verdict.chain)
            verdicts[target] = judge(
                target, Evidence(look, 0, probed=True, siblings=siblings), self._network.settings
            )

        for target, verdict in verdicts.items():
            if verdict and (verdict.kind == "remote-anchor" or needs_javascript(verdict)):
                self._network.scheduler.add(target, task(target, verdict))
        self._network.scheduler.run()

    def _look(self, url: str) -> Task[Look | None]:
        response = yield from self._load(url)
        try:
            tree = html.parse(response.body.decode())
        except LimitError:
            return None
        if not response.status or wall_of(response.status, response.headers, tree):
            return None
        look = Look((Hop(url, response.status),))
        return replace(look, page=describe(tree, whole=True)) if look.works else None

    def _load(self, url: str) -> Task[Response]:
        timeout_s = self._network.settings.deadline_s  # the renderer times a page from when it gets a tab
        response: Response = yield Request("GET", url, timeout_s=timeout_s, sender=self._send)
        if response.fault:
            self.failures.append(f"{urls.redact(url)} ({urls.redact(response.detail)})")
        return response

    def _send(self, url: str) -> Response:
        page = self._renderer.render(url)
        if page.error:
            return Response(fault="connection", detail=page.error)
        return Response(page.status, page.headers, page.html.encode(errors="replace"), whole=True)

    @property
    def notes(self) -> list[str]:
        if not self.failures:
            return []
        return [f"the browser could not load {len(self.failures)} of the pages, such as {self.failures[0]}"]
