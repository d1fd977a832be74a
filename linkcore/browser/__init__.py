"""Loads pages in a real Chromium. Playwright is imported only when one is started."""

from linkcore.browser.renderer import Rendered, Renderer

__all__ = ["Rendered", "Renderer"]
