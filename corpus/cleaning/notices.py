"""Bylines, copyright lines, disclosures and signatures, alone on a line or joined to the text."""

import re
from functools import partial

from gumun.corpus.cleaning.cuts import Rule, Tally
from gumun.corpus.prefilter import rewrite_lines

# A longer one is prose, even if it speaks of copyright.
_MAX_CHARACTERS = 200
_SENTENCE_GAP = re.compile(
    r"(?<=[가-힣][.?!]) |(?<=[가-힣][.?!][\"”’]) |(?<=[다요]\.)(?=[<\[(ⓒ©※/])"
)
# A review often has no stops, and then only its endings show where a disclosure ends.
_CLAUSE_END = r"니[다당]|[어아해에예네세워려와고구][요용]|[았었했있없좋같]음|[!~^ㅋㅎㅠㅜ♥♡]{2}"
_CLAUSE_GAP = re.compile(rf"{_SENTENCE_GAP.pattern}|(?<={_CLAUSE_END}) (?=\W{{0,3}}\w)")
# What a notice may say besides the words by which it is known. More is its writer's own text.
_MOST_OTHER_SYLLABLES = 30
_NOT_HANGUL = re.compile("[^가-힣]+")
# A notice addresses the reader. A sentence in the plain style is about such notices.
_REPORTS = re.compile(
    r"(?<!니)다[.\"”’]*$|\?$|[\"”’'](?:이?라[는고며]|같은| 같은| 등)|[다라]고 (?:합|했|밝|말)"
    r"|(?:파트너스|마케팅|체험단|저작권법|협찬)(?:[은는]|이?란) "
    r"|[는인]데 |내돈내산"
    r"|(?:협찬|광고|체험단|원고료)\S? ?(?:글 |절대 |전혀 )?(?:아[니닙님닌]|없이)|받지 않"
)
_THIS = r"(?:^|[\W])(?:이|본|해당|위|이번|상기|모든|아래) ?"
_WORK = (
    r"(?:포스[팅트]|게시[물글]|글|기사|콘텐츠|컨텐츠|후기|리뷰|영상|링크|블로그|사이트"
    r"|페이지|저작물|자료|사진)"
)

_COPYRIGHT = re.compile(
    r"^\W*+(?:저작권자?|[Cc]opyrights?|COPYRIGHTS?) ?(?:[ⓒ©:@]|\([cC]\)|\d{4}|by )|^\W{0,3}"
    r"(?:©|ⓒ(?=.{0,12}(?:\d{4}|뉴스|일보|신문|경제|[A-Za-z]{3}|무단)| ?\w+$)|\([cC]\) ?\d{4})"
    r"|(?i:all rights? reserved)"
    r"|(?:무단|불펌|허락 ?없이|허가 ?없이|동의 ?없이)"
    r"(?=.{0,30}(?:전재|복제|복사|배포|도용|펌|퍼가|가공|게재|캡[처쳐]))"
    r".{0,60}(?:금지(?:\W|$|합|됩|되어|하며|하고|입)|금합|금함|금하며|삼가|불허|책임|처벌"
    r"|마세요|말아)|불펌 ?(?:금지|[xX])|재배포 ?금지\W*$"
    rf"|{_THIS}{_WORK}.{{0,40}}저작권(?:은 .{{1,40}}(?:있|귀속)|법?.{{0,12}}보호)"
)
_PAYMENT = r"(?:수수료|커미션|원고료|제작비|광고비|수익|대가|포인트|적립금|고료|활동비)"
_GIVEN = r"(?:제공|지원|지급|협찬|후원|증정) ?(?:을 )?받"
_AFFILIATE = re.compile(
    r"(?:파트너스|어필리에이트|제휴 ?(?:링크|마케팅|활동|프로그램)|커넥트|애드픽|텐핑"
    rf"|링크프라이스|활동의 일환).{{0,60}}{_PAYMENT}"
    r".{0,20}(?:받|지급|발생|제공)|(?:파트너스|어필리에이트|커넥트|제휴 ?마케팅) ?활동"
    r"(?:의 일환|으로 작성)"
    rf"|^(?=.*(?:{_WORK}|작성|구매)).*(?:소정의|일정액의?) ?{_PAYMENT}.{{0,20}}(?:받|발생|지급)"
    rf"|{_THIS}{_WORK}.{{0,60}}"
    rf"(?:{_GIVEN}|협찬|유료 ?광고|광고를 포함|제휴 ?링크|체험단|{_PAYMENT}를? ?받)"
    rf"|(?:{_GIVEN}|체험단|협찬|{_PAYMENT}를? ?받).{{0,40}}"
    r"(?:작성(?:한|된|하였|했|되었|됐|함)|쓴 (?:글|후기|리뷰)|(?:후기|리뷰|포스팅)입니다)"
)

