"""Telling a store's passing trouble from a mistake, whichever library reports it."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

import urllib3

from gumun.base.errors import GumunError, Interrupted

T = TypeVar("T")
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
ATTEMPTS = 5
_FIRST_PAUSE_SECONDS = 0.2
_LONGEST_WAIT_SECONDS = 60
# botocore, httpx and aiohttp each have their own, with no base in common.
_PASSING_ERRORS = (
    *("Timeout", "ConnectError", "ConnectionError", "NetworkError"),
    *("Disconnected", "ProtocolError", "PayloadError"),
)


class Busy(Interrupted):
    """A store's answer after which it is worth asking again at once."""


def pause(attempt: int) -> None:
    time.sleep(_FIRST_PAUSE_SECONDS * 2**attempt)


def asked_wait(host: str, status: int, headers: Mapping[str, str]) -> float:
    """The seconds that a busy server asks for. A long wait is left to whoever runs gumun again."""
    if status not in PASSING_STATUSES:
        return 0
    try:
        seconds = urllib3.Retry().parse_retry_after(headers.get("Retry-After", "0"))
    except (urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return 0
    if seconds > _LONGEST_WAIT_SECONDS:
        raise Interrupted(
            f"{host} answered {status}, and asks for a wait of {seconds / 60:.0f} minutes or more; "
            "run again after that"
        )
    return seconds


def wait_as_asked(host: str, status: int, headers: Mapping[str, str], attempt: int) -> None:
    if seconds := asked_wait(host, status, headers):
        print(f"{host} answered {status}; waiting {seconds:.0f} s, as it asks.", file=sys.stderr)
        time.sleep(seconds)
    else:
        pause(attempt)


def patiently(ask: Callable[[], T]) -> T:
    for attempt in range(ATTEMPTS - 1):
        try:
            return ask()
        except Busy:
            pause(attempt)
    return ask()


@contextmanager
def explained(what: str, fix: str) -> Iterator[None]:
    """Turn a client library's error into a message. They share no type."""
    try:
        yield
    except GumunError:
        raise
    except Exception as error:
        cause = (str(error) or type(error).__name__).splitlines()[0]
        if _may_pass(error):
            raise Busy(f"{what}: {cause}; check the network, or try again later") from error
        raise GumunError(f"{what}: {cause}; {fix}") from error


def _may_pass(error: BaseException | None) -> bool:
    while error:
        response = getattr(error, "response", None)
        if isinstance(response, dict):
            status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        else:
            status = getattr(response, "status_code", None) or getattr(error, "status", None)
        if status:
            return status in PASSING_STATUSES
        kinds = [kind.__name__ for kind in type(error).__mro__]
        if "OfflineModeIsEnabled" in kinds:  # A ConnectionError, though the user asked for it.
            return False
        if any(word in kind for kind in kinds for word in _PASSING_ERRORS):
            return True
        error = error.__cause__
    return False
