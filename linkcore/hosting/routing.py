"""The common static hosts, and where each takes a URL: to which file, or by which rule to which other URL."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from linkcore import log, urls
from linkcore.hosting.rules import PLACEHOLDER, Effect, Rule, RuleIndex, RuleMatch

MAX_REDIRECTS = 20  # where browsers give up
_ERROR_PAGE = r"(?i)(?:^|/)(?:404|410|not-?found)(?:\.html?|/|/index\.html)?$"

FileAt = Callable[[str], str | None]  # from a URL to the built file that it names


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


class Route(NamedTuple):
    """One step."""

    effect: Effect
    url: str
    rule: Rule | None  # None for a path that the host answers by itself


class End(NamedTuple):
    """Where all the steps lead. With no file, a URL off the site is for its own host to answer."""

    effect: Effect | None  # of the last step; None if no rule applies
    url: str
    file: str | None = None
    rules: tuple[Rule, ...] = ()

    @property
    def rule(self) -> Rule | None:
        return self.rules[-1] if self.rules else None


class Hosting:
    def __init__(
        self,
        platform: Platform = UNKNOWN,
        rules: Sequence[Rule] = (),
        site_url: str = "",
        *,
        redirects_file: str | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.platform = platform
        self.name = platform.name
        self.site_url = site_url or urls.NO_SITE
        self.rules = [rule for rule in rules if rule.origin in ("", urls.origin(self.site_url))]
        self.redirects_file = redirects_file  # the source of `_redirects`, relative to the project's root
        self.notes = list(notes)
        self.overrides_files = any(rule.forced for rule in self.rules)
        self._index = RuleIndex(self.rules, ignores_slash=platform.rules_ignore_slash)
        self._site_path = urls.path(self.site_url)
        self._root = self._root_of_rules()

    def _root_of_rules(self) -> str:
        """Returns the URL that rules mean by `/`.

        Those that never name the site's sub-path are behind a proxy.
        """
        prefix = self._site_path.rstrip("/")
        for rule in self.rules:
            if rule.origin or any(f"{p}/".startswith(prefix + "/") for p in (rule.source, rule.destination)):
                return urls.origin(self.site_url) + "/"
        return self.site_url

    def is_on_site(self, url: str) -> bool:
        return urls.path_below(self.site_url, url) is not None

    def url_of(self, path: str) -> str:
        """Returns the URL of a path as the rules have it."""
        return urls.page_url(path.lstrip("/"), self._root)

    def follow(self, url: str, file_at: FileAt) -> End:
        """Returns where the rules take a URL in the end. A fragment is kept until a rule gives another."""
        end = End(None, url)
        while self.is_on_site(end.url):
            file = file_at(end.url)
            route = self.route(end.url, file is not None, file_at)
            if route is None:
                return end._replace(file=file)
            rules = (*end.rules, route.rule) if route.rule else end.rules
            fragment = "" if "#" in route.url else end.url[len(urls.without_fragment(end.url)) :]
            end = End(route.effect, route.url + fragment, None, rules)
            if route.effect in (Effect.REWRITE, Effect.FALLBACK) and self.is_on_site(end.url):
                return end._replace(file=file_at(end.url))
            if route.effect is not Effect.REDIRECT:
                return end
            if len(rules) > MAX_REDIRECTS:
                return end._replace(effect=Effect.LOOP)
        return end

    def route(self, url: str, has_file: bool, file_at: FileAt | None = None) -> Route | None:
        """Returns the first rule for a URL of the site.

        With `file_at`, one that could not help is passed over.
        """
        if not has_file and urls.path(url).startswith(self.platform.services):
            return Route(Effect.UNKNOWN, url, None)
        if not self.rules or (has_file and not self.overrides_files):
            return None
        _, _, _, path, query, _ = urls.split(url)
        parameters = {parameter.partition("=")[0] for parameter in query.split("&")}
        possible = None
        for match in self._index.matches(urls.decode("/" + path[len(urls.path(self._root)) :])):
            rule = match.rule
            if (has_file and not rule.forced) or not parameters.issuperset(rule.query):
                continue
            route = self.route_of(match, url)
            if rule.understood and not rule.conditional and not rule.query:
                if possible and route.effect in (Effect.GONE, Effect.FALLBACK):
                    break
                log.debug("%s: %s to %s, by %s", url, route.effect.name.lower(), route.url, rule.place)
                return None if has_file and self._changes_nothing(route, url) else route
            if not has_file and not possible and self._may_serve(route, rule, file_at):
                log.debug("%s: may be served by %s, which cannot be evaluated", url, rule.place)
                possible = Route(Effect.UNKNOWN, url, rule)
        return possible

    def route_of(self, match: RuleMatch, url: str) -> Route:
        """Returns where a rule takes a URL, were it to apply."""
        rule, destination = match
        if destination.startswith("/") and not destination.startswith("//"):
            target = urls.resolve("." + destination, self._root)
        else:
            target = urls.resolve(destination, url if "//" in destination else self._root)
        if target is None or not urls.is_web(target):
            return Route(Effect.UNKNOWN, url, rule)
        if rule.status >= 400 or (rule.pattern.regex and re.search(_ERROR_PAGE, rule.destination)):
            return Route(Effect.GONE, target, rule)
        if urls.path(target).startswith(self.platform.services):
            return Route(Effect.UNKNOWN, target, rule)
        if rule.status == 200 and destination.startswith("/") and not self.is_on_site(target):
            target = urls.resolve("." + destination, self.site_url) or target  # a rewrite stays in the folder
        if self._is_catch_all(rule):
            return Route(Effect.FALLBACK, target, rule)
        return Route(Effect.REWRITE if rule.status == 200 else Effect.REDIRECT, target, rule)

    def _is_catch_all(self, rule: Rule) -> bool:
        """Whether it sends every path of the site to one page."""
        if not rule.pattern.regex or rule.query or re.search(PLACEHOLDER, rule.destination):
            return False
        if not set(rule.pattern.literals) <= set(self._site_path.split("/")):
            return False
        anywhere = "/" + self.site_url.removeprefix(self._root) + "no/such/page"
        return any(match.rule is rule for match in self._index.matches(anywhere))

    def _may_serve(self, route: Route, rule: Rule, file_at: FileAt | None) -> bool:
        if not rule.understood:
            return True
        if route.effect in (Effect.GONE, Effect.FALLBACK):
            return False
        is_for_all = bool(rule.pattern.regex) and not rule.pattern.literals and not rule.query
        if file_at and is_for_all and route.effect is not Effect.UNKNOWN and self.is_on_site(route.url):
            return file_at(route.url) is not None  # or `/* /fr/:splat Language=fr` would clear every link
        return True

    def _changes_nothing(self, route: Route, url: str) -> bool:
        """Whether a forced rule would only change a slash, or put one page in place of all the others."""
        if route.effect is Effect.FALLBACK:
            return True
        if self.platform.rules_ignore_slash:  # then such a rule matches its own target, and loops
            return False
        page = urls.without_fragment(url)
        return route.url != page and route.url.rstrip("/") == page.rstrip("/")
