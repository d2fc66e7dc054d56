"""One spelling for the many addresses of a page, and the sites that an address belongs to."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote, unquote

from gumun.base.personal.identifiers import mask_identifier
from gumun.base.text import normalize

_SCHEME = re.compile(r"(?i)^(?:https?:)?//")
# In m.co.kr, `m` is the site's own name.
_DEVICE = re.compile(
    r"(?<![^.])(?:www\d?|m|mobile)\.(?=[^.]+\.[^.])(?!(?:co|or|go|ne|ac|re|pe|com)\.\w\w$)"
)
_TRACKING = re.compile(
    r"(?i)utm_\w*|(?:fb|g|d|y|tt|tw)clid|msclkid|[gw]braid|gad_\w+|srsltid|igsh(?:id)?|_g[al]"
    r"|mc_[ce]id|ref_src|NaPm|n_(?:media|query|rank|ad\w*|keyword\w*|campaign_type|match)"
    r"|trackingCode|wprov|mobileaction|useformat|useskin"
)
_PAGE_NUMBER = "/wiki?curid="
# What would end its part of the address, or is no UTF-8, stays escaped: canonical is a fixed point.
_ESCAPED_IN_PATH = re.compile(r"[%#?\udc80-\udcff]")
_ESCAPED_IN_QUERY = re.compile(r"[%#&=+\udc80-\udcff]")


def canonical_url(url: str) -> str:
    """The same for an address as a browser shows it, as it is shared, and as a crawler has it."""
    address, _, fragment = _SCHEME.sub("", normalize(url).strip(" \n<>")).partition("#")
    address, mark, query = address.partition("?")
    host, _, path = address.partition("/")
    if path.startswith("wiki/") and "=" not in query:  # Dumps do not escape a title's own `?`.
        path, query = path + mark + query, ""
    host, path = _host(host), _unescape(path, _ESCAPED_IN_PATH).rstrip("/ ")
    pairs = (pair.replace("+", " ").partition("=") for pair in query.split("&") if pair)
    fields = sorted(
        (_unescape(name, _ESCAPED_IN_QUERY), _unescape(value, _ESCAPED_IN_QUERY))
        for name, _, value in pairs
        if not _TRACKING.fullmatch(name)
    )
    if page := _known_page(host, path, dict(fields)):
        return page
    query = "&".join(f"{name}={value}".replace(" ", "+") for name, value in fields)
    route = f"#{fragment}" if fragment.startswith(("/", "!")) and fragment.strip("/!") else ""
    return f"{host}/{path}".rstrip("/") + (f"?{query}" if query else "") + route


def masked_url(url: str) -> str:
    """The canonical URL without personal data: the same for a raw URL and for its masked form."""
    address = canonical_url(url)
    return address if (masked := mask_identifier(address)) == address else canonical_url(masked)


def addresses_of(document_id: str, url: str, title: str | None = None) -> list[str]:
    """A document's `masked_url` and, for a wiki page, its other one: by number, or by title."""
    address = masked_url(url)
    host, by_number, _ = address.partition(_PAGE_NUMBER)
    if by_number:
        return [address, masked_url(f"{host}/wiki/{quote(title)}")] if title else [address]
    wiki, own_id = wiki_of(address), document_id.rpartition("#")[2]
    return [address, wiki + _PAGE_NUMBER + own_id] if wiki and own_id.isdigit() else [address]


def wiki_of(address: str) -> str | None:
    """The host, if a canonical address names a wiki page by its title."""
    host, _, path = address.partition("/")
    return host if path.startswith("wiki/") else None


def numbered_wiki_of(address: str) -> str | None:
    """The host, if a canonical address names a wiki page by its number."""
    host, by_number, _ = address.partition(_PAGE_NUMBER)
    return host if by_number else None


def sites_of(address: str) -> Iterator[str]:
    """Each site that holds a canonical address: its host, the domains above, and its folders."""
    host, *folders = re.split(r"[?#]", address)[0].split("/")
    labels = host.partition(":")[0].split(".")
    yield from (".".join(labels[start:]) for start in range(len(labels) - 1))
    yield from ("/".join([host, *folders[:depth]]) for depth in range(len(folders) + 1))


def _host(host: str) -> str:
    host = host.rpartition("@")[2].lower().removesuffix(":80").removesuffix(":443").rstrip(".")
    if "xn--" in host:
        with suppress(UnicodeError):
            host = host.encode().decode("idna")
    return _DEVICE.sub("", host)


def _unescape(part: str, kept: re.Pattern[str]) -> str:
    text = unquote(part, errors="surrogateescape")
    return normalize(kept.sub(lambda found: f"%{ord(found[0]) & 0xFF:02X}", text))


def _known_page(host: str, path: str, fields: dict[str, str]) -> str | None:
    """MediaWiki and Naver's blogs each have several forms of address for one page."""
    if host == "blog.naver.com":
        blog, _, post = path.partition("/")
        blog, post = fields.get("blogId", blog), fields.get("logNo", post)
        return f"{host}/{blog}/{post}" if post.isdigit() else None
    if "curid" in fields and (path in ("", "wiki", "w/index.php") or path.startswith("wiki/")):
        return host + _PAGE_NUMBER + fields["curid"]
    if path == "w/index.php" and "title" in fields:
        title = _unescape(fields["title"], _ESCAPED_IN_PATH)
    elif path.startswith("wiki/") and fields.keys() <= {"oldid", "action", "redirect", "uselang"}:
        title = path.removeprefix("wiki/")
    else:
        return None
    if host.endswith(".wikipedia.org"):
        title = title[:1].upper() + title[1:]
    return f"{host}/wiki/{title.replace(' ', '_')}"
