"""One spelling for Hangul letters: Sejong writes the ending ㄴ as U+11AB, KLUE as U+3134."""

import unicodedata

_MODERN_JAMO = [*range(0x1100, 0x1113), *range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]
_TO_LETTERS = {
    code: unicodedata.lookup("HANGUL LETTER " + unicodedata.name(chr(code)).split()[-1])
    for code in _MODERN_JAMO
}


def standard_form(morpheme: str) -> str:
    """Compose one morpheme, with the jamo left over as letters that NFC cannot fuse later."""
    return unicodedata.normalize("NFC", morpheme).translate(_TO_LETTERS)


def spell(text: str) -> str:
    """Spell `text` letter by letter, so that 했 comes close to 하+았. For comparing only."""
    return unicodedata.normalize("NFKD", text).translate(_TO_LETTERS)
