"""Training a vocabulary or adopting a frozen one, and measuring how well it fits the corpus."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tokenizers import Tokenizer
from tqdm import tqdm

from gumun.base.errors import GumunError, require
from gumun.corpus.shards import Shard
from gumun.pretrain.data.analyzed import require_sources, shards_by_source
from gumun.pretrain.data.bpe import LEARNERS, count_morphemes
from gumun.pretrain.settings import VocabSettings
from gumun.pretrain.tokenization import (
    CONFIG_FILE,
    SEPARATOR,
    SPECIAL_TOKENS,
    TOKENIZER_FILE,
    assemble,
    copy_tokenizer,
    load_special_ids,
    load_tokenizer,
    reads_morphemes,
    save_tokenizer,
)
from gumun.pretrain.vocabulary.sampling import count_bytes, sample_sentences, sampling_rates

Sources = Mapping[str, Sequence[Shard]]

BYTES_MEASURED = 500_000


def build_vocabulary(
    analyzed: Path, folder: Path, settings: VocabSettings, *, frozen: Path | None = None
) -> dict[str, object]:
    """Write a tokenizer to `folder`: the one in `frozen`, or a new one. Returns its scores."""
    sources = shards_by_source(analyzed)
    sizes = {source: count_bytes(shards) for source, shards in sources.items()}
    if frozen:
        _adopt(frozen, folder)
    else:
        save_tokenizer(_train(sources, sizes, settings), folder)
    return _measure(folder, sources, sizes)


def _train(sources: Sources, sizes: Mapping[str, int], settings: VocabSettings) -> Tokenizer:
    require_sources(settings.weights, sources, "vocab.weights")
    rates = sampling_rates(sizes, settings.weights, settings.sample_bytes)
    sample = (s for name, shards in sources.items() for s in sample_sentences(shards, rates[name]))
    counts = count_morphemes(tqdm(sample, desc="vocab", unit=" sentences", disable=None))
    tokenizer = assemble(LEARNERS[settings.trainer](counts, settings.pieces - len(SPECIAL_TOKENS)))
    found = tokenizer.get_vocab_size()
    require(
        found == settings.pieces or not settings.exact,
        f"the corpus is too small for {settings.pieces:,} pieces: its sample yields {found:,}; "
        "lower vocab.pieces, or add text",
    )
    return tokenizer


def _adopt(frozen: Path, folder: Path) -> None:
    require(frozen.is_dir(), f"vocab.frozen names {frozen}, which is not a folder")
    complete = all((frozen / name).is_file() for name in (TOKENIZER_FILE, CONFIG_FILE))
    if complete and reads_morphemes(load_tokenizer(frozen)):
        copy_tokenizer(frozen, folder)
        return
    # A hub model may hold only a vocab.txt or a spiece.model, which transformers converts.
    from transformers import AutoTokenizer

    problem = f"vocab.frozen names {frozen}, which holds no tokenizer: name a model's folder"
    try:
        tokenizer = AutoTokenizer.from_pretrained(frozen, local_files_only=True)
    except (OSError, ValueError) as error:
        raise GumunError(problem) from error
    require(len(tokenizer) > len(tokenizer.all_special_tokens), problem)
    tokenizer.save_pretrained(folder)


def _measure(folder: Path, sources: Sources, sizes: Mapping[str, int]) -> dict[str, object]:
    """Tokens per eojeol, from a sample of each source; the whole is their mean by size."""
    tokenizer, unknown = load_tokenizer(folder), load_special_ids(folder).unk
    joint = SEPARATOR if reads_morphemes(tokenizer) else ""
    per_eojeol, unknown_share = {}, {}
    for source, shards in sources.items():
        sample = list(sample_sentences(shards, min(1.0, BYTES_MEASURED / max(1, sizes[source]))))
        texts = [sentence.replace(SEPARATOR, joint) for sentence in sample]
        encodings = tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        ids = [token for encoding in encodings for token in encoding.ids]
        per_eojeol[source] = len(ids) / max(1, sum(text.count(" ") + 1 for text in texts))
        unknown_share[source] = ids.count(unknown) / max(1, len(ids))

    def overall(values: Mapping[str, float]) -> float:
        return sum(values[name] * size for name, size in sizes.items()) / sum(sizes.values())

    return {
        "pieces": tokenizer.get_vocab_size(),
        "tokens_per_eojeol": round(overall(per_eojeol), 3),
        "unknown_share": round(overall(unknown_share), 5),
        "sources": {name: {"tokens_per_eojeol": round(n, 3)} for name, n in per_eojeol.items()},
    }
