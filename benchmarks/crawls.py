"""`crawl` and `archive`, against nginx on loopback."""

import contextlib
import json
import socket
import subprocess
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchmarks import sites
from benchmarks.timing import Command, installed, show, side_by_side

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log /dev/null;
events {{ worker_connections 8192; }}
http {{
    access_log off; default_type application/octet-stream;
    types {{ text/html html; text/css css; image/svg+xml svg; }}
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    add_header LinkChecker "may hurry";  # without it, LinkChecker keeps to 10 requests a second
    server {{ listen 127.0.0.1:{port}; root "{root}"; }}
}}
"""


def free_port() -> int:
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        return int(sock.getsockname()[1])


@contextlib.contextmanager
def _served(site: Path, scratch: Path) -> Iterator[str]:
    port = free_port()
    (scratch / "nginx.conf").write_text(NGINX.format(port=port, root=site.resolve()))
    with subprocess.Popen(["nginx", "-p", scratch, "-c", "nginx.conf", "-e", "stderr"]) as server:
        time.sleep(0.5)
        try:
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()


def crawl(scratch: Path, options: Namespace) -> None:
    """a site's own pages, anchors and assets"""
    if not installed("nginx"):
        return
    for site in options.site[:1] or [sites.linked_site(scratch / "site", 1000)]:
        with _served(site, scratch) as url:
            commands: dict[str, Command] = {"linkguard": ["linkguard", "crawl", url]}
            if installed("linkinator"):
                commands["linkinator"] = [
                    *(
                        "env",
                        "-u",
                        "http_proxy",
                        "-u",
                        "https_proxy",
                    ),  # it ignores no_proxy; --skip confines it
                    "linkinator",
                    url,
                    "--recurse",
                    "--skip",
                    f"^(?!{url})",
                    "--verbosity",
                    "error",
                ]
            if installed("linkchecker"):
                (scratch / "linkcheckerrc").write_text("[checking]\nmaxrequestspersecond=100000\n")
                commands["LinkChecker"] = [
                    "linkchecker",
                    "-f",
                    "linkcheckerrc",
                    "--no-status",
                    "--no-robots",
                    url,
                ]
            show(str(site), side_by_side(commands, scratch, min(options.runs, 3)))


def browser(scratch: Path, options: Namespace) -> None:
    """what needs Chromium"""
    if not (installed("nginx") and installed("chromium")):
        return
    for pages in (4, 40):
        with _served(sites.linked_site(scratch / f"site{pages}", pages), scratch) as url:
            seeds = [f"{url}s0/p{n}/" for n in range(pages)]
            (scratch / "seeds.json").write_text(json.dumps({"seeds": seeds, "warc": {"output": "warcs"}}))
            for name, args in {
                "crawl --browser": ["crawl", url, "--browser"],
                "archive": ["archive", "seeds.json"],
            }.items():
                show(f"{pages} pages", side_by_side({name: ["linkguard", *args]}, scratch, 1))
