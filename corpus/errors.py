"""The one error that every package raises for a mistake that the user can mend."""


class GumunError(Exception):
    """Bad input or settings. The message is one line that names the cause and the fix."""


def require(condition: object, message: str) -> None:
    """Raise `GumunError(message)` unless `condition` holds."""
    if not condition:
        raise GumunError(message)
