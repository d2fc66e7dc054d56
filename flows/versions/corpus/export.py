"""What a workspace knows of the corpus that it exports: its restrictions and its lineage."""

from collections.abc import Collection, Sequence
from importlib.metadata import version as installed_version
from typing import Any

from gumun.base.digests import digest
from gumun.base.errors import masked
from gumun.base.files import load_yaml
from gumun.corpus.export.card import Lineage
from gumun.corpus.storage.shards import Shard
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system import git
from gumun.flows.system.metrics import FIRST_RELEASE, MADE_WITH
from gumun.flows.versions.corpus.ledger import CorpusLedger, Version, built_figures
from gumun.flows.versions.restriction import Restrictions


def restricted_sources(
    names: Collection[str], params: Params, version: Version | None
) -> list[str]:
    """Those that are or were restricted. One that is gone may have been renamed and marked."""
    now, ledger = Restrictions.read(), CorpusLedger.read()
    then = _sources_of(version or (ledger.find() if ledger.current else None))
    keys = {*now.marks.values(), *(one.key for one in now.inputs if now.restricts(one))}

    def is_restricted(name: str) -> bool:
        if f"sources.{name}" in keys:
            return True
        location = then.get(name, {}).get("location")
        if name in params.sources and location in (None, params.sources[name].location):
            return False
        if location and (now.covers(str(location)) or then[name].get("restricted")):
            return True
        return name not in params.sources and now.has_marks("sources")

    return list(filter(is_restricted, names))


def corpus_lineage(
    shards: Sequence[Shard],
    names: Collection[str],
    restricted: Collection[str],
    params: Params,
    version: Version | None,
) -> Lineage:
    """Of a version, or of what is built. `shards` are all of it, and `names` what is exported."""
    ledger, content = CorpusLedger.read(), digest([shard.digest for shard in shards])
    if not version and ledger.current and ledger.find().content == content:
        version = ledger.find()
    figures, then = version.sources if version else built_figures(names), _sources_of(version)
    sources = {}
    for name in names:
        today, settings = params.sources.get(name), then.get(name, {})
        if today and settings.get("location", today.location) == today.location:
            settings = {"location": today.location, "licence": today.licence}
        location = str(settings.get("location", ""))
        sources[name] = {
            "licence": settings.get("licence"),
            # A path or a bucket is of no use to a reader, and may tell what they should not know.
            "url": masked(location)
            if location.startswith(("http://", "https://", "hf://"))
            else None,
            "restricted": name in restricted,
            "unmasked": today.cleaning.unmasked if today else (),
            MADE_WITH: figures[name].clean.get(MADE_WITH, FIRST_RELEASE),
            "documents_read": figures[name].read,
            "left_out": figures[name].lost,
        }
    return {
        "gumun": installed_version("gumun"),
        "version": version and version.name,
        "date": version and version.date,
        "content": content,
        "git_blobs": version.files if version else {},
        "sources": sources,
    }


def _sources_of(version: Version | None) -> dict[str, Any]:
    """As its params.yaml had them, if git still has that."""
    blob = version and version.files.get(str(layout.PARAMS))
    text = git.ask("cat-file", "blob", blob) if blob else ""
    return dict((load_yaml(text.encode()) or {}).get("sources") or {})
