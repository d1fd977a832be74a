"""Puts a browser to work for a crawl, and for a second opinion on outbound links."""

from collections.abc import Collection
from functools import partial

from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser

from linkcore import log, urls
from linkcore.browser.renderer import Rendered, Renderer
from linkcore.context import Run
from linkcore.extract import Document, LimitError, html
from linkcore.model import Hop, Outbound, Verdict
from linkcore.net.tasks import Call, CallError, Shared
from linkcore.verdict.evidence import Answer, Evidence
from linkcore.verdict.made_up import sibling
from linkcore.verdict.outbound import judge
from linkcore.verdict.pages import summarise
from linkcore.verdict.soft404 import needs_javascript
from linkcore.verdict.walls import wall_of


def start_browser(run: Run, trusted: Collection[str] = ()) -> Rendering:
    crawler = run.settings.crawler
    has_login = all(origin in run.network.access.logins for origin in trusted)
    cookies = crawler.cookies if has_login else ()
    renderer = Renderer(run.settings, trusted=trusted, cookies=cookies, verify_tls=crawler.ssl_verify)
    return Rendering(run.exits.enter_context(renderer), run)


class Rendering:
    def __init__(self, renderer: Renderer, run: Run) -> None:
        self._renderer, self._network, self._progress = renderer, run.network, run.progress
        self.failures: list[str] = []

    async def document(self, url: str) -> Document | None:
        tree = self._parse(await self._render(url))
        return html.extract(tree) if tree else None

    def reconsider(self, outbound: Outbound) -> Outbound:
        """Asks the browser about the pages that scripts may complete."""
        verdicts = dict(outbound.verdicts)
        self._progress.stage("asking the browser")

        async def task(target: str, verdict: Verdict) -> None:
            if evidence := await self._evidence(target, verdict):
                verdicts[target] = judge(target, evidence, self._network.settings)

        for target, verdict in verdicts.items():
            if verdict and (verdict.kind == "remote-anchor" or needs_javascript(verdict)):
                self._network.scheduler.add(target, task(target, verdict))
        self._network.scheduler.run()
        return replace(outbound, verdicts=verdicts, notes=outbound.notes + self.notes)

    @property
    def notes(self) -> list[str]:
        if not self.failures:
            return []
        return [f"the browser could not load {len(self.failures)} of the pages, such as {self.failures[0]}"]

    async def _evidence(self, target: str, verdict: Verdict) -> Evidence | None:
        url = urls.without_fragment(verdict.final_url or target)
        answer = await self._answer(url)
        if answer is None:
            return None
        siblings: tuple[Answer, ...] = ()
        if needs_javascript(verdict) and self._network.settings.host(url).soft404:
            probe = await self._answer(sibling(url))
            siblings = (probe,) if probe else ()
        chain = (*verdict.chain[:-1], *answer.chain)
        return Evidence(replace(answer, chain=chain), 0, probed=True, siblings=siblings)

    def _answer(self, url: str) -> Shared[Answer | None]:
        return Shared(("rendered", url), partial(self._read, url))

    async def _read(self, url: str) -> Answer | None:
        """Returns what the browser shows at a URL, or None unless that is one of the site's own pages."""
        rendered = await self._render(url)
        tree = self._parse(rendered)
        if tree is None or not rendered.status or wall_of(rendered.status, rendered.headers, tree):
            return None
        page = summarise(tree, whole=True)
        # An app that is served as its host's error page shows its routes under a 404.
        if 200 <= rendered.status < 300 or (rendered.status == 404 and not page.needs_scripts):
            return Answer((Hop(url, 200),), page=page)
        return None

    async def _render(self, url: str) -> Rendered:
        log.debug("the browser loads %s", url)
        try:  # the renderer times a page itself, from when it gets a tab
            rendered = await Call(partial(self._renderer.render, url), url)
        except CallError as error:
            rendered = Rendered(url, error=str(error))
        if rendered.error:
            self._failed(url, rendered.error)
        return rendered

    def _parse(self, rendered: Rendered) -> LexborHTMLParser | None:
        if not rendered.html:
            return None
        try:
            return html.parse(rendered.html)
        except LimitError as error:
            self._failed(rendered.url, str(error))
            return None

    def _failed(self, url: str, why: str) -> None:
        self.failures.append(urls.redact(f"{url} ({why})"))