_SURNAMES = (
    "김이박최정강조윤장임한오서신권황안송류전홍고문양손배백허유남심노하곽성차주우구민나진지"
    "엄채원천방공현함변염여추도소석선설마길연위표명기반라왕금옥육인맹제모탁국어은편용예경봉"
)
_NAME = rf"(?:남궁|황보|제갈|선우|[{_SURNAMES}])[가-힣]{{1,2}}"
_TITLE = r"(?:[가-힣]{0,6}기자|특파원|통신원|논설위원|에디터|칼럼니스트|리포터|앵커|PD)"
_CONTACT = r"(?: ?[(<\[/|]? ?(?:\[이메일\]|[A-Za-z\d._-]*+@[A-Za-z\d._-]*+)[)>\]]?)"
_STAMP = (
    r"[ |·/]*+(?:입력|수정|승인|등록|송고)? ?:? ?\d{4}[-./] ?\d\d?[-./] ?\d[\d.: ]*+"
    r"(?:오[전후] [\d:]++)?"
)
_SIGNED = rf"{_NAME}(?:[ ,·]+{_NAME}){{0,3}} ?{_TITLE}"
_ROLE = r"(?:글|사진|취재|정리|영상|편집|그래픽|촬영|영상 ?(?:취재|편집)|에디터|기자|이미지|자료)"
_OPENING = re.compile(
    rf"(?:[\[(【][^\[\]()【】]{{2,30}}[\])】] ?{_SIGNED}{_CONTACT}? ?(?:[=|:ㅣ](?!{_STAMP})|$)"
    rf"|[\[(【](?:[^\[\]()【】]{{1,30}}[ =|/ㅣ])?{_SIGNED}[\])】]|(?:\S{{2,12}} )?{_SIGNED} ?=) ?"
)
# A wire service's, which a crawl may have joined to the headline before it.
_DATELINE = re.compile(
    rf"[\[(【][^\[\]()【】]{{2,30}}[\])】] ?[가-힣 ,·]{{2,20}}?{_TITLE}{_CONTACT}? ?= ?"
    rf"|\[[^\[\]]{{0,20}}(?:뉴스|일보|신문|경제|데일리|TV)[ =|/ㅣ]+{_SIGNED}\] ?"
)
# 한심한 기자 has a name's shape, and names no one. 바로 홍길동 기자 is part of a sentence.
_DESCRIBED = re.compile(
    r"(?:[는한런된운인던할같의을를] ?|[로는던] \S+ ?)(?:기자|특파원|앵커|PD)\W*$"
)
_CREDIT = re.compile(
    rf"\W{{0,3}}(?:(?:[^\s=]{{1,12}} ?[=/| ] ?){{0,2}}{_SIGNED}{_CONTACT}?(?:{_STAMP}){{0,2}}"
    rf"|(?:{_ROLE}(?:[·/, ]{_ROLE})? ?[=|:/ㅣ.]? ?{_NAME}(?: ?{_TITLE}"
    rf"| \([^()]{{2,20}}\))?{_CONTACT}?[ /|,·]*){{1,4}}(?<![은는을를의다요])"
    r"|(?:사진|이미지|그래픽|영상)(?: ?(?:제공|출처) ?[=:]| ?=) ?[^.]{2,30}"
    rf"|\S{{0,10}} ?(?:뉴스|TV|[A-Z]{{3}}) {_NAME}(?:입니다|였습니다|이었습니다)\."
    rf"|(?:기사 ?)?제보[^.]{{0,25}}{_CONTACT}"
    r"|(?:작성자|글쓴이|작성일|등록일|[Pp]osted by)"
    r"(?: ?:| ).{0,40}\d{2,4}[-./] ?\d\d?[-./] ?\d.{0,30}(?<![다요]\.)"
    r")[\])>】]?"
)
# Every byline holds one of these. 사진 이야기 does not, though 이야기 could be a name.
_HINT = re.compile(
    r"(?:기자|특파원|통신원|논설위원|에디터|칼럼니스트|리포터|앵커|PD)(?:[^가-힣]|$)"
    r"|작성[자일]|글쓴이|등록일|osted by"
    r"|(?:글|사진|취재|정리|영상|편집|그래픽|촬영|이미지|제공|출처) ?[=|:/ㅣ]|"
    r"(?:취재|영상 ?편집) [가-힣]{2,4}(?: /|$)"
    r"|(?:뉴스|TV|[A-Z]) [가-힣]{2,4}(?:입|였습|이었습)니다|제보[^.\n]{0,30}(?:@|이메일)"
)


