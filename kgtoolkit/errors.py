"""Errors that a user can act on. The command line prints their message alone and exits 2."""


class KgtoolkitError(Exception):
    """The message names the cause and, where there is one, the cure."""


class InputError(KgtoolkitError):
    """A file, option or request is wrong. The message starts with the file and the place in it."""


class NotReadyError(KgtoolkitError):
    """The workspace lacks something. The message names the command that makes it."""
