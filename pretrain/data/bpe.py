"""Learning BPE merges from counted morphemes, with tokenizers or with sentencepiece.

Both see morphemes spelt in the byte alphabet, so either one's merges make the same kind of
tokenizer.
"""

import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from gumun.pretrain.tokenization import BYTES, SEPARATOR, SPECIAL_TOKENS

Merges = list[tuple[str, str]]

# BPE's cost grows with the square of a word's length, so longer morphemes are cut in chunks.
LONGEST_MORPHEME = 32
LONGEST_MORPHEME_BYTES = 4 * LONGEST_MORPHEME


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


LEARNERS = {"tokenizers": learn_with_tokenizers, "sentencepiece": learn_with_sentencepiece}
