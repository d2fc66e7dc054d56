"""More labelled sentences from those at hand, for the forms that a corpus seldom has.

듣고 tells its stem, and 들어서 does not. So a verb is conjugated anew in its own sentence, which
gives the ambiguous forms of rare verbs a true label and a real context.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from conventions import Row

from gumun.base.conjugation import attach, last_jamo, spellings

Sentence = Sequence[tuple[str, Row]]

PHRASES = Path(__file__).with_name("phrases.txt")
# What follows a stem, by the tag of its last ending. An adjective takes none that has a `*`.
ENDINGS = {
    "EF": "어요 어요 어 었+다 었+어요 었+어 었+습니다 었+네요 "
    "*는다 습니다 네요 죠 을까요 *을게요 *으시+어요",
    "EC": "어서 어서 어 어도 어야 으면 으니까 으니 으며 고 지만 "
    "었+는데 었+지만 *는데 *으면서 *으려고",
    "ETM": "은 은 을 *는 *는 던 었+던",
}
ADVERBS = "다 잘 좀 또 너무 많이 벌써 아직 빨리 금방 자꾸 계속 다시 안 못 겨우 정말 조금"
OPENINGS = "나는 그는 오늘 어제 아침에 친구가 엄마가 동생이 그래서 요즘 우리는 집에서 아이가 결국"
CLAUSES = "좋았다.,힘들어요.,집에 갔다.,기분이 좋아요.,걱정이다.,"
CLAUSES += "다행이에요.,버렸다.,못 먹었어요.,학교에 간다."
PARTICLES = ("", "", "이", "을", "은", "도")
AFTER_A_VOWEL = {"이": "가", "을": "를", "은": "는"}
NEVER_NEGATED = ("하", "되", "생기", "있", "없", "모르", "알", "같", "대하", "위하")
# A stem is conjugated anew in about this many sentences, and twice in each at most.
SENTENCES_A_STEM = 150
SENTENCES_A_PHRASE = 40
COMMON_STEM, SENTENCES_A_FORM = 120, 3


def conjugate(stem: tuple[str, str], infinitive: str, kind: str) -> tuple[str, Row]:
    """A random form of a stem, and its morphemes. `kind` is the tag of its last ending."""
    form, tag = stem
    choices = [one for one in ENDINGS[kind].split() if tag == "VV" or one[0] != "*"]
    *inner, last = random.choice(choices).lstrip("*").split("+")
    if not inner and last_jamo(form)[2] in ("", "ㄹ"):
        last = {"는다": "ㄴ다", "습니다": "ㅂ니다"}.get(last, last)
    row = (stem, *((one, "EP") for one in inner), (last, kind))
    if inner == ["었"]:
        return attach(infinitive, "ㅆ") + last, row
    if last[0] == "어" and not inner:
        return infinitive + last[1:], row
    ending = "으세요" if inner else last
    regular = last_jamo(form)[2] not in ("", "ㄹ") and infinitive.startswith(form)
    shortens = form[-1] == "하" and ending[0] in "고지죠던"  # 흔하지 may be 흔치, but seldom is.
    changed = spellings([stem, (ending, kind)]) - {form + ending}
    return (max(changed) if changed and not (regular or shortens) else form + ending), row


def reconjugated(sentences: Sequence[Sentence]) -> Iterator[Sentence]:
    """Sentences in which one verb has another ending. Only that verb has a label."""
    counts, forms = Counter(), Counter()
    for eojeol, row in (word for sentence in sentences for word in sentence if _is_verb(word[1])):
        counts[row[0]] += 1
        if row[1:] in ((("어", "EC"),), (("어서", "EC"),)):
            forms[row[0], eojeol.removesuffix("서") if row[1][0] == "어서" else eojeol] += 1
    infinitives = {stem: form for (stem, form), _ in reversed(forms.most_common())}
    for sentence in sentences:
        for place, (_, row) in enumerate(sentence):
            if not _is_verb(row) or row[0] not in infinitives or _has_auxiliary(sentence, place):
                continue
            marks = tuple(one for one in row if one[1] == "SF")
            for _ in range(2):
                if random.random() < SENTENCES_A_STEM / 2 / counts[row[0]]:
                    form, new = conjugate(row[0], infinitives[row[0]], row[-1 - len(marks)][1])
                    word = form + "".join(mark for mark, _ in marks), new + marks
                    before, after = sentence[max(0, place - 4) : place], sentence[place + 1 :][:2]
                    yield [*_unlabelled(before), word, *_unlabelled(after)]


def _is_verb(row: Row) -> bool:
    tags = [tag for _, tag in row if tag not in ("EP", "SF")]
    return len(tags) == 2 and tags[0] == row[0][1] in ("VV", "VA") and tags[1] in ENDINGS


def _has_auxiliary(sentence: Sentence, place: int) -> bool:
    return any(row and row[0][1] == "VX" for _, row in sentence[place + 1 : place + 2])


def _unlabelled(words: Sentence) -> Sentence:
    return [(eojeol, ()) for eojeol, _ in words]


def from_phrases() -> Iterator[Sentence]:
    """Short sentences around the model-written phrases of verbs that are spelt alike."""
    lists: dict[str, list[str]] = {}
    for line in PHRASES.read_text("utf-8").splitlines():
        if line.startswith("@"):
            name, *lists[name] = line.split()
        elif line and not line.startswith("#"):
            (*stem, infinitive), before, after = (part.split() for part in line.split("|"))
            nouns = [noun.replace("_", " ") for one in after for noun in lists.get(one, [one])]
            for phrase in before:
                name, _, particle = phrase.partition(":")
                phrases = [_with_particle(noun, particle) for noun in lists.get(name, [name])]
                for one in phrases * (SENTENCES_A_PHRASE // (1 + bool(particle))):
                    yield _around(tuple(stem), infinitive, one.split("_"), nouns)


def _with_particle(noun: str, particle: str) -> str:
    """`particle` is in the form that follows a consonant."""
    if particle[:1] in AFTER_A_VOWEL and not last_jamo(noun)[2]:
        return noun + AFTER_A_VOWEL[particle[0]] + particle[1:]
    return noun + particle


def _around(
    stem: tuple[str, str], infinitive: str, phrase: list[str], nouns: list[str]
) -> Sentence:
    is_verb = stem[1] in ("VV", "VA")
    only_modifies = phrase[-1].endswith(">") or not is_verb
    kind = "ETM" if only_modifies else random.choice(["EF", "EC", *["ETM"] * bool(nouns)])
    before = random.sample(OPENINGS.split(), random.random() < 0.4)
    before += [word.rstrip(">") for word in phrase]
    before += random.sample(ADVERBS.split(), random.random() < 0.3)
    form, row = conjugate(stem, infinitive, kind) if is_verb else (infinitive, (stem,))
    after = random.choice(CLAUSES.split(",")).split() if random.random() < 0.6 else []
    if kind == "ETM":
        after = [*_with_particle(random.choice(nouns), random.choice(PARTICLES)).split(), *after]
    elif kind == "EF":
        mark = random.choice([".", ".", "?", ""])
        form, row, after = form + mark, row + ((mark, "SF"),) * bool(mark), []
    return [*((word, ()) for word in before), (form, row), *((word, ()) for word in after)]


def negated(sentences: Sequence[Sentence]) -> Iterator[Sentence]:
    """A few sentences for each form of a common verb, with 안 or 못 written onto it."""
    verbs = [word for sentence in sentences for word in sentence if _is_verb(word[1])]
    stems, forms = Counter(row[0] for _, row in verbs), Counter(verbs)
    for sentence in sentences:
        for place, (verb, row) in enumerate(sentence):
            if not _is_verb(row) or stems[row[0]] < COMMON_STEM or row[0][0] in NEVER_NEGATED:
                continue
            before = [word for word in sentence[max(0, place - 4) : place] if word[0] not in "안못"]
            # Two syllables are often a noun: 안전, 안내.
            wanted = SENTENCES_A_FORM * (1 if len(verb) > 1 else 0.5) * min(3, forms[verb, row] / 8)
            for adverb in ("안", "못")[: 2 if row[0][1] == "VV" else 1]:
                if random.random() < wanted / forms[verb, row]:
                    word = adverb + verb, ((adverb, "MAG"), *row)
                    yield [*_unlabelled(before), word, *_unlabelled(sentence[place + 1 :][:2])]
