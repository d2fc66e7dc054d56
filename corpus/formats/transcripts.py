"""The words of transcribed speech and chat, without the transcribers' marks."""

import re
from collections.abc import Iterable

# KsponSpeech and AI Hub's other speech corpora: `a/1.pcm :: o/ 아/ (3시)/(세 시)까지 b/`.
_RECORDING = r"^\S+\.(?:pcm|wav|flac) ::[ \t]*"
_NOISE = r"(?<!\S)[obnlu]/(?!\S)"
_SPEECH_SIGN = re.compile(rf"(?m){_RECORDING}|{_NOISE}|\([^()\n]*[0-9][^()\n]*\)/\([가-힣 ]+\)")
_SPEECH_MARKS = re.compile(rf"(?m){_RECORDING}|{_NOISE}|(?<=[가-힣.,?])[/+*](?![^\s.,?])")
_SPELT_AND_SPOKEN = re.compile(r"\(([^()\n]*+)\)/\([^()\n]*+\)")
# The Modu corpus: what was sent or done instead of said, and what was hard to hear.
_ACTION = re.compile(
    r"\{(?:emoji|share|system|laughing|clearing|singing|applauding)(?::[^{}\n]{0,100})?\}"
)
_UNCLEAR = re.compile(r"\(\((?:x*+|([^()\n]*+))\)\)")
_SPACES = re.compile(r"(?m)^ +| (?= )| $")


def is_speech(texts: Iterable[str]) -> bool:
    """Whether a third of the lines have such a mark."""
    text = "\n".join(texts)
    if "/" not in text and " ::" not in text:
        return False
    lines = text.split("\n")
    marked = sum(bool(_SPEECH_SIGN.search(line[:500])) for line in lines)
    return marked > 0 and 3 * marked >= sum(map(bool, lines))


def has_actions(texts: Iterable[str]) -> bool:
    """For Modu's utterances, once they are saved in another format."""
    return any("{" in text and "```" not in text and _ACTION.search(text) for text in texts)


def speech_text(text: str) -> str:
    """Of two forms, the spelling stays, and not the pronunciation."""
    return _SPACES.sub("", _SPEECH_MARKS.sub("", _SPELT_AND_SPOKEN.sub(r"\1", text)))


def utterance_text(text: str) -> str:
    lines = _SPACES.sub("", _UNCLEAR.sub(r"\1", _ACTION.sub("", text))).split("\n")
    return "\n".join(filter(None, lines))
