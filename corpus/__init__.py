"""Sources in; clean, distinct documents, sentences and morphemes out. No torch."""
