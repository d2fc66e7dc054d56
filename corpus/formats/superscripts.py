"""Raised and lowered text as plain text, so that 10<sup>4</sup> does not become 104."""

import re

_RAISED = str.maketrans("0123456789+-−=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ")
_LOWERED = str.maketrans("0123456789+-−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
_EXPONENT = re.compile(r"[-+−\d./]*\d[a-z]?|[-−]?[a-z](?:[-+−]\d+)?")
# Such as the English of a term.
_GLOSS = re.compile(r"(?!(?:st|nd|rd|th|TM)$)[^\W\d]\w.*\w|(?!(?:st|nd|rd|th|TM)$)[^\W\d]{2}")


def superscript(text: str) -> str:
    inner = text.strip()
    if all(ord(character) in _RAISED for character in inner):
        return text.translate(_RAISED)
    if _EXPONENT.fullmatch(inner):
        return text.replace(inner, f"^{inner}")
    return text.replace(inner, f"({inner})") if _GLOSS.fullmatch(inner) else text


def subscript(text: str) -> str:
    inner = text.strip()
    if all(ord(character) in _LOWERED for character in inner):
        return text.translate(_LOWERED)
    return text.replace(inner, f"({inner})") if " " in inner and _GLOSS.fullmatch(inner) else text
