"""Junk that shows in how words are put together: stuffed, listed, or in no order."""

import re
from collections import Counter
from itertools import accumulate, pairwise

from gumun.corpus.cleaning.junk import lexicon
from gumun.corpus.cleaning.junk.model import Measures
from gumun.corpus.prefilter import scanner

_WORD = re.compile("[가-힣]+")
_PLAIN_END = re.compile(r"다(?<=[^니\W]다)[\"”’)]*\.")
# A predicate as a note or a report's bullet point ends it.
_CLIPPED = "(?:[았었있없했같좋않많]음|[^포편리지관 ]함|됨)"
_SENTENCE_END = re.compile(
    rf"[가-힣](?:다|[어아해세에예네지군데까게래려와워줘져돼봐]요|죠|니까)(?:[.!?~]|$)|{_CLIPPED}\.?$"
)
_ITEM_GAP = re.compile(r"[\n|/,;·ㅣ>#】]|\] ?\[|\) |\d ")
_BAR = re.compile(r" [|ㅣ>·] ")
_CHAT = re.compile(r"[ㅋㅎㅠㅜㄷㅡ]|\.\.|,,|;;|!!|\?\?|~|\^\^")
# What a writer leaves and a template does not: a stop, a conjunction, a clipped predicate.
_VOICE = re.compile(rf"[가-힣][.!?](?!\w)| (?:및|또는|그리고|근데) |{_CLIPPED}(?: |$)|임$|\n.*: ")
_LINK = re.compile(r"https?://\S+|[a-z\d]\.(?:com|net|org|kr|io|co|me|tv|cc)\b")
_HASHTAG = re.compile(r"#\w+")
_LISTED = re.compile(r"^(?:\W*\d{1,4}[.)위 ]|[▶☞►▷·\[\"“'])|(?:[(\[]\d+[)\]]|\d)\.?$|…|\.\.\.\S")
_POINTER = re.compile(rf"(?m)^[▶☞►]|…\S|\[[가-힣]{{2,4}}\]|\(\d{{1,4}}\)|{_LINK.pattern}")
_PUNCTUATED = re.compile(r"[(\"'“‘!?~=+:□○◦•…ㅋㅎ]|^/|\.(?!\Z)")
_LABEL_GAP = re.compile(r"[\n|ㅣ/,·>\]]")
_SPINTAX = re.compile(r"\{[^{}|\n]*+(?:\|[^{}|\n]*+)+\}")
_PARTICLE = "(?:[은는을를의에와과로가]|에서|에게|으로|로부터)"
_LOOSE_PARTICLE = re.compile(rf"(?<=[가-힣] ){_PARTICLE}(?= [가-힣])")
_SEARCHED = re.compile("|".join(lexicon.terms(lexicon.SEARCHED)))
_FURNITURE = re.compile("|".join(lexicon.terms(lexicon.FURNITURE)), re.IGNORECASE)
_WIDGET = re.compile("|".join(lexicon.terms(lexicon.WIDGETS)), re.IGNORECASE)
_SITE_GATE = "(?i)" + "|".join(
    words.pattern.replace(r"\b", "") for words in (_FURNITURE, _WIDGET, _SEARCHED, _POINTER)
)
MANGLED_GATE = r"\|[^{}|]*\}|[가-힣] (?:[은는을를의에]|에서|으로) [가-힣]"

# In fewer eojeols than this, a remark with its own grammar cannot be told from one with none.
MIN_EOJEOLS = 14
# What must speak against a text's order, in nats, besides its mean.
_ORDER_MARGIN = 2.0
MOULDED = 0.25


def is_plain(text: str) -> bool:
    """Whether a sentence ends in the plain style, which sellers seldom use."""
    return bool(_PLAIN_END.search(text))


def keyword_share(text: str, inflected: list[bool]) -> float:
    """The share of syllables that belong to the commonest uninflected word or phrase.

    A subject that a text keeps coming back to takes particles, and a keyword does not. A refrain
    or a rant repeats itself too. So a text scores only if it has words that people search with,
    spells its keyword into many compounds, or is little else.
    """
    searched = len(set(_SEARCHED.findall(text)))
    if searched < 3 and is_plain(text):
        return 0
    found = _WORD.findall(text)
    syllables = sum(map(len, found))
    bare = [word for word, is_inflected in zip(found, inflected, strict=True) if not is_inflected]
    stems = Counter(s for w in bare if w[1:] for s in {w, w[:2], w[:3], w[-2:], w[-3:], w[-4:]})
    if not stems or syllables < 30 or len(set(found)) < 6:
        return 0
    stem, times = max(stems.items(), key=lambda item: (item[1], len(item[0]), item[0]))
    if times < 4 or text.count(stem) < 5:
        return 0
    # The keyword's other half is a word that keeps standing next to it.
    neighbours = Counter(
        other
        for pair in pairwise(found)
        for word, other in (pair, pair[::-1])
        if stem in word and stem not in other
    )
    uninflected = set(bare)
    covered = sum(
        len(word) if word in uninflected else len(stem) / 2 for word in found if stem in word
    )
    covered += sum(len(other) * count for other, count in neighbours.most_common(2) if count >= 4)
    share = covered / syllables
    compounds = sum(stem in word and 4 < len(word) < 10 for word in uninflected)
    is_verse_or_chat = _CHAT.search(text) or len(text) < 40 * (text.count("\n") + 1)
    is_blatant = share >= 0.36 and times >= 6 and not is_verse_or_chat
    if searched < (1 if times >= 7 else 2) and compounds < 8 and not is_blatant:
        return 0
    # An encyclopedia or a statute repeats long names.
    return share / 2 if is_plain(text) else share


