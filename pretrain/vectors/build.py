"""From the analysed corpus to a folder of vectors, by either method."""

from pathlib import Path

from gumun.base.errors import require
from gumun.pretrain.data.analyzed import require_sources, shards_by_source
from gumun.pretrain.settings import VectorSettings
from gumun.pretrain.vectors.counted import count_vectors
from gumun.pretrain.vectors.glove import train_glove
from gumun.pretrain.vectors.morphemes import choose_morphemes
from gumun.pretrain.vectors.storage import save_vectors


def build_vectors(
    analyzed: Path, folder: Path, settings: VectorSettings, *, scratch: Path
) -> dict[str, float]:
    """Write vectors to `folder`, with GloVe's counts in `scratch` meanwhile. Returns scores."""
    sources = shards_by_source(analyzed)
    require_sources(settings.sources, sources, "the vectors' sources")
    shards = [shard for name in settings.sources or sources for shard in sources[name]]
    morphemes = choose_morphemes(shards, settings)
    require(morphemes, f"no morpheme occurs {settings.min_count} times; lower min_count")
    if settings.method == "glove":
        table, scores = train_glove(shards, morphemes, settings, scratch)
    else:
        table, scores = count_vectors(shards, morphemes, settings)
    save_vectors(list(morphemes), table.numpy(), folder)
    return {"morphemes": len(morphemes), **scores}
