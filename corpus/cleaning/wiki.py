"""The holes that a wiki's formulas, lists and tables leave once they are taken out."""

import re
from functools import lru_cache

from gumun.corpus.cleaning.cuts import Rule, Tally
from gumun.corpus.prefilter import rewrite_lines

_STAND_IN = re.compile(r"(?:formula|codice)_\d")
_STAND_IN_AS_A_NOUN = re.compile(r"(?:formula|codice)_\d++[가-힣]")
_SENTENCE_GAP = re.compile(r"(?<=[가-힣)\"”][.?!]) ")
_PARTICLE = (
    r"(?:[가을를은는와과의에로]|으로|에서|이?라고|이?라는|이?라|이?며|이?고|이?므로|이?면"
    r"|이?지만|인데|일 때"
    r"|처럼|이 (?:된다|되[고며어는]|성립\S*|존재\S*|있다|주어\S*))[ ,.]|이?다\.|[,.] "
)
_NO_START = re.compile(rf"(?![가고]\.)(?:{_PARTICLE})")
_PARTED = re.compile(r"\)\n(?=[은는] )")
_NO_END = re.compile(r"(?:[은는을를면,]|[어아여라에]서|들어|[하대]여|[이하][고며]|즉)$")

_ENDS = (
    r"(?:가리킨다|가리키는 \S+|의미한다|뜻한다|말한다|말이다|일컫는다|있다|쓰인다|사용된다"
    r"|가진다|갖는다|지닌다|같다)"
)
_LEAD_IN = re.compile(
    r"(?<!그 )(?<!\S)(?:다음|아래)"
    r"(?:[과와] 같[은이]|[을를이의]| 등을?| 뜻\S*| [두세네]| 사람\S*| 인물\S*| 중| 역을| 각 ?호\S*)"
    rf" (?:\S+ ){{0,4}}{_ENDS}[.:,]?$|(?<!\S)(?:다음과|아래와) 같다[.:]?$|"
    rf"(?<!\S)다음 지역[에을] .{{0,40}}다\.$"
)
_DISAMBIGUATION = re.compile(
    r"[^\n.]{1,100}[은는] 다음[^\n.]{0,20}(?:가리킨다|의미한다|뜻이 있다|뜻으로 쓰인다)\."
)
_SENTENCE = re.compile(
    r"(?:다|[어아해세에예지]요|[었았있없했]음| \S*[함됨임]|[하보]자|[\"”'!?.])\.$|="
    r"|[가-힣]{2}은 |[^하되있없]는 "
)


def _has_formulas(text: str, tally: Tally) -> bool:
    """wikiextractor's output is often passed on as records, and its stand-ins give it away."""
    pattern = _STAND_IN if tally.wiki else _STAND_IN_AS_A_NOUN
    return "_" in text and bool(pattern.search(text))


def _cut_formulas(text: str, tally: Tally) -> str:
    if not _has_formulas(text, tally):
        return text

    def cut(line: str) -> str:
        return " ".join(tally.keep(_SENTENCE_GAP.split(line), _STAND_IN.search))

    return rewrite_lines(_STAND_IN.pattern, cut, text)


def _cut_scraps(text: str, tally: Tally) -> str:
    """The two halves of a sentence whose middle was a formula on a line of its own."""
    formulas = _has_formulas(text, tally)
    if not (tally.wiki or formulas):
        return text
    # Without formulas, a subject and its particle were parted by a line break and no more.
    lines = (text if formulas else _PARTED.sub(")", text)).split("\n")
    headless = [bool(_NO_START.match(line)) for line in lines]
    endless = [
        not line.endswith((".", "?", "!")) and (follows or (formulas and _NO_END.search(line[-3:])))
        for line, follows in zip(lines, [*headless[1:], False], strict=True)
    ]
    for row, line in enumerate(lines):
        # 은 and 로 are nouns too, so a whole sentence needs more against it than its first word.
        first = headless[row] and (formulas or line.count(" ") < 3 or (row and endless[row - 1]))
        if first or endless[row]:
            sentences = _SENTENCE_GAP.split(line)
            if first:
                tally.note(sentences.pop(0))
            if endless[row] and sentences:
                tally.note(sentences.pop())
            lines[row] = " ".join(sentences)
    return "\n".join(filter(None, lines))


@lru_cache(maxsize=4096)
def _is_heading(line: str) -> bool:
    """wikiextractor ends a heading with a period."""
    return (
        len(line) <= 40
        and line.endswith(".")
        and line.count(" ") < 7
        and not _SENTENCE.search(line)
    )


def _cut_lead_ins(text: str, tally: Tally) -> str:
    """A section's last sentence, if it announces a list. A disambiguation page has no other."""
    if not tally.wiki and not _DISAMBIGUATION.fullmatch(text):
        return text
    kept: list[str] = []
    for line in reversed(text.split("\n")):
        end = line[-80:]
        announces = ("다음" in end or "아래" in end) and _LEAD_IN.search(end)
        if announces and (not kept or _is_heading(kept[-1][:41])):
            *sentences, last = _SENTENCE_GAP.split(line)
            tally.note(last)
            line = " ".join(sentences)
        if line:
            kept.append(line)
    return "\n".join(reversed(kept))


def _cut_plain_headings(text: str, tally: Tally) -> str:
    """Those before another heading or the end. A page's first line is never one."""
    if not tally.wiki:
        return text
    first, *lines = text.split("\n")
    kept, bare = [], True
    for line in reversed(lines):
        heading = len(line) <= 40 and _is_heading(line)
        if heading and bare:
            tally.note(line)
        else:
            kept.append(line)
        bare = heading
    return "\n".join([first, *reversed(kept)])


SCRAP = Rule("scrap", "strip_markup", rf"^(?:{_PARTICLE})|{_STAND_IN.pattern}", _cut_scraps)
FORMULA = Rule("formula", "strip_markup", _STAND_IN.pattern, _cut_formulas)
_ANNOUNCES = (
    r"(?:다음|아래)(?:[과와] 같|[을를이의] | 등| 뜻| [두세네] | 사람| 인물| 중 | 역을"
    r"| 각 ?호| 지역)"
    r"|[은는] 다음"
)
LEAD_IN = Rule("lead_in", "strip_markup", _ANNOUNCES, _cut_lead_ins)
PLAIN_HEADING = Rule("empty_heading", "strip_markup", "\n", _cut_plain_headings)
