"""Launches or attaches to a browser, and hands out tabs that share nothing with one another."""

import asyncio
import contextlib
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from importlib.metadata import version
from typing import Any, NamedTuple

from playwright.async_api import Browser, CDPSession, Error, Playwright, StorageState, async_playwright

from linkcore.browser.installed import find_browser
from linkcore.browser.proxy import LoadPolicy, Proxy
from linkcore.browser.tab import PageError, Tab, one_line
from linkcore.browser.traffic import Interceptor, RecordedExchange
from linkcore.errors import LinkguardError

_START_MS = 30_000
_CLOSE_S = 5
_FLAGS = (
    # Each tab has a working proxy of its own, so these silence only the browser's own traffic.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--proxy-server=nowhere.invalid:80",
    "--proxy-bypass-list=<-loopback>",
    # Autofill describes each page's forms to Google, and through the tab's own proxy.
    "--autofill-server-url=https://nowhere.invalid/",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)
# With these, a real profile's cookies could not be decrypted.
_KEYRING_FLAGS = ("--password-store=basic", "--use-mock-keychain")
# WebRTC goes round proxies, and the requests of shared and service workers belong to no tab.
# What speculation rules prefetch cannot be intercepted.
_WITHHELD = """
for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"])
    delete globalThis[name];
new MutationObserver(() => {
    for (const script of [...document.scripts]) if (/speculationrules/i.test(script.type)) script.remove();
}).observe(document, {childList: true, subtree: true});
"""


class _BrowserDied(PageError):
    pass


class BrowserOptions(NamedTuple):
    """Where the browser comes from."""

    executable: str = ""
    headless: bool = True
    profile: str = ""  # a user data folder to launch with
    address: str = ""  # the DevTools URL of a running browser, to use in place of launching one
    sign_in_at: tuple[str, ...] = ()  # origins whose local storage is taken from the profile


