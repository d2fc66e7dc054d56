"""Tiny encoders, laid out as a hub has them."""

SPECIAL = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"]
# The 2,350 of KS X 1001, for each of which EUC-KR has two bytes.
SYLLABLES = [s for s in map(chr, range(0xAC00, 0xD7A4)) if len(s.encode("euc-kr")) == 2]
WORDPIECES = [*SPECIAL, ".", "A", *SYLLABLES, *(f"##{syllable}" for syllable in SYLLABLES)]


_RELATIVE = {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]}
# What sets each architecture apart, as published models have it.
KINDS = {
    "bert": {},
    "roberta": {"type_vocab_size": 1, "pad_token_id": 1},
    "xlm-roberta": {"type_vocab_size": 1, "pad_token_id": 1},
    "distilbert": {"hidden_dim": 8},
    "deberta": _RELATIVE,
    "deberta-v2": _RELATIVE | {"position_buckets": 8, "position_biased_input": False},
    "modernbert": {"num_hidden_layers": 2, "local_attention": 40, "pad_token_id": 1},
}


def hub_encoder(kind, folder, **changes):
    """WordPiece, a window of 16, and a pretraining head."""
    from transformers import AutoConfig, AutoModelForMaskedLM, BertTokenizer

    ids = {piece: n for n, piece in enumerate(WORDPIECES)}
    BertTokenizer(ids, do_lower_case=False).save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    sizes |= {"vocab_size": len(ids), "num_hidden_layers": 1, "max_position_embeddings": 16}
    AutoModelForMaskedLM.from_config(AutoConfig.for_model(kind, **sizes | changes)).save_pretrained(
        folder
    )
    return folder
