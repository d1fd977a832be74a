"""The user's own Python function, which acts on each page before it is written."""

import asyncio
import inspect
import runpy
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from linkcore.browser.threads import in_thread
from linkcore.errors import LinkguardError

Script = Callable[[Any], Awaitable[object]]
_MODULE = "linkguard_script"
_EXAMPLE = '`async def run(page): await page.click("#more")`'


def load_script(path: Path) -> Script:
    """Runs the user's file, and returns its function for a page as one that can be awaited."""
    if path.suffix.lower() in (".js", ".cjs", ".mjs"):
        raise LinkguardError(
            f"`script` must be a Python file, and {path} is a Node module: in {path.stem}.py, the equivalent "
            f'of `module.exports = async function (page) {{ await page.click("#more") }}` is {_EXAMPLE}'
        )
    if not path.is_file():
        raise LinkguardError(f"`script`: there is no file {path}")
    try:
        names = runpy.run_path(str(path), run_name=_MODULE)
    except (Exception, SystemExit) as error:
        raise LinkguardError(describe_failure(error, str(path))) from None
    function = _function_to_run(names)
    if not callable(function):
        raise LinkguardError(f"{path} must define a function that takes the page, such as {_EXAMPLE}")

    async def script(page: object) -> object:
        if inspect.iscoroutinefunction(function):
            return await function(page)
        loop = asyncio.get_running_loop()
        return await in_thread(lambda: function(_Blocking(page, loop)))

    return script


def _function_to_run(names: dict[str, Any]) -> Any:
    if "run" in names:
        return names["run"]
    public = []
    for name, value in names.items():
        if inspect.isfunction(value) and value.__module__ == _MODULE and not name.startswith("_"):
            public.append(value)
    return public[0] if len(public) == 1 else names.get("main")


def describe_failure(error: BaseException, script: str) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == script]
    place = f"{script}:{lines[-1]}" if lines else script
    return f"{place}: {type(error).__name__}: " + str(error).partition("\n")[0]


class _Blocking:
    """Lets a plain `def`, on a thread of its own, use an object of Playwright's asynchronous API."""

    def __init__(self, target: Any, loop: asyncio.AbstractEventLoop) -> None:
        self._target = target
        self._loop = loop

    def __getattr__(self, name: str) -> Any:
        return self._on_loop(lambda: getattr(self._target, name))

    def __call__(self, *args: Any, **options: Any) -> Any:
        options = {name: _unwrapped(value) for name, value in options.items()}
        return self._on_loop(lambda: self._target(*map(_unwrapped, args), **options))

    def __enter__(self) -> Any:
        return self._on_loop(self._target.__aenter__)

    def __exit__(self, *exception: object) -> None:
        self._on_loop(lambda: self._target.__aexit__(*exception))

    def _on_loop(self, action: Callable[[], Any]) -> Any:
        async def act() -> Any:
            result = action()
            return await result if inspect.isawaitable(result) else result

        return self._wrapped(asyncio.run_coroutine_threadsafe(act(), self._loop).result())

    def _wrapped(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._wrapped(item) for item in value]
        is_playwrights = callable(value) or type(value).__module__.startswith("playwright.")
        return _Blocking(value, self._loop) if is_playwrights else value


def _unwrapped(value: Any) -> Any:
    return value._target if isinstance(value, _Blocking) else value
