"""The saved tokenizer: how it is assembled, stored and read, whoever trained it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from gumun.base.errors import GumunError, require

# base.morphemes puts this between the morphemes of an eojeol. Importing it from there would
# load MeCab, which a training image lacks; a test holds the two equal.
SEPARATOR = "\x1f"
SPECIAL_TOKENS = {
    "pad_token": "[PAD]",
    "unk_token": "[UNK]",
    "cls_token": "[CLS]",
    "sep_token": "[SEP]",
    "mask_token": "[MASK]",
}
BYTES = sorted(pre_tokenizers.ByteLevel.alphabet())
# Looks ahead for a character that is outside the range of the bytes' alphabet.
_IS_DECODED = f"(?=.*[^{BYTES[0]}-{BYTES[-1]}])"
TOKENIZER_FILE = "tokenizer.json"
CONFIG_FILE = "tokenizer_config.json"


@dataclass(frozen=True)
class SpecialIds:
    """The ids of the special tokens, which differ between our tokenizers and a hub model's."""

    pad: int
    unk: int
    cls: int
    sep: int
    mask: int


def build_tokenizer(merges: Sequence[tuple[str, str]], *, segmented: bool = False) -> Tokenizer:
    """Byte-level BPE: the special tokens, the bytes, then what `merges` make.

    `Ġ` starts every eojeol and nothing else, so an eojeol's tokens do not depend on its
    neighbours, and a [MASK] inside one leaves the rest of it as it was. With `segmented`, no token
    crosses a SEPARATOR. Without it, that character is ignored.
    """
    pieces = dict.fromkeys([*SPECIAL_TOKENS.values(), *BYTES, *(a + b for a, b in merges)])
    ids = {piece: index for index, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.BPE(ids, list(merges), unk_token="[UNK]"))
    tokenizer.add_special_tokens(list(SPECIAL_TOKENS.values()))
    tokenizer.normalizer = normalizers.Sequence(
        [
            *([] if segmented else [normalizers.Replace(SEPARATOR, "")]),
            normalizers.NFC(),
            normalizers.Replace(Regex(r"\s+"), " "),
            # This also drops the space before a [MASK], which stands for a token with its `Ġ`.
            normalizers.Strip(left=False),
        ]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Metaspace(" ", prepend_scheme="first"),
            *([pre_tokenizers.Split(SEPARATOR, "removed")] if segmented else []),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    template = processors.TemplateProcessing(
        single="[CLS] $A [SEP]",
        pair="[CLS] $A [SEP] $B:1 [SEP]:1",
        special_tokens=[(token, ids[token]) for token in ("[CLS]", "[SEP]")],
    )
    trimming = processors.ByteLevel(add_prefix_space=True, trim_offsets=True)
    tokenizer.post_processor = processors.Sequence([trimming, template])
    # transformers' entity pipeline decodes each word, and then the list of those words. A word that
    # cannot be taken for a token gets its space back in the second pass. Any other keeps it.
    tokenizer.decoder = decoders.Sequence(
        [
            decoders.Replace(Regex(rf"\A(?! ){_IS_DECODED}"), " "),
            decoders.ByteLevel(),
            decoders.Replace(Regex(rf"\A {_IS_DECODED}"), ""),
        ]
    )
    return tokenizer


def save_tokenizer(tokenizer: Tokenizer, folder: Path) -> None:
    """Save one of ours so that `AutoTokenizer` loads it as it is."""
    config = {
        "gumun_format": 1,
        # Left unnamed, the class follows the model's type, and ELECTRA's is a WordPiece.
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", "token_type_ids", "attention_mask"],
        "model_max_length": 512,
        "clean_up_tokenization_spaces": False,
        **SPECIAL_TOKENS,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / TOKENIZER_FILE).write_text(tokenizer.to_str(), encoding="utf-8")
    (folder / CONFIG_FILE).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")


def copy_tokenizer(source: Path, target: Path, *, max_length: int | None = None) -> None:
    """Copy a tokenizer between folders, and set the longest input that it announces."""
    config = json.loads((source / CONFIG_FILE).read_text(encoding="utf-8"))
    if max_length is not None:
        config["model_max_length"] = max_length
    target.mkdir(parents=True, exist_ok=True)
    (target / TOKENIZER_FILE).write_bytes((source / TOKENIZER_FILE).read_bytes())
    (target / CONFIG_FILE).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")


def load_tokenizer(folder: Path) -> Tokenizer:
    """Load a tokenizer that neither pads nor cuts, and reads a literal `[MASK]` as text."""
    path = folder / TOKENIZER_FILE
    require(path.is_file(), f"{path} is missing: name the folder of a vocabulary or an encoder")
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # tokenizers raises nothing narrower.
        raise GumunError(f"{path} is damaged ({error}): make or fetch it again") from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


def load_special_ids(folder: Path) -> SpecialIds:
    """The ids of the tokens that the folder's tokenizer_config.json gives each role."""
    tokenizer = load_tokenizer(folder)
    config = json.loads((folder / CONFIG_FILE).read_text(encoding="utf-8"))
    ids = [tokenizer.token_to_id(config.get(role) or "") for role in SPECIAL_TOKENS]
    require(
        None not in ids,
        f"the tokenizer in {folder} lacks one of {', '.join(SPECIAL_TOKENS)}: "
        "use a masked language model's",
    )
    return SpecialIds(*(number for number in ids if number is not None))


def is_ours(folder: Path) -> bool:
    """Whether the folder's tokenizer is one that gumun trained."""
    path = folder / CONFIG_FILE
    return path.is_file() and b'"gumun_format"' in path.read_bytes()


def reads_morphemes(tokenizer: Tokenizer) -> bool:
    """Whether a tokenizer wants eojeols segmented by SEPARATOR, or as written.

    The tokenizer itself is the record of this, so it holds in every copy, a parser's included.
    """
    if tokenizer.pre_tokenizer is None:
        return False
    pieces = tokenizer.pre_tokenizer.pre_tokenize_str(f"a{SEPARATOR}b")
    return [piece.lstrip("Ġ") for piece, _ in pieces] == ["a", "b"]
