"""Made-up sites and projects, from a seed."""

import random
from collections.abc import Iterable
from pathlib import Path

PROSE = "<p>" + "Some words that stand between the links of a page. " * 4
LOOPBACK = "external_links.allow_private = true\n"


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def linked_site(folder: Path, pages: int) -> Path:
    """Each page has 50 links: 20 in a shared menu, and 30 to random pages, a third of them to anchors."""
    rng = random.Random(pages)

    def address(n: int) -> str:
        return f"s{n // 100}/p{n}/"

    menu = "".join(f'<li><a href="../../{address(n * pages // 20)}">menu</a>' for n in range(20))
    for page in range(pages):
        parts = [f'<!doctype html><meta charset="utf-8"><title>{page}</title><nav><ul>{menu}</ul></nav>']
        for n in range(10):
            a, b, c = (f"../../{address(rng.randrange(pages))}" for _ in range(3))
            parts.append(
                f'<h2 id="h{n}">H</h2>{PROSE}<a href="{a}">a</a> <a href="{b}">b</a> <a href="{c}#h{n}">c</a>'
            )
        write(folder / address(page) / "index.html", "\n".join(parts))
    write(folder / "index.html", menu.replace("../../", ""))
    return folder


def outbound_site(project: Path, links: list[str]) -> None:
    write(project / "linkguard.toml", LOOPBACK)
    for at in range(0, len(links), 40):
        write(
            project / f"site/{at}.html", "\n".join(f'<a href="{link}">x</a>' for link in links[at : at + 40])
        )


def rotten_project(project: Path, findings: int) -> None:
    """Sources and their built site. Half of the broken links have a sure fix, and half a near miss."""
    write(project / "linkguard.toml", 'content = ["docs/**/*.md"]\noffline = true\n')
    pages = findings // 10
    for page in range(pages):
        names = [f"{'Page' if n % 2 else 'paige'}{(page + n) % pages}" for n in range(10)]
        write(project / f"docs/page{page}.md", "\n\n".join(f"See [this]({name}.html)." for name in names))
        write(
            project / f"site/page{page}.html", "\n".join(f'<a href="{name}.html">this</a>' for name in names)
        )


def mkdocs_project(project: Path, pages: int) -> Path:
    rng = random.Random(pages)
    write(project / "mkdocs.yml", "site_name: Made up\ntheme: material\nplugins:\n  - search\n")
    for page in range(pages):
        sections: Iterable[str] = (
            f"## H{n}\n\n{PROSE[3:] * 5}[a](p{rng.randrange(pages)}.md#h{n}) <https://h{n}.org/{page}>\n"
            for n in range(10)
        )
        write(project / f"docs/p{page}.md", "\n".join(sections))
    write(project / "docs/index.md", "# Home\n")
    return project
