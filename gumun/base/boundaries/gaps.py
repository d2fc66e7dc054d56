"""Whether a sentence ends at one place: by rule where the marks settle it, else by the model."""

import re
from functools import lru_cache
from typing import NamedTuple

from gumun.base.boundaries import marks
from gumun.base.boundaries.enclosures import CLOSERS
from gumun.base.boundaries.endings import MIN_UNMARKED_ODDS, WORD, odds_exceed, word_odds

_KINDS = {
    "stop": re.compile(r".*?[?!。？！]"),
    "pause": re.compile(r".*?(?:\.\.|,,|[…‥⋯])"),
    "period": re.compile(rf"[{CLOSERS} ]*[.．]"),
    "bare": re.compile(rf"[{CLOSERS} ]*$"),
    "tilde": re.compile(rf"[{marks.TILDES} ]*$"),
}
# The log odds, from the words alone, at which a sentence ends at each kind of gap: without a space
# in it, and with one. A stronger mark has a lower threshold.
_THRESHOLDS = {
    "pause": (-0.5, -1.5),
    "emoticon": (-1.0, -1.5),
    "tilde": (0.5, -0.5),
    "bare": (1.0, 1.0),
}
# A period with no space after it is also typed for a middle dot: 서울.경기.
_STOP_THRESHOLD, _DOT_THRESHOLD = -3.0, -0.5
_MORE_IN_PROSE, _MORE_IF_WEAK, _MORE_AFTER_ONE_WORD = 1.5, 1.0, 2.5
_QUOTATION_MARKS = "\"'“”‘’`「"
_CONTEXT = 24

# Quotatives take what precedes them as quoted, so that it is no sentence of its own. Each pattern
# is tried after one kind of gap. A stronger stop is cancelled by fewer words.
_PARTICLES = r"이?라(?:고[는도]?|며|면서|는|던)|[며는를]|싶[은어었다을고더지네]\w*"
_SPEECH = (
    "말[했하한합]|물[었어으]|묻|외[쳤치]|소리|생각|대?답[했하한]|중얼|속삭|되물|느[낌꼈끼]|의문"
    "|밝[혔히]|전[했하]"
)
# 하다 as a verb of its own: 하고 싶은 말, 하는 수 없이.
_NOT_DOING = r"(?!하고 ?(?:싶|보니|나[니서면]|있|많)|하는 (?:수|일)|하던 일)"
_VERBS = r"하(?:고|며|면서|는|던|니|더니|길래)|[했한]다"

# After a period, 하고 and 고 may as well open a sentence (고 김수환 추기경), so the verb must show.
QUOTES_STATEMENT = re.compile(
    rf"(?:{_PARTICLES})\b|등의 |등이 있"
    rf"|{_NOT_DOING}(?:하?고|하는|하며|하면서) (?:\w+ )?(?:{_SPEECH})"
)
QUOTES_QUESTION = re.compile(rf"{_NOT_DOING}(?:{_PARTICLES}|{_VERBS}|등[의을이]?|[고을의])\b")
QUOTES_ENCLOSURE = re.compile(
    rf"{QUOTES_QUESTION.pattern}|(?:[은가에와과로도]|으로|에서|처럼|이었다|하?였다|이다|이?란)\b"
)
QUOTES_UNMARKED = re.compile(
    rf"(?<=[다요까나라자지] ){_NOT_DOING}(?:하(?:[고며면는느던니네더셔겠]|길래|기에)|해[서도요야놓]"
    r"|했|한다|합니다|할지|싶|생각[하했해합])"
    # Endings that only look final: 갔다 왔다, 켰다 껐다 했다, 문을 열자 바람이, 좋아요 버튼.
    r"|(?<=[갔왔]다 )[오와왔온올갔]|(?<=죽었다 )[깨살]|(?<=다 )보니\b"
    r"|(?<=다 )(?:안 )?\w{1,3}다 (?:하[고며면는네]|해[서요]|했|합니|한다|반복|말하)"
    r"|(?<=자 )\w{1,9}[이가은는]\b|(?<=[좋싫][아어]요 )(?:버튼|누[르른를]|눌|수[가를]?\b)"
)


