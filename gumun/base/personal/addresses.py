"""Home addresses: a street or a lot, with a dwelling. An office's address is no one's home."""

import re
from collections.abc import Iterator

from gumun.base.personal.masks import Span

_PROVINCE = "서울|부산|대구|인천|광주|대전|울산|세종|경기|강원|충[북남]|전[북남]|경[북남]|제주"
_REGION = (
    rf"(?:(?:{_PROVINCE}|충청[북남]|전라[북남]|경상[북남])(?:특별자치|특별|광역)?[시도]? ?)?"
    r"(?:(?!다시|당시|역시|친구|잠시|반드시|혹시)[가-힣]{1,5}[시군구] ){0,2}"
    r"(?:(?![가-힣]*[하다으시려라이]면)[가-힣]{1,4}[읍면] )?"
)
_NUMBER = r"\d{1,5}(?:(?:-|의 ?)\d{1,4})?(?!\d)"
_ROAD = rf"[가-힣][가-힣\d·.]{{0,11}}(?:(?<!으)로|길)(?: ?\d{{1,4}}[번가-하]?길)? ?{_NUMBER}"
_VILLAGE = r"[가-힣]{1,5}\d{0,2}(?:[동리]|[동로] ?\d가)"
_LOT = rf"{_VILLAGE} ?(?:산 ?)?{_NUMBER}(?: ?번지)?"
_STREET = rf"(?:{_VILLAGE} )?(?:{_ROAD}|{_LOT})"
_NOTE = r" ?\([가-힣\dA-Za-z, ]{2,30}\)"
_HOMES = (
    r"아파트|(?i:apt)\.?|빌라|맨션|맨숀|연립|주택|오피스텔|원룸|고시원|고시텔|기숙사|하이츠|타운|하우스"
    r"|마을|단지|주공|[가-힣]빌|래미안|자이|푸르지오|힐스테이트|아이파크|캐슬|편한세상|더샵|휴먼시아"
)
_WORD = r"[가-힣A-Za-z\d·]{1,15}"
_BLOCK = r"(?:제 ?)?(?:\d{1,4}|[A-Za-z가나다라마바사]|에이|비|씨) ?동"
_FLOOR = r"(?:(?:제 ?|지하 ?)?\d{1,2} ?층|지하|반지하|지층|옥탑)"
_DOOR = r"(?:제 ?)?[Bb비]?\d{1,4} ?호(?![선기차봉점관실])"
_UNIT = (
    rf"(?:{_BLOCK},? ?(?:{_FLOOR} ?)?{_DOOR}|{_FLOOR} ?{_DOOR}|\d{{1,3}}-\d{{3,4}} ?호"
    rf"|[Bb]?\d{{3,4}} ?호(?![선기차봉점관실대])|[Bb]\d\d ?호)"
)
_START = r"(?<![가-힣A-Za-z\d])"
# Each is matched at the end of what comes before a unit. Without a street, the building must be
# one that people live in, or the unit must have both a block and a door.
_AT_STREET = re.compile(
    rf"{_START}(?P<region>{_REGION}){_STREET}(?:{_NOTE})?(?:,? ?\(?{_WORD}(?: {_WORD}){{0,2}}\)?)?"
    r",? ?(?<![\d제-])\Z"
)
_IN_BUILDING = re.compile(
    rf"{_START}{_REGION}(?:{_VILLAGE} )?(?:(?:[가-힣A-Za-z\d]{{1,12}} ?)?(?:{_HOMES})"
    r"(?: ?\d{1,2}(?:단지|차))?),? ?\Z"
)
_IN_VILLAGE = re.compile(rf"{_START}(?=\S+ ){_REGION}{_VILLAGE}(?: {_WORD}){{0,2}},? ?\Z")
_UNITS = re.compile(
    rf"(?:(?<![\d-]){_UNIT}|(?:(?<=아파트)|(?<=빌라)|(?<=맨션)|(?<=단지)) ?"
    rf"(?:\d{{1,3}}[-/]\d{{3,4}}(?![\d-])|{_BLOCK} ?\d{{3,4}}(?![\d호]| ?[호세가년명])))"
    rf"(?: ?\({_VILLAGE}(?:, ?[가-힣\dA-Za-z ]{{2,20}})?\))?"
)
_FLAT = re.compile(r"(?:\d{1,4}|[A-Za-z가나다라]) ?동,? ?\d{3,4} ?호")
_COUNT = re.compile(r"\d+ ?호")
_NAMED = re.compile(
    r"[가-힣A-Za-z](?<!임대|분양|공공|민간|신축)(?:아파트|빌라|맨션|오피스텔|고시원|원룸)"
)
_HOME_LABEL = r"(?:자택|집 ?주소|거주지|배송지|주거지|사는 ?곳)"
_HOUSE = re.compile(
    rf"{_HOME_LABEL}(?: ?주소)?(?: ?[:：=] ?|[은는] )"
    rf"(?P<house>{_REGION}{_STREET})(?![\d년월일명개가])"
)
_OFFICE = re.compile(
    r"사무[실소국처]|본[사점부]|지[사점](?![가-힣]{2})|소재지|사업[장소]|영업소"
    r"|연구[소실]|법인|주식회사|\(주\)|㈜"
    r"|회사(?:[는가]| ?주소)|매장|오시는 ?길"
)
_OFFICE_BUILDING = re.compile(
    r"빌딩|센터|회관|대학|[본별신]관|청사|상가|[프플]라자|테크노|밸리|타워(?!팰리스)|병원|학교|호텔|공단|산업"
)
_IS_HOME = re.compile(rf"아파트|빌라|맨션|{_HOME_LABEL}")
_BEFORE_CHARACTERS, _LABEL_CHARACTERS = 90, 20

