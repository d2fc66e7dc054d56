"""Lines that a Korean news site, blog or shop puts on every page."""

import re

from gumun.corpus.cleaning.cuts import Rule, Tally
from gumun.corpus.prefilter import rewrite_lines

# A longer line is prose, even if it speaks of copyright.
_MAX_CHARACTERS = 150
_NOTICE = re.compile(
    r"무단 ?(?:전재|복제|배포|도용).{0,25}(?:금지\W*$|금합니다|금함)"
    r"|재배포 ?금지\W*$|저작권자 ?(?:\(c\)|[ⓒ©])"
    r"|ll [Rr]ights [Rr]eserved|LL RIGHTS RESERVED|opyright ?(?:\(c\)|[ⓒ©])"
    r"|사업자 ?등록 ?번호 ?:? ?\d|통신판매업 ?신고 ?(?:번호|:)"
    r"|자바스크립트를 (?:활성화해 ?주|지원하지 않는 브라우저입니다)"
)
# A notice addresses the reader. A line with a sentence in the plain style says something else too.
_STATEMENT = re.compile(r"[^니\W]다(?:\.|$)")
_MENU_ITEM = (
    r"(?:홈|로그인|로그아웃|회원 ?가입|마이 ?페이지|장바구니|고객 ?센터|사이트 ?맵"
    r"|이용 ?약관|회사 ?소개|더 ?보기"
    r"|개인정보 ?(?:처리|취급) ?방침|(?:본문|메뉴) ?바로 ?가기|맨 ?위로|목록(?:으로| ?보기)"
    r"|(?:이전|다음) ?(?:글|기사)|(?:공유|구독|인쇄|신고|스크랩) ?하기|댓글 ?(?:쓰기|달기|\d+개?)"
    r"|(?:관련|인기|많이 본) ?(?:기사|뉴스)|기사 ?제보|URL ?복사|광고 ?문의|[Aa]dvertisement)"
)
_WHOLE_LINE = re.compile(
    rf"(?![\"“'‘])\W*+(?:{_MENU_ITEM}(?![?!.])\W*+)+"
    r"|[▶☞►][^:]*(?:(?:구독|제보|클릭|앱 ?다운(?:로드)?|채널 ?추가) ?(?:하기|하세요|해 ?주세요)?"
    r"|바로 ?가기|제보를 기다립니다)\W*|[▶☞►] ?(?:기사 ?)?제보(?:는|하기)? ?:? ?(?:카톡|\[).*"
    r"|©.{0,60}"
    r"|(?:\S+ )?[가-힣]{2,4} ?(?:기자|특파원) ?\W?(?:\[이메일\]|[\w.-]+@[\w.-]+)\W?"
    r"|(?:기사 ?)?(?:입력|수정|승인|등록) ?:? ?\d{4}[-.]\d\d[-.]\d\d"
    r"(?:[^가-힣]|수정|오전|오후)*"
    r"|https?://[!-~]+"
    r"|[-=_*─━]{10,}"
)


def is_boilerplate(line: str) -> bool:
    """Whether a normalised, single-spaced line is a notice, a menu, a byline or a bare link."""
    return len(line) <= _MAX_CHARACTERS and bool(
        _WHOLE_LINE.fullmatch(line) or (_NOTICE.search(line) and not _STATEMENT.search(line))
    )


def _cut_boilerplate(text: str, tally: Tally) -> str:
    def cut(line: str) -> str:
        if not is_boilerplate(line):
            return line
        tally.counts["boilerplate_lines"] += 1
        tally.note(line)
        return ""

    return rewrite_lines(_GATE, cut, text)


_GATE = (
    rf"^[^가-힣\w\n]*{_MENU_ITEM}|[▶☞►ⓒ©]|(?:기자|특파원) ?.?"
    rf"(?:\[이메일|\S+@)|^ *https?:|^ *[-=_*─━]{{10,}}$"
    r"|(?:입력|수정|승인|등록) ?:? ?\d{4}|무단 ?(?:전재|복제|배포|도용)|재배포"
    r"|저작권자 ?\(|ights [Rr]es|IGHTS RES"
    r"|opyright|사업자 ?등록 ?번호|통신판매업|자바스크립트를"
)
BOILERPLATE = Rule("boilerplate", "drop_boilerplate", _GATE, _cut_boilerplate)