_DEVICE = r"(?i:iPhone|iPad|Galaxy|Android|아이폰|아이패드|갤럭시|안드로이드|모바일|스마트폰)"
_WRITTEN_ON = (
    r"에서 (?:보냄|작성(?:됨|함)?|(?:보낸|작성[한된]) (?:글|메일|댓글)(?:입니다)?|작성되었습니다)"
)
_SIGNATURE = re.compile(
    r"(?:(?:(?<![^ \n])[-–—]|[-–—] ) ?(?:[\w.]{1,20} ){0,3}(?i:app|for (?:android|ios|iphone))"
    rf"|(?:[-–—\[(] ?(?:\w{{1,12}} )?|(?<![^ \n])(?<![은는을를이가도] ))"
    rf"(?:나의 |내 )?(?:{_DEVICE}\w{{0,6}}|\w{{0,12}}앱)"
    rf"{_WRITTEN_ON}|Sent from my [A-Z a-z]{{2,20}})[.\])]?\Z"
)


def _cut_sentences(pattern: re.Pattern[str], hint: re.Pattern[str], text: str, tally: Tally) -> str:
    def is_notice(sentence: str) -> bool:
        if len(sentence) > _MAX_CHARACTERS or not hint.search(sentence):
            return False
        if _REPORTS.search(sentence) or not (found := pattern.search(sentence)):
            return False
        return len(_NOT_HANGUL.sub("", sentence.replace(found[0], ""))) <= _MOST_OTHER_SYLLABLES

    def cut(line: str) -> str:
        sentences = _CLAUSE_GAP.split(line)
        kept = tally.keep(sentences, is_notice)
        return " ".join(kept) if len(kept) < len(sentences) else line

    return rewrite_lines(hint.pattern, cut, text)


def _cut_bylines(text: str, tally: Tally) -> str:
    """No one signs a wiki's page: there, such a line is an item of somebody's career."""

    def cut(line: str) -> str:
        if opening := _OPENING.match(line):
            tally.note(opening[0])
            line = line[opening.end() :]
        if "=" in line or "]" in line:
            line = tally.remove(_DATELINE, line, " ").strip()
        tail = _SENTENCE_GAP.split(line[-100:])[-1]
        is_credit = len(tail) < 100 and _CREDIT.fullmatch(tail) and _HINT.search(tail)
        # A byline signs something, so it is never all that a document says.
        if is_credit and tail != text and not _DESCRIBED.search(tail):
            tally.note(tail)
            return line.removesuffix(tail)
        return line

    return text if tally.wiki else rewrite_lines(_HINT.pattern, cut, text)


def _cut_signature(text: str, tally: Tally) -> str:
    if not (found := _SIGNATURE.search(text, max(1, len(text) - 80))):
        return text
    if text[: found.start()].rstrip().rpartition("\n")[2].lstrip().startswith("-"):
        return text  # The last item of a list.
    tally.note(found[0])
    return text[: found.start()]


_COPYRIGHT_GATE = (
    r"저작권|무단|불펌|재배포|(?:허락|허가|동의) ?없이|[ⓒ©]|\([cC]\)|opyright|OPYRIGHT"
    r"|eserved|ESERVED"
)
_AFFILIATE_GATE = (
    rf"{_GIVEN}|협찬|체험단|유료 ?광고|광고를 포함|제휴 ?(?:링크|마케팅|활동|프로그램)|활동"
    r"(?:의 일환|으로 작성)"
    r"|파트너스|어필리에이트|애드픽|텐핑|소정의|일정액|커미션|"
    r"(?:수수료|고료|제작비|광고비|대가)를? ?받"
)
COPYRIGHT = Rule(
    "copyright",
    "drop_junk",
    _COPYRIGHT_GATE,
    partial(_cut_sentences, _COPYRIGHT, re.compile(_COPYRIGHT_GATE)),
)
AFFILIATE = Rule(
    "affiliate",
    "drop_junk",
    _AFFILIATE_GATE,
    partial(_cut_sentences, _AFFILIATE, re.compile(_AFFILIATE_GATE)),
)
BYLINE = Rule("byline", "drop_junk", _HINT.pattern, _cut_bylines)
_SIGNATURE_GATE = rf"(?:(?i:app|android|ios|iphone)|{_WRITTEN_ON}|Sent from my .*)[.\])]?\z"
SIGNATURE = Rule("signature", "drop_junk", _SIGNATURE_GATE, _cut_signature)
