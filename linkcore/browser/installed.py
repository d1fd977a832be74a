"""Finds what the browser features need, or says what to install."""

import os
from importlib.util import find_spec

from linkcore.errors import LinkguardError
from linkcore.files import find_program

_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "~/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Google\Chrome\Application\chrome.exe",
    r"%LOCALAPPDATA%\Google\Chrome\Application\chrome.exe",
    r"%LOCALAPPDATA%\Chromium\Application\chrome.exe",
)


def require(*packages: str) -> None:
    for package in packages:
        if find_spec(package) is None:
            raise LinkguardError(
                f"{package} is missing: install linkguard with its `browser` extra, "
                f"site-linkguard[browser], or run `pip install playwright warcio`"
            )


def find_browser(executable: str) -> str:
    """Returns the path of the given file or command, or else of the Chromium or Chrome on this machine."""
    names = (executable,) if executable else _BROWSERS
    for name in names:
        if path := find_program(os.path.expanduser(os.path.expandvars(name))):
            return os.path.abspath(path)
    missing = f"cannot run the browser {executable}" if executable else "found no browser"
    raise LinkguardError(
        f"{missing}: install Chromium or Chrome (`apt install chromium`), "
        "or give its path in `browser.executable`"
    )
