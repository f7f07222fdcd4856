"""The errors that a user is meant to read. Anything else is a bug."""


class CreditbenchError(Exception):
    """A problem whose message names its cause."""


class InputError(CreditbenchError, ValueError):
    """A file or a setting cannot be used as given."""


class StoppedError(CreditbenchError):
    """Work stopped before its end. What was done is stored, and the run can be resumed."""


class CancelledError(StoppedError):
    """The user stopped the work."""
