"""A parsed sentence in other forms: a dict, CoNLL-U and a spaCy Doc."""