class Gap(NamedTuple):
    """The marks and spaces from `stop` to `resume`, in the sentence that began at `start`.

    `opened` is the start of the enclosure that these marks close, if they close one.
    """

    line: str
    start: int
    stop: int
    resume: int
    prose: bool
    opened: int | None = None

    def ends_sentence(self) -> bool:
        line, start, stop, resume, _, opened = self
        if not marks.BEGINS.match(line, resume):
            return False
        if opened is not None and marks.NOTE.match(line, opened):
            return opened == start and not marks.NOTE.match(line, resume)
        between = line[stop:resume]
        kind = _kind_of(between[:_CONTEXT])
        if self._is_quoted(kind) or (between == " " and self._continues()):
            return False
        if between in (".", ". ") and marks.is_abbreviation(line, start, stop):
            return False
        if opened == start and kind in ("stop", "period") and line[start] in _QUOTATION_MARKS:
            return True
        if opened is not None and opened > start and not self._stands_alone(opened):
            # A title is part of its sentence. A quotation or an aside may be its last part.
            spoken = line[opened] in _QUOTATION_MARKS + "("
            return spoken and " " in between and self._words_end("bare", spaced=True)
        return (" " in between or self._may_cut_eojeol()) and self._words_end(kind, " " in between)

    def _words_end(self, kind: str, spaced: bool) -> bool:
        line, start, stop, resume, prose, _ = self
        near = line[max(start, stop - _CONTEXT) : stop]
        if kind in ("stop", "period"):
            if spaced:
                return any(map(str.isalnum, near.strip("ㅋㅎㅠㅜ")))
            dot = kind == "period" and line[stop - 1] not in "다요"
            threshold = _DOT_THRESHOLD if dot else _STOP_THRESHOLD
            return odds_exceed(line, stop, resume, threshold, marked=True)
        threshold, marked = _THRESHOLDS[kind][spaced], kind in ("pause", "emoticon")
        if not marked:
            threshold += _MORE_IN_PROSE if prose else 0
            threshold += _MORE_IF_WEAK if line[stop - 1] in marks.WEAK_ENDINGS else 0
        elif kind == "pause" and " " not in near:
            threshold += _MORE_AFTER_ONE_WORD
        return bool(WORD.search(near)) and odds_exceed(line, stop, resume, threshold, marked=marked)

    def _is_quoted(self, kind: str) -> bool:
        if self.opened is not None:
            after = QUOTES_ENCLOSURE
        else:
            after = QUOTES_QUESTION if kind == "stop" else QUOTES_STATEMENT
        return bool(after.match(self.line, self.resume))

    def _continues(self) -> bool:
        """Whether what follows a bare space reports the sentence, or trails it: 고마워요 작가님."""
        line, resume = self.line, self.resume
        if not marks.BEGINS_AFRESH.match(line, resume) or QUOTES_UNMARKED.match(line, resume):
            return True
        rest = line[resume : resume + _CONTEXT]
        return rest.isalpha() and word_odds((" " + rest)[-3:]) < MIN_UNMARKED_ODDS

    def _stands_alone(self, opened: int) -> bool:
        """Whether an enclosure inside a sentence is unconnected to the text that follows it."""
        mark, before = self.line[opened], self.line[max(opened - 2, 0) : opened].rstrip(" .")
        if mark == "(":
            return before.endswith(("다", "요"))
        follows = self.line[self.resume] in _QUOTATION_MARKS
        return mark in _QUOTATION_MARKS and (follows or before.endswith(("다", ":")))

    def _may_cut_eojeol(self) -> bool:
        """Whether a sentence may end inside this eojeol, unlike 한.미, 파일.txt or a URL."""
        word = self.line[max(self.stop - 2, self.start) : self.stop]
        if len(word) < 2 or not "가" <= min(word) <= max(word) <= "힣":
            return False
        suffixed = word[1] not in "다요" and "a" <= self.line[self.resume] <= "z"
        return not suffixed and not marks.in_address(self.line, self.stop)


@lru_cache(maxsize=1 << 12)
def _kind_of(between: str) -> str:
    return next((kind for kind, shape in _KINDS.items() if shape.match(between)), "emoticon")
