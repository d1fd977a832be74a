"""A generator's development server, and what it prints after each build."""

import os
import subprocess
import time
from contextlib import contextmanager

from support.projects import program, write


class DevServer:
    def __init__(self, root, child, log):
        self.root, self._child, self._log = root, child, log
        self._read = 0

    def wait_for(self, text):
        """Returns all that was printed since the last wait, up to the end of the line that has the text."""
        for _ in range(600):
            printed = self._log.read_text()[self._read :]
            if "\n" in printed.partition(text)[2] or self._child.poll() is not None:
                break
            time.sleep(0.1)
        assert text in printed and self._child.poll() is None, printed
        return printed[: printed.index("\n", printed.index(text)) + 1]

    def report(self):
        """Returns what was printed up to the end of the next check."""
        printed = self.wait_for(" Checked ")
        self._read += len(printed)
        return printed

    def save(self, files):
        """Edits files until the server notices, since it starts to watch them only after its first build."""
        for _ in range(20):
            write(self.root, files)
            for _ in range(50):
                time.sleep(0.1)
                if " Checked " in self._log.read_text()[self._read :]:
                    return self.report()
        raise AssertionError(self._log.read_text())


@contextmanager
def dev_server(root, name, *arguments):
    log = root.with_name(f"{root.name}.log")
    command, env = [program(name), *arguments], {**os.environ, "PYTHONUNBUFFERED": "1"}
    with log.open("w") as out, subprocess.Popen(command, cwd=root, env=env, stdout=out, stderr=out) as child:
        try:
            yield DevServer(root, child, log)
        finally:
            child.kill()