class Chromium:
    def __init__(self, options: BrowserOptions, policy: LoadPolicy) -> None:
        self._options = options
        self._policy = policy
        self._driver: asyncio.Task[Playwright] | None = None
        self._browser: Browser | None = None
        self._session: CDPSession | None = None
        self._state: StorageState | None = None
        self._restart = asyncio.Lock()
        self._second_try = asyncio.Lock()

    async def start(self) -> None:
        """Launches the browser or attaches to one, and starts to intercept its requests."""
        options = self._options
        self._driver = asyncio.create_task(async_playwright().start())
        playwright = await asyncio.shield(self._driver)  # so that `close` can stop it after an early Ctrl-C
        try:
            if options.address:
                browser = await self._attach(playwright)
            else:
                browser = await self._launch(playwright)
            session = await browser.new_browser_cdp_session()
            own = (await session.send("Browser.getVersion"))["userAgent"]
            agent = f"{own} linkguard/{version('site-linkguard')}"
            self._interceptor = Interceptor(session, self._policy, agent, shared=bool(options.address))
            await self._interceptor.start()
        except Error as error:
            raise LinkguardError(_start_failure(options, error.message)) from None
        self._browser, self._session = browser, session

    async def close(self) -> None:
        """Closes the browser, or only lets go of one that was attached to."""
        browser, driver, self._browser, self._driver = self._browser, self._driver, None, None
        if browser:
            await _briefly(browser.close())
        if driver:
            with contextlib.suppress(Exception):
                await _briefly((await driver).stop())

    async def visit[T](
        self, work: Callable[[Tab], Awaitable[T]], log: list[RecordedExchange] | None = None
    ) -> T:
        """Does `work` in a new tab. If the whole browser dies, tries once more in a new one.

        Raises PageError.
        """
        with contextlib.suppress(_BrowserDied):
            return await self._attempt(work, log)
        if log:
            log.clear()
        async with self._second_try:  # one at a time, so that the page at fault takes no other down twice
            return await self._attempt(work, log)

    async def _attempt[T](self, work: Callable[[Tab], Awaitable[T]], log: list[RecordedExchange] | None) -> T:
        async with self._restart:
            if not await _answers(self._session):
                await self.close()
                await self.start()
            browser, session = self._browser, self._session
        assert browser
        try:
            async with self._tab(browser, log) as tab:
                return await work(tab)
        except (Error, PageError) as error:
            if await _answers(session):
                raise PageError(one_line(str(error))) from None
            raise _BrowserDied("the browser crashed") from None

    @contextlib.asynccontextmanager
    async def _tab(self, browser: Browser, log: list[RecordedExchange] | None) -> AsyncIterator[Tab]:
        """Opens a tab with a context and a proxy of its own, and closes all three afterwards."""
        settings = self._policy.settings
        async with contextlib.AsyncExitStack() as stack:
            proxy = Proxy(self._policy)
            server = await proxy.start()
            stack.callback(proxy.close)
            agent = self._interceptor.admit(log)
            stack.callback(self._interceptor.dismiss, agent)
            context = await browser.new_context(
                proxy={"server": server, "bypass": "<-loopback>"},
                user_agent=agent,
                storage_state=self._state,
                ignore_https_errors=not self._policy.verify_tls,
                accept_downloads=False,
                service_workers="block",
            )
            stack.push_async_callback(lambda: _briefly(context.close()))
            await context.add_init_script(_WITHHELD)
            if settings.ignore or settings.ignore_unless:  # Interceptor does not see WebSockets
                await context.route_web_socket(settings.ignores, lambda socket: socket.close())
            yield Tab(await context.new_page(), proxy)

    async def _launch(self, playwright: Playwright) -> Browser:
        """Starts the browser. With a profile, it keeps that profile's sign-ins for the tabs."""
        options = self._options
        arguments: dict[str, Any] = {
            "executable_path": find_browser(options.executable),
            "headless": options.headless,
            "args": _FLAGS,
            "chromium_sandbox": os.name == "nt" or os.geteuid() != 0,  # it cannot run as root
            "handle_sigint": False,
            "timeout": _START_MS,
        }
        if not options.profile:
            return await playwright.chromium.launch(**arguments)
        profile = await playwright.chromium.launch_persistent_context(
            options.profile, ignore_default_args=_KEYRING_FLAGS, service_workers="block", **arguments
        )
        # Playwright saves the local storage of origins that it has seen, so show it an empty page of each.
        page = await profile.new_page()
        await page.route("**/*", lambda route: route.fulfill(content_type="text/html"))
        for origin in options.sign_in_at:
            await page.goto(origin)
        self._state = await profile.storage_state()
        await page.close()
        assert profile.browser
        return profile.browser

    async def _attach(self, playwright: Playwright) -> Browser:
        browser = await playwright.chromium.connect_over_cdp(
            self._options.address, no_defaults=True, timeout=_START_MS
        )
        users = browser.contexts[0]
        users.on("dialog", lambda dialog: None)  # with no listener, Playwright dismisses the user's dialogs
        cookies: Any = await users.cookies()
        self._state = {"cookies": cookies, "origins": []}
        return browser


async def _answers(session: CDPSession | None) -> bool:
    """Asks the browser itself, since `is_connected` stays true when it hangs or Playwright's driver dies."""
    with contextlib.suppress(Exception):
        return bool(session and await asyncio.wait_for(session.send("Browser.getVersion"), _START_MS / 1000))
    return False


async def _briefly(closing: Awaitable[None]) -> None:
    """Waits a few seconds for something to close, which may be dead already, or hung."""
    with contextlib.suppress(Exception):
        await asyncio.wait_for(closing, _CLOSE_S)


def _start_failure(options: BrowserOptions, message: str) -> str:
    if options.address:
        return f"no browser answers at {options.address}: start one with --remote-debugging-port"
    causes = {
        "X ?server|\\$DISPLAY": "a browser that is not headless needs a display",
        "ProcessSingleton|already in use": f"another browser is using {options.profile}",
        "non-default data directory": "Chrome refuses to be driven on its default profile; use a copy of it",
        "sandboxing failed|No usable sandbox": "its sandbox needs user namespaces, or `chromium-sandbox`",
    }
    for sign, cause in causes.items():
        if re.search(sign, message):
            return f"cannot start the browser: {cause}"
    return f"cannot start the browser: {one_line(message)}"