# For RE2 and for `re` alike.
GATE = (
    r"[^제0-9][0-9]{3,4} ?호|[동층하탑],? ?(?:제 ?)?[Bb비]?[0-9]{1,4} ?호|[Bb][0-9][0-9] ?호"
    rf"|(?:아파트|빌라|맨션|단지) ?[0-9A-Za-z]+(?:[-/]| ?동 ?)[0-9]{{3}}|{_HOME_LABEL}"
)


def find_addresses(text: str) -> Iterator[Span]:
    for unit in _UNITS.finditer(text):
        start = _start_of(text, unit)
        if start is not None and not _is_office(text, start, unit.end()):
            yield start, unit.end(), "address"
    for found in _HOUSE.finditer(text):
        if " " in found["house"]:
            yield *found.span("house"), "address"


def _start_of(text: str, unit: re.Match[str]) -> int | None:
    window = max(0, unit.start() - _BEFORE_CHARACTERS), unit.start()
    street, building = _AT_STREET.search(text, *window), _IN_BUILDING.search(text, *window)
    is_flat = _FLAT.match(unit[0])
    # Any word may end in 로 or 리, so a street alone needs its town, or a unit right after it.
    if street and (street["region"] or building or is_flat or _is_bare(street[0])):
        return street.start()
    if is_flat and (village := _IN_VILLAGE.search(text, *window)) and _has_town(village[0]):
        return village.start()
    # 호 counts homes too, as in 임대주택 3000호.
    is_count = _COUNT.match(unit[0]) and not (building and _NAMED.search(building[0]))
    return building.start() if building and not is_count and not unit[0].endswith("00호") else None


def _is_bare(street: str) -> bool:
    return bool(re.search(r"[가-힣\d]{2}[로길동] ?[\d-]+(?:번지)?,? \Z", street))


def _has_town(address: str) -> bool:
    return bool(re.match(rf"{_PROVINCE}|\S+[시군구] ", address))


def _is_office(text: str, start: int, end: int) -> bool:
    label = re.split(r"[\n.]", text[max(0, start - _LABEL_CHARACTERS) : start])[-1]
    address = text[start:end]
    if _IS_HOME.search(label) or "아파트" in address:
        return bool(re.search(r"상가|관리 ?사무소", address))
    note = text[end : end + _LABEL_CHARACTERS].partition(")")[0]
    building = address + note if note.lstrip().startswith("(") else address
    if re.match("에 ?(?:위치|소재|입주)", note) and not _IS_HOME.search(address):
        return True
    return bool(
        _OFFICE.search(label)
        or (_OFFICE_BUILDING.search(building) and not _IS_HOME.search(address))
    )
