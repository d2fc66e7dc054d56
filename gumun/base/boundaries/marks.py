"""What stands at the end of a sentence, and the look-alikes that do not end one."""

import re

from gumun.base.boundaries.enclosures import CLOSERS, OPENERS

STOPS = ".?!…。？！．‥⋯"
TILDES = "~～∼〜"
EMOTICONS = r"ㅋㅎㅠㅜㄷㅡㅉ^;♡♥★☆♩♪♬\u2600-\u27bf\u2b50\U0001f1e6-\U0001faff"
_MARKS = STOPS + TILDES + EMOTICONS
_FACE = r"(?:[:;]-?[)(DP]++|[-^>@+Tㅇㅠㅜ*=][_.ㅅㅁ0oㅂ]{1,5}[-^<@+Tㅇㅠㅜ*=]|><|--)"
_FOOTNOTE = r"\[(?:[가-힣a-z]{0,2}\ ?\d{1,3}(?:[-,]\ ?\d{1,3})*+|[a-z*]|[가-힣\ ]{1,8}필요|편집)\]"
# Standing alone, these still belong to the sentence before them.
_TAIL = rf"""(?: {_FACE} | [{_MARKS}{CLOSERS}*_¹²³⁰⁴-⁹] | ,{{2,}} | (?<=\.\.), | {_FOOTNOTE}
    | (?<=[가-힣]\.)\d{{1,3}}\)(?=\ )
    | \ (?: {_FOOTNOTE} | (?:{_FACE}|[{_MARKS}*])++(?![^ ]) | [ㅋㅎㅠㅜ^]{{2}} ) )*+\ ?"""


def _places(endings: str) -> re.Pattern[str]:
    """A mark, or a word's last syllable if it is one of `endings`, and the marks that follow."""
    return re.compile(
        rf"""[{endings}{_MARKS}]
        (?: (?<=[{endings}]) (?=[\ {_MARKS}:>,*@-]) | (?<![가-힣]) ) {_TAIL}""",
        re.VERBOSE,
    )


_PLAIN_ENDINGS = "다요죠까함음임됨"
_SPOKEN_ENDINGS = (
    "네지나냐니라자어아야여해래데걸군만듯오소마세봐워줘와가길당용영염욤욬쥬죵넹넴삼셈슴"
    "남옴봄짐김림움줌픔씀큼듬듦낌침킴힘뜸쁨름돼겨져쳐빠파따든뿐잼짱굿굳"
)
# Of 영화, 최고, 강추 and the like, which end many a review, but more often go on.
NOUN_ENDINGS = "화고추천작박점감것거"
PLACES = _places(_PLAIN_ENDINGS + _SPOKEN_ENDINGS + NOUN_ENDINGS)
# Edited prose seldom lacks a stop, so fewer places need a look.
PLACES_IN_PROSE = _places(_PLAIN_ENDINGS)

# What a statute says of its own history: <개정 2019. 1. 15.>, [전문개정 2011. 3. 29.].
NOTE = re.compile(r"[<\[〈＜][^<>\[\]〈〉＜＞]{0,40}?(?:19|20)\d\d[.ㆍ] ?\d\d?[.ㆍ] ?\d")
BEGINS = re.compile(rf"[\w{OPENERS}#@]|(?<= ).")

_SPEECH = (
    "(?:말[했하한합]|물[었어으]|묻|외[쳤치]|소리|생각|대?답[했하한]|중얼|속삭|되물|느[낌꼈끼]"
    "|의문|밝[혔히]|전[했하])"
)
_QUOTING = r"이?라(?:고[는도]?|며|면서|는|던)|[며는를]|싶[은어었다을고더지네]\w*"
# After a bare period, 하고 and 고 may as well open a sentence: 하고 싶은 말, 고 김수환 추기경.
QUOTES_A_STATEMENT = re.compile(
    rf"(?:{_QUOTING})\b|(?:하?고|하는|하며|하면서) (?:(?!싶)\w+ )?{_SPEECH}|등[의을이] (?!\w+다\.)"
)
QUOTES_A_QUESTION = re.compile(
    rf"(?!하고 싶|하는 수 |하던 일)(?:{_QUOTING}|하(?:고|며|면서|는|던|니|더니|길래)|등[의을이]?"
    r"|[고을의]|[했한]다)\b"
)
REPORTS = re.compile(
    r"(?!하고 ?싶|하는 수 |하던 일)"
    r"(?:하(?:[고며면는던니네더셔겠]|길래|기에)|해[서도요야놓]|했|한다|합니다|싶|생각[하했해합])"
)
PARTICLE = re.compile(r"(?:[은가에와과로도]|으로|에서|처럼|이었다|하?였다|이다|이?란)\b")

# Words whose period is not a stop: numbers and dates, initials, abbreviations.
_ABBREVIATED = re.compile(
    r"(?:(?<![\w.])[\d.]*\d|(?<![A-Za-z])(?:[A-Za-z]|[IVX]+|Mrs?|Ms|Dr|Prof|St|Jr|Sr|Mt|No|Vol"
    r"|Inc|Co|Corp|Ltd|Bros|Ph|vs|VS|etc|cf|ex|pp|al|[Ff]eat|Op|Fig|[Vv]er|[Pp][Ss]|PS)|[Ⅰ-Ⅻ]"
    r"|(?<![^ (])[ㄱ-ㅎ])$"
)
_LETTERS = "가나다라마바사아자차카타파하"
_ADDRESS = re.compile(r"(?:://|www\.|\w@\w)[^ ]*$")
_LIST_REACH, _WORD_REACH, _ADDRESS_REACH = 200, 16, 200


def is_abbreviation(line: str, start: int, period: int) -> bool:
    """Whether a period marks an abbreviation, or an item (가. 나.), of the sentence at `start`."""
    letter = _LETTERS.find(line[period - 1])
    if letter < 0 or (period - 1 > start and line[period - 2] not in " ("):
        return bool(_ABBREVIATED.search(line, max(start, period - _WORD_REACH), period))
    before = " " + line[max(period - _LIST_REACH, 0) : period]
    return (
        period - 1 == start
        or before.endswith((": ", "("), 0, -1)
        or (letter > 0 and f" {_LETTERS[letter - 1]}. " in before)
        or f" {_LETTERS[letter + 1 : letter + 2]}. " in line[period : period + _LIST_REACH]
    )


def in_address(line: str, at: int) -> bool:
    return bool(_ADDRESS.search(line, max(at - _ADDRESS_REACH, 0), at))
