"""The one exception that users see."""


class LinkguardError(Exception):
    """linkguard could not do its job. The message is one line for the user; the exit status is 2."""
