"""A site that is deployed in several versions, each in a folder of its own under one root."""

import re

from msgspec import Struct

from linkcore import urls

_USUAL_NAME = r"v?\d+(?:\.[\dx]+)*(?:[-.]?(?:a|b|rc|alpha|beta|dev)\d*)?|latest|stable|dev|main|master|next"


class Versions(Struct, frozen=True):
    root_url: str  # the folder that holds the versions; empty if the site has no URL
    current: str = ""  # the version that is being built; empty in a build that names none
    aliases: tuple[str, ...] = ()  # those that the config names, the default first

    def is_version(self, name: str) -> bool:
        """Whether a folder's name is that of a version or an alias, as far as a name can tell."""
        return name in self.aliases or name == self.current != "" or bool(re.fullmatch(_USUAL_NAME, name))

    def lies_at_root(self, name: str) -> bool:
        """Whether a name is that of a version, an alias or mike's list of them."""
        return self.is_version(name) or name == "versions.json"


def versions_at(site_url: str, current: str, aliases: tuple[str, ...]) -> Versions:
    """Returns the versions of a site.

    `site_url` is either the root or, in a build for deployment, one version's folder.
    """
    if not site_url:
        return Versions("", current, aliases)
    folder = urls.as_folder(site_url)
    at_root = Versions(folder, current, aliases)
    parent, _, last = folder.removesuffix("/").rpartition("/")
    if urls.path(folder) == "/" or not at_root.is_version(urls.decode(last)):
        return at_root
    return Versions(parent + "/", current or urls.decode(last), aliases)
