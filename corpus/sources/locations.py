"""From a source's location to the code that reaches it."""

import re
from pathlib import Path

from gumun.base.errors import require
from gumun.base.files import find_encoding
from gumun.corpus.settings import Source
from gumun.corpus.sources.local import Local
from gumun.corpus.sources.origin import Origin

# A whole repository. A path to files inside one is read through fsspec like any other.
_DATASET = re.compile(r"hf://(datasets/)?[^/@]+(/[^/@]+)?(@(refs/(convert|pr)/)?[^/]+)?/?")
# SHA256SUMS, kowiki-20260101-sha1sums.txt, news.md5, urls.txt, or a folder of Wikimedia's exports.
_LIST = re.compile(
    r"(?i)(?:(?:^|[/._-])(?:(?:md5|sha\d+|check)sums?|urls)(?:\.txt)?|\.(?:md5|sha\d+)"
    r"|/mediawiki_content_current/\w+/[^/]+/xml/bzip2/?)$"
)


def find_origin(source: Source) -> Origin:
    """Relative paths start at the working folder. Each client library loads only if needed."""
    scheme, separator, _ = source.location.partition("://")
    root = Path.cwd()
    if source.format == "datasets" or _DATASET.fullmatch(source.location):
        from gumun.corpus.sources.hub import Dataset

        return Dataset(source, root)
    if _is_list(source):
        from gumun.corpus.sources.lists import Listed

        return Listed(source, root)
    if not separator or scheme == "file":
        return Local(source, root)
    if scheme.lower() in ("http", "https"):
        from gumun.corpus.sources.web import Web

        return Web(source, root)
    from gumun.corpus.sources.store import Store

    return Store(source, root)


def check_source(name: str, source: Source) -> None:
    """Refuse, without using the network, a source that cannot work."""
    require(
        re.fullmatch(r"\w[\w.-]*", name),
        f"{name!r} cannot name a source; use letters, digits, `-` and `_`",
    )
    require(
        find_encoding(source.encoding),
        f"source {name}: unknown encoding {source.encoding!r}; use utf-8, cp949 or utf-16",
    )
    require(
        not source.sha256 or source.location.lower().startswith(("http://", "https://")),
        f"source {name}: sha256 is only for a file fetched over HTTP; remove it",
    )
    check_own_files(name, source)
    if "://" not in source.location.removeprefix("file://"):
        if _is_list(source):
            from gumun.corpus.sources.lists import Listed

            has_files = bool(Listed(source, Path.cwd()).entries())
        else:
            has_files = any(Local(source, Path.cwd()).names())
        require(has_files, f"source {name}: {source.location} holds no files; check the path")


def check_own_files(name: str, source: Source) -> None:
    for path in source.own_files():
        require(
            Path(path).expanduser().exists(),
            f"source {name}: {path} does not exist; give its path from the workspace's folder",
        )


def _is_list(source: Source) -> bool:
    """By its name. A folder, or a glob of files, may have such a name too."""
    place = source.location.partition("#")[0]
    if place.lower().startswith(("http://", "https://")):
        return bool(_LIST.search(place.partition("?")[0]))
    return bool(_LIST.search(place)) and Path(place.removeprefix("file://")).expanduser().is_file()
