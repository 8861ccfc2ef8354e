"""Why a call failed. Every error pickles, so that it can cross from a worker process."""

from collections.abc import Mapping


class FramestepError(Exception):
    """After any error but `OutcomeUnknownError`, nothing has changed."""

    reason = ""
    """Why the daemon or the client refused, such as `SESSION_NOT_FOUND`; otherwise empty."""


class RefusedError(FramestepError):
    """The daemon said no."""

    def __init__(
        self,
        message: str,
        reason: str = "",
        retry_after: float | None = None,
        details: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.retry_after = retry_after
        """Seconds, when the same call may succeed later."""
        self.details = dict(details or {})
        """For a limit, `limit` and `value`."""


class InvalidError(FramestepError, ValueError):
    """The client found the input bad."""

    def __init__(self, message: str, reason: str = "INVALID_ARGUMENT") -> None:
        super().__init__(message)
        self.reason = reason


class OptionError(InvalidError, TypeError):
    """An option is unknown, or has a value that it cannot take."""


class UnreachableError(FramestepError, ConnectionError):
    """No daemon answered."""


class OutcomeUnknownError(FramestepError):
    """A change was sent, and no answer came however often it was resent.

    Sent again with this `request_id` and `expected_revision`, it runs once or is answered from
    its receipt.
    """

    def __init__(
        self,
        message: str,
        request_id: str = "",
        expected_revision: int | None = None,
        node: str | None = None,
    ) -> None:
        super().__init__(message)
        self.request_id = request_id
        self.expected_revision = expected_revision
        self.node = node