def is_list(text: str, inflected: list[bool], min_inflected_share: float) -> bool:
    """A menu, a tag cloud, or a list of keywords, links or headlines.

    Verse, a headline and a list of facts have few particles too. So a text must also speak as a
    site does of itself, or be nothing but nouns.
    """
    if (
        text.count("#") >= (5 if text.count(" #") > 2 else 6)
        and len(_WORD.findall(_HASHTAG.sub("", text))) <= 3
    ):
        return True
    words = len(inflected)
    is_of_a_site = scanner(_SITE_GATE)(text.encode()) and (
        len({*_FURNITURE.findall(text)}) + 2 * bool(_WIDGET.search(text)) >= 2 + words // 80
        or len(set(_SEARCHED.findall(text))) >= 3 + words // 80
        or len(_POINTER.findall(text)) >= max(3, words / 8)
    )
    if not is_of_a_site:
        return _is_only_nouns(text, inflected, min_inflected_share) and not text.endswith(" 등")
    lines, share = text.split("\n"), sum(inflected) / words
    if len(_LINK.findall(text)) >= max(3, words / 6):
        return share < 2 * min_inflected_share
    if len(lines) >= 5:
        marked = sum(bool(_LISTED.search(line)) for line in lines) >= len(lines) / 2
        # A form or a fact sheet says something in each line.
        filled = sum(": " in line for line in lines) > len(lines) / 3
        short = len(text) < (50 if marked else 30) * len(lines)
        return short and not filled and _end_in_nouns(lines, inflected, min_inflected_share)
    # A remark may do without particles too, but it is short, or has a voice.
    if len(_CHAT.findall(text)) + len(_VOICE.findall(text)) > words // 60 + (
        words >= 20 and share < 0.1
    ):
        return False
    # A report's gloss gives some examples, and says that there are more.
    if text.rstrip(".)").endswith(" 등"):
        return False
    items = _ITEM_GAP.split(text)
    if len(items) >= max(5 if _BAR.search(text) else 8, words / 4):
        return _end_in_nouns(items, inflected, min_inflected_share)
    return share < min_inflected_share and words >= 6


def has_sentences(text: str) -> bool:
    """Whether a text opens with a statement, or a fifth of it is lines that hold a sentence."""
    lines = text.split("\n")
    written = sum(len(line) for line in lines if _SENTENCE_END.search(line))
    return is_plain(lines[0]) or written > len(text) / 5


def _is_only_nouns(text: str, inflected: list[bool], min_inflected_share: float) -> bool:
    """Many short labels or distinct words, with no quotation, aside or run of quantities."""
    if sum(inflected) > min_inflected_share * len(inflected) or _PUNCTUATED.search(text):
        return False
    labels = [label for label in _LABEL_GAP.split(text) if label.strip()]
    # A remark may string a few nouns together with commas, but not with bars or on lines.
    if len(labels) >= (5 if _BAR.search(text) else 6 if text.count("\n") >= 5 else 9):
        quantities = sum(any(map(str.isdigit, label)) for label in labels)
        return max(map(len, labels)) <= 20 and quantities <= len(labels) / 4
    words = text.split()
    return (
        len(set(words)) >= max(12, 0.9 * len(words))
        and len(text) < 7 * len(words)
        and not any(map(str.isdigit, text))
    )


def _end_in_nouns(items: list[str], inflected: list[bool], min_inflected_share: float) -> bool:
    """A clause or a line of verse ends in a particle or an ending, unlike a label or headline."""
    ends = set(accumulate(len(_WORD.findall(item)) for item in items)) - {0}
    return sum(inflected[end - 1] for end in ends) < 1.75 * min_inflected_share * len(ends)


def is_disordered(text: str, measures: Measures, min_order_score: float) -> bool:
    """Chat and dialogue keep to the usual order less, and are allowed more."""
    loose = _CHAT.search(text) or measures.eojeols < 6 * (text.count("\n") + 1)
    floor = min_order_score - (0.25 if loose else 0)
    # Words that are poured into a grammatical mould all have particles, and no habitual neighbours.
    if not loose and measures.words >= 25 and measures.inflected >= 0.93 * measures.words:
        floor += MOULDED
    return (
        measures.order + _ORDER_MARGIN * (3 if loose and "\n" in text else 1)
        < floor * measures.eojeols
    )


def is_mangled(text: str) -> bool:
    """Left in a spinner's {a|b} notation, or with its particles come loose."""
    spun = [choice for choice in _SPINTAX.findall(text) if _WORD.search(choice)]
    eojeols = text.count(" ") + 1
    return len(spun) >= max(3, eojeols / 20) or len(_LOOSE_PARTICLE.findall(text)) >= max(
        5, eojeols / 8
    )
