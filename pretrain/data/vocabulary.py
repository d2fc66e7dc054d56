"""Training a BPE vocabulary on a bounded sample, or adopting a frozen one, and measuring its fit.

Merges are learnt by tokenizers or by sentencepiece. Both see morphemes spelt in the byte alphabet,
so either one's merges make the same kind of tokenizer.
"""

import io
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from tqdm import tqdm

from gumun.base.errors import require
from gumun.corpus.storage.shards import Shard
from gumun.pretrain.data.added_words import add_words
from gumun.pretrain.data.analyzed import read_sentences, require_sources, shards_by_source
from gumun.pretrain.settings import VocabSettings
from gumun.pretrain.tokenization import (
    BYTES,
    SEPARATOR,
    SPECIAL_TOKENS,
    TOKENIZER_FILE,
    build_tokenizer,
    copy_tokenizer,
    is_ours,
    load_special_ids,
    load_tokenizer,
    reads_morphemes,
    save_tokenizer,
)

Sources = Mapping[str, Sequence[Shard]]

BYTES_MEASURED = 500_000
# A sample needs no more of one sentence than this, however long the line was.
LONGEST_SENTENCE = 10_000
Merges = list[tuple[str, str]]

# BPE's cost grows with the square of a word's length, so longer morphemes are cut in chunks.
LONGEST_MORPHEME = 32
LONGEST_MORPHEME_BYTES = 4 * LONGEST_MORPHEME


def build_vocabulary(
    analyzed: Path,
    folder: Path,
    settings: VocabSettings,
    *,
    frozen: Path | None = None,
    words: Collection[str] = (),
) -> dict[str, object]:
    """Write a tokenizer to `folder`: the one in `frozen`, or a new one. Returns its scores.

    Each of `words` gets a piece of its own.
    """
    sources = shards_by_source(analyzed)
    sizes = {source: count_bytes(shards) for source, shards in sources.items()}
    if frozen:
        _copy_frozen(frozen, folder)
    else:
        save_tokenizer(_train(sources, sizes, settings), folder)
    if words:
        extended = add_words(load_tokenizer(folder), words)
        (folder / TOKENIZER_FILE).write_text(extended.to_str(), encoding="utf-8")
    return _measure(folder, sources, sizes)


def _train(sources: Sources, sizes: Mapping[str, int], settings: VocabSettings) -> Tokenizer:
    require_sources(settings.weights, sources, "vocab.weights")
    rates = sampling_rates(sizes, settings.weights, settings.sample_bytes)
    sample = (s for name, shards in sources.items() for s in sample_sentences(shards, rates[name]))
    counts = count_morphemes(tqdm(sample, desc="vocab", unit=" sentences", disable=None))
    merges = TRAINERS[settings.trainer](counts, settings.pieces - len(SPECIAL_TOKENS))
    tokenizer = build_tokenizer(merges, segmented=settings.segmented)
    found = tokenizer.get_vocab_size()
    require(
        found == settings.pieces or not settings.exact,
        f"the corpus is too small for {settings.pieces:,} pieces: its sample yields {found:,}; "
        "lower vocab.pieces, or add text",
    )
    return tokenizer


def _copy_frozen(frozen: Path, folder: Path) -> None:
    require(frozen.is_dir(), f"vocab.frozen names {frozen}, which is not a folder")
    if is_ours(frozen):
        load_tokenizer(frozen)
        copy_tokenizer(frozen, folder)
        return
    # A hub model may hold only a vocab.txt or a spiece.model, which transformers converts.
    from gumun.pretrain.hub_tokenizer import find_tokenizer

    find_tokenizer(frozen, str(frozen)).save_pretrained(folder)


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


def count_bytes(shards: Sequence[Shard]) -> int:
    """The bytes of text in the shards."""
    batches = read_sentences(shards, "sentences")
    return sum(pc.sum(pc.binary_length(batch), min_count=0).as_py() for batch in batches)


def sampling_rates(
    sizes: Mapping[str, int], weights: Mapping[str, float], budget: int
) -> dict[str, float]:
    """The share of each source to take: in proportion to its weight, and `budget` bytes in all."""
    weights = {source: weights.get(source, 1.0) for source in sizes}
    weighted = sum(weights[source] * size for source, size in sizes.items())
    require(weighted > 0, "vocab.weights leaves no text to learn from: raise one above 0")
    scale = min(budget / weighted, 1 / max(weights.values()))
    return {source: weight * scale for source, weight in weights.items()}


def sample_sentences(shards: Sequence[Shard], rate: float) -> Iterator[str]:
    """Every 1/`rate`-th sentence, starting with the first."""
    seen = 0
    for batch in read_sentences(shards, "sentences"):
        due = np.ceil(np.arange(seen, seen + len(batch) + 1) * rate)
        seen += len(batch)
        chosen = batch.take(np.flatnonzero(np.diff(due)))
        yield from pc.utf8_slice_codeunits(chosen, 0, LONGEST_SENTENCE).to_pylist()


def count_morphemes(sentences: Iterable[str]) -> Counter[str]:
    """Count morphemes as the tokenizer will meet them: in bytes, with `Ġ` at an eojeol's start."""
    surface: Counter[str] = Counter()
    for sentence in sentences:
        surface.update(f" {sentence}".replace(" ", f"{SEPARATOR} ").split(SEPARATOR))

    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    counts: Counter[str] = Counter()
    for morpheme, count in surface.items():
        # A merge that spelt a special token would turn that text into the token.
        if any(token in morpheme for token in SPECIAL_TOKENS.values()):
            continue
        for start in range(0, len(morpheme), LONGEST_MORPHEME):
            [(chunk, _)] = to_bytes.pre_tokenize_str(morpheme[start : start + LONGEST_MORPHEME])
            counts[chunk] += count
    return counts


def learn_with_tokenizers(counts: Counter[str], pieces: int) -> Merges:
    """The merges that make up to `pieces` pieces, the bytes included."""

    def repeated() -> Iterator[str]:
        """The trainer takes text, not counts."""
        for morpheme, count in counts.items():
            for done in range(0, count, 1000):
                yield f"{morpheme} " * min(1000, count - done)

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    trainer = trainers.BpeTrainer(vocab_size=pieces, initial_alphabet=BYTES, show_progress=False)
    tokenizer.train_from_iterator(repeated(), trainer)
    return [(left, right) for left, right in json.loads(tokenizer.to_str())["model"]["merges"]]


def learn_with_sentencepiece(counts: Counter[str], pieces: int) -> Merges:
    """The merges that make up to `pieces` pieces, the bytes included."""
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{m}\t{n}" for m, n in [*counts.items(), *((b, 1) for b in BYTES)]),
        input_format="tsv",
        model_writer=model,
        model_type="bpe",
        vocab_size=pieces + 1,  # It insists on an <unk>.
        hard_vocab_limit=False,
        bos_id=-1,
        eos_id=-1,
        character_coverage=1.0,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        split_by_unicode_script=False,
        split_by_number=False,
        max_sentencepiece_length=LONGEST_MORPHEME_BYTES,
        num_threads=1,
        minloglevel=2,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    ranked = [processor.id_to_piece(index) for index in range(1, processor.get_piece_size())]
    # sentencepiece ranks pieces, not pairs: any two pieces that spell a third one merge.
    known = {*BYTES, *ranked}
    splits = ((piece[:at], piece[at:]) for piece in ranked for at in range(1, len(piece)))
    return [(left, right) for left, right in splits if left in known and right in known]


TRAINERS = {"tokenizers": learn_with_tokenizers, "sentencepiece": learn_with_sentencepiece}
