"""The errors that every package raises for problems that the user can fix."""

import errno
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# The exit statuses of a GumunError, of one that a full disk caused, and of one that is Interrupted.
MISTAKE, DISK_FULL, TRY_AGAIN = 2, 74, 75
_INNERMOST_FRAME = re.compile(r'File "[^"]*?([^"/]+)", (line \d+), in .*\n(?:    .*\n)*+(?! )')


class GumunError(Exception):
    """Bad input or settings. The message is one line that names the cause and the fix.

    Flows store and commit messages. So a message is masked as it is made, and holds nothing that
    was read from the data: a first row, a field's name or a library's complaint goes in `quote`.
    """

    status = MISTAKE
    # Whether the data is restricted, and the command that meets the error again.
    restricted, command = False, ""

    def __init__(self, message: object, *, quote: str = "") -> None:
        super().__init__(masked(str(message)))
        self._quote = quote and masked(quote)

    @property
    def quote(self) -> str:
        """The text quoted from the data by this error, or by the error that caused it."""
        return next((error._quote for error in self._causes() if error._quote), "")

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickling drops `__cause__`, so its quote and status are copied into this error."""
        return type(self), self.args, vars(self) | {"_quote": self.quote, "status": status_of(self)}

    def describe(self, *, stored: bool, terminal: bool) -> str:
        """The message and its quote. A quote is never `stored`; a restricted one needs a tty."""
        if not self.quote:
            return str(self)
        if stored or (any(error.restricted for error in self._causes()) and not terminal):
            command = next(
                (error.command for error in self._causes() if error.command), "dvc repro"
            )
            return f"{self} (the details quote the data; `{command}` shows them in a terminal)"
        return f"{self} ({self.quote})" if "\n" not in self.quote else f"{self}\n{self.quote}"

    def _causes(self) -> Iterator["GumunError"]:
        error: BaseException | None = self
        while isinstance(error, GumunError):
            yield error
            error = error.__cause__


class Interrupted(GumunError):
    """A transient failure, such as a broken connection. A flow retries it."""

    status = TRY_AGAIN


class DiskFull(GumunError):
    """No fault of the data that was being read."""

    status = DISK_FULL


class Unexpected(GumunError):
    """A bug in gumun or in a library, met while reading data. Its traceback is its quote."""

    status = 1


def status_of(error: BaseException) -> int:
    """The exit status for it, by what caused it."""
    cause: BaseException | None = error
    while cause:
        numbers = (getattr(cause, "errno", None), getattr(cause, "status", None))
        if numbers[0] in (errno.ENOSPC, errno.EDQUOT) or numbers[1] == DISK_FULL:
            return DISK_FULL
        cause = cause.__cause__
    return error.status if isinstance(error, GumunError) else 1


def require(condition: object, message: str) -> None:
    """Raise `GumunError(message)` unless `condition` holds."""
    if not condition:
        raise GumunError(message)


def require_shares(settings: object, *names: str) -> None:
    for name in names:
        require(0 <= getattr(settings, name) <= 1, f"{name} must be from 0 to 1")


def masked(message: str) -> str:
    """Without personal data or credentials."""
    # Compiling its patterns would slow the start of every command.
    from gumun.base.personal.identifiers import mask_message

    return mask_message(message)


@contextmanager
def reading_data(what: str, *, restricted: bool, command: str) -> Iterator[None]:
    """Any error in this block may quote the data, which only `GumunError.describe` then shows."""
    try:
        try:
            yield
        except (GumunError, ModuleNotFoundError):
            raise
        except Exception as error:
            if isinstance(error, OSError) and error.strerror:
                raise
            details = "".join(traceback.format_exception(error))
            frame = _INNERMOST_FRAME.search(details)
            place = f" in {frame[1]}, {frame[2]}" if frame else ""
            message = f"{what}: an unexpected {type(error).__name__}{place}"
            raise Unexpected(message, quote=details.rstrip()) from None
    except GumunError as error:
        error.restricted, error.command = restricted, command
        raise
