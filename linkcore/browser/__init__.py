"""Loads pages in a real Chromium. Playwright is imported only when one is started."""
