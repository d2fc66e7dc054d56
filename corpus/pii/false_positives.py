"""Telling a personal number from a price, a patent, a barcode or a series of the same shape."""

import re

from gumun.base.personal.masks import passes_luhn, passes_resident_check

_BANK = re.compile(
    r"(?:계좌|입금|송금|예금주|은행|뱅크|농협|수협|신협|우체국|새마을)(?![을를] \S+고 )"
    r"|(?:국민|신한|우리|하나|기업)\W*$"
)
_OF_A_PERSON = re.compile(
    r"(?:주민|외국인|거소|계좌|카드|전화|휴대폰|핸드폰)\S{0,6} ?(?:번호)?\S?\W*$"
)
_OF_A_THING = re.compile(
    r"(?i)(?:특허|실용신안|상표|출원|바코드|송장|등기(?:우편)?|우편물?|택배|소포|EMS"
    r"|품번|시리얼|ISBN(?:-1[03])?|ISSN|DOI|EAN"
    r"|UPC|IMEI|S/N|코드"
    r"|(?:주문|접수|예약|승인|상품|제품|모델|일련|사건|문서|관리|공개|공고|고시|인증|허가"
    r"|신고|등기|거래|발주|부품|배송|추적"
    r"|쿠폰|법인 ?등록|사업자 ?등록|특허 ?등록|수험|도서|청구) ?(?:번호"
    r"|No))(?: ?번호)?[은는이가]?\W*제? ?$"
)
_IN_A_CODE = re.compile(r"(?:[A-Za-z_]|[?&]\w+=|\w/)$", re.ASCII)
_PHONE_LABEL = re.compile(r"(?i)(?:tel|fax|phone|mobile|call|hp|\b[tfmp])\W?$")
_QUANTITY = re.compile(r" ?(?:원|달러|엔|명|개|건|년|[천만억조%])")
_COUNTER = re.compile(r" ?(?:편성|호[기차선]|열차|번 ?(?:버스|열차|노선)|시즌|학년도)")
_YEAR = re.compile(r"(?:1\d|20)\d\d")
# A patent, two seasons in a row, or a registered letter.
_OTHER_LAYOUT = re.compile(
    r"[1-47]0-(?:19|20)\d\d-\d{7}$|(?:19|20)\d\d-\d\d(?:19|20)\d\d-|\d{5}-\d{4}-\d{4}$"
)


def is_personal(kind: str, number: str, before: str, after: str) -> bool:
    """`number` has the shape of its kind. `before` and `after` are a few characters of context."""
    groups = re.findall(r"\d+", number)
    digits = "".join(groups)
    bare = number == digits
    if kind == "phone":
        if "ISBN" in before.upper():
            return False
        if not bare or _PHONE_LABEL.search(before) or (digits[:3] == "010" and len(digits) == 11):
            return True
    if _OF_A_PERSON.search(before) and kind != "account":
        return True
    if _OF_A_THING.search(before) or (bare and _IN_A_CODE.search(before)) or _COUNTER.match(after):
        return False
    if set(digits) <= {"0", "1"} or (bare and number[0] != "0" and _QUANTITY.match(after)):
        return False
    if all(map(_YEAR.fullmatch, groups)):
        return False
    if kind == "resident":
        return not bare or (len(set(digits)) > 2 and not _is_barcode(digits))
    if kind == "card":
        return "카드" in before or _is_card(number, groups, after)
    if kind == "account":
        if not 10 <= len(digits) <= 16 or (len(digits) == 13 and digits[:3] in ("978", "979")):
            return False
        # Banks share no layout, so without a word about banks only the plainest one counts.
        plainly = number.count("-") >= 2 and len(digits) >= 11 and max(map(len, groups)) >= 5
        return bool(_BANK.search(before)) or (plainly and not _OTHER_LAYOUT.match(number))
    return True


def _is_card(number: str, groups: list[str], after: str) -> bool:
    values = list(map(int, groups))
    if len(set(values)) > 2 and max(values) - min(values) < 300:
        return False
    if "-" in number:
        return True
    return number[0] in "234569" and not re.match(r" \d{4}", after) and passes_luhn("".join(groups))


def _is_barcode(digits: str) -> bool:
    """A Korean EAN-13. Someone born in 1988 starts with 880 too, and has another check digit."""
    values = list(map(int, digits))
    is_ean = (sum(values) + 2 * sum(values[1::2])) % 10 == 0
    return digits[:3] == "880" and is_ean and not passes_resident_check(digits)
