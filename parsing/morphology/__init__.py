"""What an eojeol's morphemes say of it: its lemma, its part of speech, its auxiliaries."""
