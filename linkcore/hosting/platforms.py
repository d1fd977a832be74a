"""The common static hosts, and how each maps a path to a file."""

from typing import NamedTuple

from linkcore import urls


class Platform(NamedTuple):
    name: str
    domains: tuple[str, ...] = ()  # that it gives to its customers' sites
    variable: str = ""  # set in its builds alone
    config_files: tuple[str, ...] = ()  # a project that has one is deployed there
    rule_files: tuple[str, ...] = ()  # in the order in which it applies them
    clean_urls: bool = True  # /a serves a.html
    prefers_html: bool = False  # even where a/index.html is there too
    ignores_slash: bool = False  # /a/ leads to a.html
    hides_ending: bool = False  # it sends readers from /a.html to /a
    rules_ignore_slash: bool = True  # a rule for /a is one for /a/ too
    services: tuple[str, ...] = ()  # paths that the host answers by itself

    def spellings(self, path: str) -> tuple[str, ...]:
        """Returns the files that the host tries, in order, for a decoded path below the site's root."""
        is_folder = not path or path.endswith("/")
        index, old_index = (path + ("" if is_folder else "/") + name for name in urls.INDEX_PAGES)
        if is_folder:
            if path and self.clean_urls and self.ignores_slash:
                return (index, old_index, path[:-1] + ".html")
            return (index, old_index)
        if not self.clean_urls:
            return (path, index, old_index)
        if self.prefers_html:
            return (path, path + ".html", index, old_index)
        return (path, index, path + ".html", old_index)


GITHUB_PAGES = Platform("github-pages", domains=(".github.io",), prefers_html=True)
GITLAB_PAGES = Platform("gitlab-pages", (".gitlab.io",), rule_files=("_redirects",), ignores_slash=True)
NETLIFY = Platform(
    "netlify",
    domains=(".netlify.app", ".netlify.com"),
    variable="NETLIFY",
    config_files=("netlify.toml",),
    rule_files=("_redirects", "netlify.toml"),
    ignores_slash=True,
    services=("/.netlify/",),
)
CLOUDFLARE = Platform(
    "cloudflare",
    domains=(".pages.dev", ".workers.dev"),
    variable="CF_PAGES",
    config_files=("wrangler.toml", "wrangler.json", "wrangler.jsonc"),
    rule_files=("_redirects",),
    ignores_slash=True,
    hides_ending=True,
    rules_ignore_slash=False,
    services=("/cdn-cgi/",),
)
VERCEL = Platform(
    "vercel",
    domains=(".vercel.app",),
    variable="VERCEL",
    config_files=("vercel.json",),
    rule_files=("vercel.json",),
    clean_urls=False,  # until vercel.json says otherwise
    hides_ending=True,
    rules_ignore_slash=False,
    services=("/_vercel/",),
)
READ_THE_DOCS = Platform(
    "readthedocs",
    domains=(".readthedocs.io", ".readthedocs-hosted.com", ".readthedocs.build", ".rtfd.io"),
    variable="READTHEDOCS",
    clean_urls=False,
    services=("/_/",),
)
PLATFORMS = (GITHUB_PAGES, GITLAB_PAGES, NETLIFY, CLOUDFLARE, VERCEL, READ_THE_DOCS)

# It serves whatever one of the others would.
UNKNOWN = Platform(
    "",
    rule_files=("_redirects", "netlify.toml", "vercel.json"),
    ignores_slash=True,
    services=(*NETLIFY.services, *CLOUDFLARE.services, *VERCEL.services),
)
