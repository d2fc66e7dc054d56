"""Patterns for candidate sentence ends, and for periods that end no sentence."""

import re

from gumun.base.boundaries.enclosures import CLOSERS, OPENERS

STOPS = ".?!…。？！．‥⋯"
TILDES = "~～∼〜"
EMOTICONS = r"ㅋㅎㅠㅜㄷㅡㅉ^;♡♥★☆♩♪♬\u2600-\u27bf\u2b50\U0001f1e6-\U0001faff"
_MARKS = STOPS + TILDES + EMOTICONS
_FACE = r"(?:[:;]-?[)(DP]++|[-^>@+Tㅇㅠㅜ*=][_.ㅅㅁ0oㅂ]{1,5}[-^<@+Tㅇㅠㅜ*=]|><)"
_FOOTNOTE = r"\[(?:[가-힣a-z]{0,2}\ ?\d{1,3}(?:[-,]\ ?\d{1,3})*+|[a-z*]|[가-힣\ ]{1,8}필요|편집)\]"
# What stays with the sentence before it: marks, a footnote or a citation, an emoticon set apart.
_TAIL = rf"""(?: {_FACE} | [{_MARKS}{CLOSERS}*_¹²³⁰⁴-⁹] | ,{{2,}} | (?<=\.\.), | {_FOOTNOTE}
    | (?<=[가-힣][.?!]) (?: \d{{1,3}}\) | \([^()]{{1,40}}(?<![.다])\) ) (?![^ ])
    | (?<=[.?!\]]) (?: \[[^\[\].]{{1,20}}\] | :\d[\d-]*+ ) (?![^ \[])
    | \ (?: {_FOOTNOTE} | (?:{_FACE}|[{_MARKS}*])++(?![^ ]) | [ㅋㅎㅠㅜ^]{{2}} ) )*+\ ?"""

# Unambiguous endings, which end a sentence even with no space after them: 감사합니다잘 쓸게요.
_RUN_ON = r"""(?: (?<=[습입합됩립]니다) | (?<=[하보주마]세요)
    | (?<=[았었였했됐봤겠있없밌좋][어네]요) )
    (?=[가-힣]{2}|[잘또꼭넘참왜더좀안못]\ )
    (?![만고라는를가도요용오들잉이며하체아앙로의와에처까])"""
# The commonest words whose last syllable is also an ending's.
_SELDOM_FINAL = r"(?<![^최]고)(?<![^는은인런한던]가)(?<![^구더]만)(?<!까지|마다|하나)"


def _candidates(endings: str) -> re.Pattern[str]:
    """A mark, or a word's last syllable if it is one of `endings`, and the marks that follow."""
    return re.compile(
        rf"""[{endings}{_MARKS}>〉\]]
        (?: (?<=[{endings}]) (?: (?=[\ {_MARKS}]|,,|{_FACE}) {_SELDOM_FINAL} | {_RUN_ON} )
          | (?<=[{_MARKS}]) (?<![^가-힣][.~](?=[\w-]))  # not 3.5, a.b or 1~2
          | (?<=\d[>〉\]])  # the end of a NOTE
        ) {_TAIL}""",
        re.VERBOSE,
    )


_PLAIN_ENDINGS = "다요죠까함음임됨"
_SPOKEN_ENDINGS = (
    "네지나냐니라어아야여해래걸군만듯오마세봐워줘가길당용영염욤욬쥬죵넹넴삼슴"
    "감남옴봄짐김림움줌픔씀큼쌈듬듦멂침킴뜸쁨름셈님돼겨져쳐빠파따뿐잼짱굿굳"
)
# The last syllables of 영화, 최고, 강추 and the like, which end a sentence only now and then.
WEAK_ENDINGS = "화고추천작박점자"
CANDIDATES = _candidates(_PLAIN_ENDINGS + _SPOKEN_ENDINGS + WEAK_ENDINGS)
# Edited prose seldom lacks a stop, so fewer places need a look.
CANDIDATES_IN_PROSE = _candidates(_PLAIN_ENDINGS)

# What a statute says of its own history: <개정 2019. 1. 15.>, [전문개정 2011. 3. 29.].
NOTE = re.compile(r"[<\[〈＜(][^\[\]()>〉＞]{0,40}?(?:19|20)\d\d[.ㆍ·] ?\d\d?[.ㆍ·] ?\d")
BEGINS = re.compile(rf"[\w{OPENERS}#@]|(?<= ).")
# With no stop before it, a bracket or a dash goes on with the sentence.
BEGINS_AFRESH = re.compile(r"""[\w"'“‘#@<《〈「『]""")

# Words whose period is not a stop: numbers and dates, initials, abbreviations.
_ABBREVIATED = re.compile(
    r"(?:(?<![\w.])[\d.]*\d|(?<![A-Za-z])(?:[A-Za-z]|[IVX]+|Mrs?|Ms|Dr|Prof|St|Jr|Sr|Mt|No|Vol"
    r"|Inc|Co|Corp|Ltd|Bros|Ph|vs|VS|etc|cf|ex|pp|al|[Ff]eat|Op|Fig|[Vv]er|[Pp][Ss]|PS)|[Ⅰ-Ⅻ①-⑳]"
    r"|(?<!\w)(?:[ㄱ-ㅎ]|[첫둘셋넷]째))$"
)
_LETTERS = "가나다라마바사아자차카타파하"
_ADDRESS = re.compile(r"(?:://|www\.|\w@\w)[^ ]*$")
_LIST_REACH, _WORD_REACH, _ADDRESS_REACH = 200, 16, 200


def is_abbreviation(line: str, start: int, period: int) -> bool:
    """Whether a period marks an abbreviation, or an item (가. 나.), of the sentence at `start`."""
    letter = _LETTERS.find(line[period - 1])
    if letter < 0 or (period - 1 > start and line[period - 2].isalnum()):
        return bool(_ABBREVIATED.search(line, max(start, period - _WORD_REACH), period))
    before = " " + line[max(period - _LIST_REACH, 0) : period]
    return (
        period - 1 == start
        or before.endswith((": ", "(", "│", "- "), 0, -1)
        or (letter > 0 and f" {_LETTERS[letter - 1]}. " in before)
        or f" {_LETTERS[letter + 1 : letter + 2]}. " in line[period : period + _LIST_REACH]
    )


def in_address(line: str, at: int) -> bool:
    return bool(_ADDRESS.search(line, max(at - _ADDRESS_REACH, 0), at))
