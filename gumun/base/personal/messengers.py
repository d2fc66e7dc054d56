"""Messenger IDs: a handle after the name of its service, or in a link that opens a chat."""

import re
from collections.abc import Iterator

from gumun.base.personal.masks import Span

_SERVICES = (
    "카톡|카카오 ?톡|ㅋㅌ|오픈 ?(?:채팅|톡)|텔레그램|텔그|ㅌㄹ|위챗|인스타(?:그램)?"
    "|디스코드|스카이프|왓츠앱|네이트온|페메|디엠|메신저|kakao ?talk|katalk|telegram"
    "|wechat|insta(?:gram)?|discord|skype|whatsapp"
)
# These are ordinary words too.
_HOMONYMS = "라인|카카오|텔레|시그널|디코|톡|line|kakao|dm|ig"
_ID = "(?:아이디|아디|계정|id(?![a-z]))"
_HANDLE = re.compile(
    rf"(?i)(?<![a-z])(?:(?P<service>{_SERVICES})|(?<![가-힣])(?:{_HOMONYMS}))"
    rf"(?: ?(?:dm|디엠|문의|상담|연락|친추|추가|주소))?"
    rf"(?P<id>[ _]?\(?{_ID}\)?)?(?:[은는이가로]|으로)?"
    r"(?P<gap> ?(?:[:：=;>→▶☞(\[-]{1,2} ?)?[\"'‘“]?)(?:(?<![a-z])|(?=@))"
    r"(?P<handle>@?[a-z\d_][a-z\d_.-]{1,30}[a-z\d_](?:#\d{4})?)(?![a-z\d_@/]|://)"
)
_LINK = re.compile(
    r"(?i)(?<![a-z\d.-])(?:open\.kakao\.com/(?:o|me)|(?:t|telegram)\.me(?:/joinchat)?"
    r"|line\.me/(?:R/)?ti/[pg]2?|ig\.me/m)/(?P<handle>[~@+]?[a-z\d_-][a-z\d_.-]+[a-z\d_-])"
)
_SHAPED = re.compile(r"[A-Za-z]{2,}[a-z\d_.]*(?:\d\d|_)[a-z\d_.]*|[a-z]{4,}\d[a-z\d_.]*")
_INVITATION = re.compile(
    r"[\"'’”)\]]? ?(?:으?로|에게|여기로)? ?(?:연락|문의|친추|추가|톡|디엠|DM|주세요)"
)
_NO_HANDLE = re.compile(r"(?i)[\d._-]+|.*\.(?:com|net|org|kr|me|io|exe|apk|js|py)|https?|www.*")

# For RE2 and for `re` alike.
GATE = (
    rf"(?i:{_SERVICES}|(?:^|[^가-힣a-z])(?:{_HOMONYMS})[ _(]*"
    r"(?:[:：=@]|id|아이?디|계정|문의|상담|연락|[은는])"
    r"|(?:^|[^가-힣])(?:라인|텔레|톡) ?[a-z]|open\.kakao|\.me/)"
)


def find_messenger_ids(text: str) -> Iterator[Span]:
    for found in [*filter(_is_handle, _HANDLE.finditer(text)), *_LINK.finditer(text)]:
        yield *found.span("handle"), "messenger"


def _is_handle(found: re.Match[str]) -> bool:
    """Not the Latin name in 텔레그램(Telegram), nor the next word in 인스타그램 iOS 앱."""
    handle, is_lower = found["handle"], found["handle"].islower()
    if _NO_HANDLE.fullmatch(handle):
        return False
    is_shaped, has_colon = _SHAPED.fullmatch(handle), bool(set(found["gap"]) & set(":：="))
    is_invited = _INVITATION.match(found.string, found.end())
    is_korean = not found[0].isascii()
    is_line = found[0].startswith("line")  # In code, it is a line of a file.
    if handle.startswith("@"):
        return bool(found["service"] or found["id"] or is_korean or found[0].startswith("DM"))
    if found["id"]:
        return bool(is_shaped or is_invited or (not is_line and (has_colon or is_korean)))
    if found["service"]:
        return bool(is_shaped or (is_lower and (is_invited or (has_colon and is_korean))))
    return bool(is_shaped and is_lower and (is_invited or is_korean or (has_colon and not is_line)))
