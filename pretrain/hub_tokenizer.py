"""Finding the tokenizer in an encoder's folder, and making sure that it reads Korean.

transformers fills in whatever a folder leaves out, with no warning. Its defaults are an empty
vocabulary, and a stripping of accents that takes Hangul syllables apart.
"""

import re
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from transformers import AutoConfig, AutoTokenizer, BertTokenizer, PreTrainedTokenizerFast

from gumun.base.errors import GumunError, require
from gumun.pretrain.tokenization import CONFIG_FILE, SPECIAL_TOKENS, TOKENIZER_FILE

# By default, transformers asks on the terminal whether to run a model's own code.
FROM_DISK: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_WORDPIECE_FILE = "vocab.txt"
_ROBERTA_TOKENS = ("<pad>", "<unk>", "<s>", "</s>", "<mask>")
_MAX_UNKNOWN_SHARE = 0.1
# Everyday words, which any vocabulary for Korean can spell.
_SAMPLE = (
    "정부는 어제 새로운 교육 정책을 발표했다 학생들이 도서관에서 책을 읽고 있었다 "
    "우리 가족은 주말마다 가까운 산에 올라간다 이 영화는 생각보다 훨씬 재미있어요 "
    "회사가 문을 닫자 많은 사람이 다른 도시로 떠났습니다"
)
_SYLLABLE = re.compile("[가-힣]")


def find_tokenizer(folder: Path, name: str) -> PreTrainedTokenizerFast:
    """Try each way to load the tokenizer until one covers Korean. Messages call it `name`."""
    by_file = {TOKENIZER_FILE: _as_saved, _WORDPIECE_FILE: _as_wordpiece}
    readers = [read for file, read in by_file.items() if (folder / file).is_file()]
    readers.insert(0 if (folder / CONFIG_FILE).is_file() else len(readers), _as_described)
    shares, causes = [], []
    for read in readers:
        try:
            tokenizer = read(folder)
            shares.append(_unknown_share(tokenizer))
        except Exception as error:  # tokenizers raises nothing narrower.
            causes.append(str(error).strip().partition("\n")[0][:100])
            continue
        if shares[-1] <= _MAX_UNKNOWN_SHARE:
            _check_fit(tokenizer.backend_tokenizer, folder, name)
            return tokenizer
    cause = f"turns {min(shares):.0%} of Korean into [UNK]" if shares else f"fails ({causes[0]})"
    raise GumunError(
        f"the tokenizer of {name} {cause}; put the model in a folder with its own {TOKENIZER_FILE} "
        "(gumun runs no custom class, such as KoBERT's), or choose a Korean encoder that has one"
    )


def _as_described(folder: Path) -> PreTrainedTokenizerFast:
    tokenizer = AutoTokenizer.from_pretrained(folder, **FROM_DISK)
    if not isinstance(tokenizer, PreTrainedTokenizerFast):
        raise TypeError(f"{type(tokenizer).__name__} has no {TOKENIZER_FILE}")
    return tokenizer


def _as_saved(folder: Path) -> PreTrainedTokenizerFast:
    """With no config to name the special tokens, they go by BERT's names or RoBERTa's."""
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
    special = {token.content for token in tokenizer.get_added_tokens_decoder().values()}
    names = [*zip(SPECIAL_TOKENS, _ROBERTA_TOKENS, strict=True), *SPECIAL_TOKENS.items()]
    roles = {role: name for role, name in names if name in special}
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, **roles)


def _as_wordpiece(folder: Path) -> PreTrainedTokenizerFast:
    """The pieces themselves show whether the text was lower-cased, and its syllables kept whole."""
    pieces = (folder / _WORDPIECE_FILE).read_text("utf-8-sig").removesuffix("\n").split("\n")
    return BertTokenizer(
        {piece: index for index, piece in enumerate(pieces)},
        do_lower_case=not any(re.fullmatch("[A-Z]", piece) for piece in pieces),
        strip_accents=not any(map(_SYLLABLE.search, pieces)),
    )


def _unknown_share(tokenizer: PreTrainedTokenizerFast) -> float:
    """The share of the sample's syllables that become [UNK], or are dropped."""
    backend = tokenizer.backend_tokenizer
    backend.no_truncation()
    encoding = backend.encode(_SAMPLE, add_special_tokens=False)
    unknown = {tokenizer.unk_token_id, *map(backend.token_to_id, ("[UNK]", "<unk>"))}
    places: dict[bool, set[int]] = {True: set(), False: set()}
    for piece, span in zip(encoding.ids, encoding.offsets, strict=True):
        places[piece in unknown].update(range(*span))
    syllables = {found.start() for found in _SYLLABLE.finditer(_SAMPLE)}
    return len(syllables - (places[False] - places[True])) / len(syllables)


def _check_fit(tokenizer: Tokenizer, folder: Path, name: str) -> None:
    tokenizer.no_padding()
    encoding = tokenizer.encode(_SAMPLE)
    special = [place for place, own in enumerate(encoding.sequence_ids) if own is None]
    require(
        special == [0, len(encoding) - 1],
        f"the tokenizer of {name} does not put one special token on each side of a text; "
        f"put the model in a folder with its own {TOKENIZER_FILE}",
    )
    if not (folder / "config.json").exists():
        return
    pieces = tokenizer.get_vocab_size(with_added_tokens=False)
    rows = AutoConfig.from_pretrained(folder, **FROM_DISK).vocab_size
    require(
        max(pieces, max(encoding.ids) + 1) <= rows,
        f"the tokenizer of {name} has pieces beyond the model's {rows:,}, so it is another's; "
        f"put the model in a folder with its own {TOKENIZER_FILE}",
    )
