"""One spelling for Hangul letters: Sejong writes the ending ㄴ as U+11AB, KLUE as U+3134."""

import unicodedata

from gumun.base.text import JAMO_TO_LETTERS


def standard_form(morpheme: str) -> str:
    """Compose one morpheme, with the jamo left over as letters that NFC cannot fuse later."""
    return unicodedata.normalize("NFC", morpheme).translate(JAMO_TO_LETTERS)


def spell(text: str) -> str:
    """Spell `text` letter by letter, so that 했 comes close to 하+았. For comparing only."""
    return unicodedata.normalize("NFKD", text).translate(JAMO_TO_LETTERS)
