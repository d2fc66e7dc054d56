"""Credentials in URLs: finding them, and naming a variable of the environment in their place."""

import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

# Not `${NAME}`, which DVC would take for one of its own.
REFERENCE = re.compile(r"\{env:([A-Za-z_][A-Za-z\d_]*)\}")
HIDDEN = "[비밀]"

_USER = re.compile(r"(?<!\w)(\w*)://((?:[^/?#\s]*|[^/?#\s:@]+:(?!\d+[/?#])[^\s@]{0,200}))@")
# Where what comes before an `@` is a container, a bucket, a dataset or a login, and no token.
_SCHEMES_WITH_NAMES = re.compile("(?i)abfss?|wasbs?|az|oci|hf|s?ftp|ssh|smb|(web)?hdfs")
_PARAMETER = re.compile(r"(?P<mark>[?&;#])(?P<name>[^?&;#=/\s]+)=(?P<value>[^&;#?\s]*)")
_PATH_PARAMETER = re.compile(r"(?i);[a-z_]*(?:sess(?:ion)?_?id|sid)=[^&;#?/\s]*")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[가-힣]+")
# These only grant access, so they can be dropped. A key or a token may also identify the page.
_PASSWORD = re.compile(
    r"pass ?(?:w|code|phrase)|secret|credential|비밀|비번|암호|sess(?:ion)? ?id"
    r"|(?:pwd?|pswd?|\bpass|\bpin|\botp|^oc)$"
)
_TOKEN = re.compile(
    r"token|signature|key ?(?:id)?$|^auth(?!or(?!i[sz]))|인증|토큰"
    r"|\b(?:sig|jwt|bearer|hmac|sas|creds?|cookie|access|o?auth)$"
)
_SESSION = re.compile(r"\b(?:sess|session|sid|ticket|code)$")
_LOGIN = re.compile(r"(?:user|login|member|account) ?(?:name|id)?|client id|email")
# What a parameter is called that says which file is meant, or in what form.
_SELECTOR = re.compile(
    r"(?:id|idx|no|num|seq|sn|name|nm|file|path|dir|url|rev|revision|ref|version|sha\w*|hash|md|uuid"
    r"|format|type|date|year|month|page|size|limit|offset|lang|split|config|download|export|dl|raw)$"
)
_KNOWN_TOKEN = re.compile(
    r"(?<![A-Za-z\d])(?:eyJ[\w-]{8,}\.[\w-]{4,}\.[\w-]*|(?:gh[pousr]_|github_pat_|glpat-|hf_)"
    r"[A-Za-z\d_]{20}[A-Za-z\d]{10,}|AKIA[A-Z\d]{16}|AIza[\w-]{35}|bot\d{6,}:[\w-]{30,})",
    re.ASCII,
)
_RANDOM_CHARACTERS = 10
# The values that this process has put in URLs, each with its reference.
_expanded: dict[str, str] = {}


def holds_credentials(url: str, *, by_shape: bool = True) -> bool:
    """Whether a URL that is to be committed has any. A reference to a variable is none.

    Services name their keys as they like, so `by_shape` takes any value for one that looks random
    or stands beside a login, unless its name says that it chooses the file.
    """
    if "://" not in url:
        return False
    url = REFERENCE.sub("\0", url)
    for scheme, user in _USER.findall(url):
        name, colon, password = user.partition(":")
        is_name = colon or _SCHEMES_WITH_NAMES.fullmatch(scheme)
        if (password if is_name else name).strip("\0"):
            return True
    return bool(_KNOWN_TOKEN.search(url) or any(_secret_parameters(url, by_shape)))


def hide_credentials(text: str, hide: Callable[[str], str] = lambda value: HIDDEN) -> str:
    """A message or a location, with `hide(value)` for each value that may be a credential."""
    for value in sorted(_expanded, key=len, reverse=True):
        text = text.replace(value, _expanded[value])
    if "://" in text:
        text = _USER.sub(lambda user: _without_user(user, f"{HIDDEN}@"), text)
    for found in reversed(list(_secret_parameters(text, by_shape=True))):
        start, end = found.span("value")
        text = text[:start] + hide(found["value"]) + text[end:]
    return _KNOWN_TOKEN.sub(lambda token: hide(token[0]), text)


