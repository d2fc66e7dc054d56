"""Which of an eojeol's morphemes stand for it. In `"먹었다고도,` they are:

content 먹, functional 도, first 먹, inner 다고, opening `"`, closing `,`.
"""

from collections.abc import Sequence

from corpus.morphemes import Morpheme
from parsing.settings import Slot

PUNCTUATION = frozenset({"SF", "SP", "SS", "SE", "SO", "SC", "SSO", "SSC", "SY", "SW"})
ABSENT = Morpheme("", "")


def fill_slots(morphemes: Sequence[Morpheme]) -> dict[Slot, Morpheme]:
    """The morpheme in each slot, or ABSENT. Lee et al. (2020) use `content` and `functional`."""
    words = [morpheme for morpheme in morphemes if morpheme.tag not in PUNCTUATION]
    content = [word for word in words if not _is_functional(word.tag)]
    functional = [word for word in words if _is_functional(word.tag)]
    return {
        "content": content[-1] if content else ABSENT,
        "functional": functional[-1] if functional else ABSENT,
        "first": words[0] if words else ABSENT,
        "inner": words[-2] if len(words) > 1 else ABSENT,
        "opening": morphemes[0] if morphemes[0].tag in PUNCTUATION else ABSENT,
        "closing": morphemes[-1] if morphemes[-1].tag in PUNCTUATION else ABSENT,
    }


def _is_functional(tag: str) -> bool:
    """Particles, endings and affixes; the root XR is content."""
    return tag.startswith(("J", "E", "X")) and tag != "XR"
