"""Installed as `pelican.plugins.linkguard`, which Pelican loads by itself where PLUGINS is not set."""

import sys


def register() -> None:
    """Installing alone must change no build, so this acts on a LINKGUARD setting, or if listed by name."""
    # Pelican passes no settings here, and by its first signal it has overwritten PLUGINS.
    settings = getattr(sys._getframe(1).f_locals.get("self"), "settings", {})
    listed = {"linkguard", __name__} & {
        name for name in settings.get("PLUGINS") or () if isinstance(name, str)
    }
    # An i18n subsite inherits the overwritten list, so the first answer is kept with the settings.
    if settings.setdefault("_LINKGUARD_LISTED", bool(listed)) or settings.get("LINKGUARD") is not None:
        import pelican_linkguard

        pelican_linkguard.register()