def strip_credentials(url: str, hide: Callable[[str], str]) -> str:
    """A document's URL, which must go on telling it from every other.

    Logins, passwords and sessions go. A key or a token becomes `hide(value)`, and one that is a
    plain number or word stays: many sites call an article's number `key`.
    """
    url = _USER.sub(lambda user: _without_user(user, ""), url) if "@" in url else url
    url = _PATH_PARAMETER.sub("", url) if ";" in url else url
    parameters = list(_PARAMETER.finditer(url)) if "=" in url else []
    for found in reversed(parameters):
        (start, end), name, value = found.span(), _words(found["name"]), unquote(found["value"])
        # In FILE#ID, what follows the `#` is a record's own id.
        if value.startswith(HIDDEN) or (found["mark"] == "#" and "://" not in url[:start]):
            continue
        if _PASSWORD.search(name):
            opens_query = found["mark"] == "?" and url[end : end + 1] == "&"
            url = url[:start] + ("?" + url[end + 1 :] if opens_query else url[end:])
        elif _is_token(name, value) or holds_credentials(value, by_shape=False):
            url = url[: found.start("value")] + hide(value) + url[end:]
    return _KNOWN_TOKEN.sub(lambda token: hide(token[0]), url)


def expand(url: str) -> str:
    """The URL to ask for: each `{env:NAME}` gives way to that variable. Never store the result."""

    def value_of(reference: re.Match[str]) -> str:
        value = os.environ[reference[1]]
        is_one_value = url[: reference.start()].endswith(("=", ":"))
        escaped = quote(value, "%") if is_one_value else value
        _expanded.update({form: reference[0] for form in (value, escaped) if len(form) >= 4})
        return escaped

    return REFERENCE.sub(value_of, url)


def file_name_of(path: str) -> str:
    """The last part of a URL's path, without the `;jsessionid=` that a redirect may have added."""
    path = re.sub(r";\w+=[^/]*", "", path)
    return hide_credentials(PurePosixPath(unquote(path)).name)


def _secret_parameters(url: str, by_shape: bool) -> Iterator[re.Match[str]]:
    found = [(one, _words(one["name"]), unquote(one["value"])) for one in _PARAMETER.finditer(url)]
    has_login = any(_LOGIN.fullmatch(name) for _, name, _ in found)
    for one, name, value in found:
        if not value.strip("\0") or value.startswith(HIDDEN) or REFERENCE.match(value):
            continue
        is_unknown = by_shape and not _SELECTOR.search(name) and not _LOGIN.fullmatch(name)
        if (
            _PASSWORD.search(name)
            or _TOKEN.search(name)
            or _is_token(name, value)
            or holds_credentials(value, by_shape=by_shape)
            or (_SESSION.search(name) and not name.endswith("code") and not value.isdigit())
            or (is_unknown and (has_login or _is_random(value)))
        ):
            yield one


def _is_token(name: str, value: str) -> bool:
    if name == "key" or name.endswith(" key") or _SESSION.search(name):
        is_for_access = re.search("api|service|access|auth|app|private|client|crtfc|confm", name)
        return bool(value and is_for_access and "key" in name) or _is_random(value)
    return bool(_TOKEN.search(name)) and len(value) > 3 and not value.isdigit()


def _is_random(value: str) -> bool:
    """Unlike a word, a date or a code such as B0000123, it keeps changing its kind of character."""
    if len(value) < _RANDOM_CHARACTERS or not value.isascii() or re.search(r"\.[a-z]\w+$", value):
        return False
    changes = re.findall(r"(?=[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]{2}|[a-z][A-Z][a-z]?[A-Z])", value)
    return len(changes) >= 3


def _without_user(user: re.Match[str], instead: str) -> str:
    name, colon, password = user[2].partition(":")
    is_plain = not colon and _SCHEMES_WITH_NAMES.fullmatch(user[1])
    return (
        user[0] if is_plain or REFERENCE.fullmatch(password or name) else f"{user[1]}://{instead}"
    )


@lru_cache(maxsize=1024)
def _words(name: str) -> str:
    """`X-Amz-SecurityToken` gives `x amz security token`."""
    return " ".join(_WORDS.findall(unquote(name))).lower()
