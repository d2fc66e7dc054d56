"""Which morphemes of an eojeol make one verb of the dictionary."""

import re
from collections.abc import Sequence

from gumun.base.morphemes import Morpheme
from gumun.parsing.morphology.auxiliaries import INFINITIVE
from gumun.parsing.morphology.tags import is_noun, is_stem

# Any other stem after -아 makes a new verb: 알려지다, 좋아하다, 들어가다.
_AUXILIARIES = {"보", "보이", "주", "드리", "달", "버리", "놓", "두", "있", "계시", "대"}
# Stems that make a verb of the dictionary even with one of those: 지켜보다, 들려주다, 내놓다.
_FUSED_WITH = {
    "보": {"지키", "바라", "알", "돌", "살피", "찾", "내", "치", "들이", "내리", "둘러", "노리"},
    "주": {"들리", "돌리", "빌리", "물리", "돕", "내"},
    "놓": {"내", "털", "늘", "내리"},
    "버리": {"잃", "잊"},
}
# Stems that make one verb with the noun before them: 재미있다, 사랑받다.
_LIGHT = {"하", "되", "있", "없", "받", "당하", "시키", "드리", "나", "내", "들", "맞", "치", "지"}
_PREFIXES = {"앞", "뒤", "선", "맛"}


def verb_places(morphemes: Sequence[Morpheme], stem: int) -> range:
    """The stem with all that makes one word with it. 연기가좋다 and 안좋다 only lack a space."""
    first = last = stem
    while _is_compound(morphemes, first - 2):
        first -= 2
    while _is_compound(morphemes, last) and (
        morphemes[last + 2].tag != "VX"
        or morphemes[last + 2].form not in _AUXILIARIES
        or _is_fused(morphemes[last], morphemes[last + 2])
    ):
        last += 2
    form, tag = morphemes[first]
    before = morphemes[first - 1] if first else Morpheme("", "")
    if before.tag == "MAG":  # 잘하다
        first -= before.form != "안" and (tag.startswith("XS") or form in ("하", "되"))
    elif tag.startswith("XS") or form in _LIGHT or before.form in _PREFIXES:
        while first and is_noun(morphemes[first - 1]):
            first -= 1
    return range(first, last + 1)


def _is_compound(morphemes: Sequence[Morpheme], first: int) -> bool:
    if not 0 <= first < len(morphemes) - 2:
        return False
    left, joint, right = morphemes[first : first + 3]
    verbs = all(is_stem(side) and side.tag != "VCP" for side in (left, right))
    joints = f"{INFINITIVE}?다?" if _is_fused(left, right) else INFINITIVE
    return verbs and bool(re.fullmatch(joints, joint.form))


def _is_fused(left: Morpheme, right: Morpheme) -> bool:
    return left.form in _FUSED_WITH.get(right.form, ())
