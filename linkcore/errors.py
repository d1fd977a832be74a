"""The exceptions that users see."""


class LinkguardError(Exception):
    """linkguard could not do its job. The message is one line for the user; the exit status is 2."""


class CacheError(LinkguardError):
    """The cache cannot be used. A check goes on without it."""
