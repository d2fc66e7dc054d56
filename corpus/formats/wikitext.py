"""The prose of a MediaWiki article."""

import re
from collections import Counter, defaultdict
from typing import Any

import mwparserfromhell

from gumun.corpus.formats.content import BadMarkup
from gumun.corpus.formats.superscripts import subscript, superscript

# Stands where a template or a formula had words that cannot be known without the wiki.
_HOLE = "\ufdd1"
# The same, where the template was given words, as one for a name is and an infobox is not.
_WORDS = "\ufdd2"
_NOT_PROSE = re.compile(
    "ref|references|table|gallery|imagemap|timeline|score|syntaxhighlight|source|pre"
    "|graph|mapframe|templatestyles|templatedata|includeonly"
)
_NOT_AN_ARTICLE = re.compile(
    r"\s*(?:(?i:file|image|media|category)|파일|그림|미디어|분류|[a-z]{2,3}(?:-[a-z-]+)?)\s*:"
)
_APPENDIX = re.compile(
    r"(?m)^== *(?:각주|같이 ?보기|외부 ?링크|참고 ?문헌|참고 ?자료) *==.*(?:\n(?!==[^=]).*)*+\n?"
)
# A template before the article's own title, which is in bold, is a note or a box.
_BEFORE_TITLE = re.compile(rf"(?m)^[{_HOLE}{_WORDS} ]++(?=''')")
_EMPHASIS = re.compile(r"'{2,}")

# Templates, by their names in lower case without spaces.
_NOTE = re.compile(
    r"sfn.*|efn.*|harv.*|refn|rp|r|cn|fact|cite.*|anchor|앵커|주|.*(?:인용|출처|각주|필요|언제|누가"
    r"|모호|아이콘|국기그림|깨진링크|죽은링크|웨이백).*|flagicon|citationneeded|-|clear"
    r"|다른뜻.*|다른사람|동음이의.*|본문|참고|참조|구별|넘어옴|main|seealso"
)
_DATE = re.compile(
    r"(?:출생일|사망일|생년월일|시작날짜|종료날짜|끝날짜|날짜|(?:birth|death|start|end)date)"
    r"(?:과나이|과만나이|andage)?"
)
_FIRST = re.compile(
    r"lang-[a-z-]+|nowrap|nobr|small|big|작게|크게|임시링크|ill|루비|ruby|ruby-ja|한자|abbr|국기"
    r"|국기나라|flag|mvar|math|수학|수학변수|일본어|nihongo"
)
_SECOND = re.compile("l?lang|color|색|글씨색")
_SIGNS = {"·": "·", "ndash": "–", "mdash": "—", "nbsp": " ", "=": "=", "!": "|"}
_SCRIPTS = {"sup": superscript, "위첨자": superscript, "sub": subscript, "아래첨자": subscript}
_UNITS = ("convert", "cvt", "단위변환")

_SENTENCE_END = re.compile(rf"((?<=[.?!])[{_HOLE}{_WORDS}]*+ +|\n)")
_ASIDE = re.compile(rf"\((?=[^()]*[{_HOLE}{_WORDS}])[^()]*+\)")
_OPENS_SENTENCE = re.compile(rf"[{_HOLE} ]*+{_WORDS}[{_HOLE}{_WORDS} ,]*+\w.*[가-힣][.?!]")
_PARTICLE = "(?:에서|에게|부터|까지|으로|이다|이며|[은는이가을를의에와과로도년월일])+(?![가-힣])"
# A hole at either end of a sentence, or at the end of a word, is mostly a box, a flag or a note.
_BREAKS_SENTENCE = re.compile(
    rf"(?<![\w{_HOLE}]){_HOLE}++{_PARTICLE}|[^\s{_HOLE}] ++{_HOLE}++ *+[^\s{_HOLE}]"
    rf"|[(‘“\"'《〈]{_HOLE}"
)

_OPENING_OR_CLOSING = re.compile(
    r"\{\{|\}\}|\[\[|\]\]|<!--|-->|(?m:^\{\||^\|\}(?!\}))|</?(?P<tag>[A-Za-z]\w*+)(?P<rest>[^<>]*+>)?"
)
_OPEN_HEADING = re.compile(r"(?m)^==(?!.*[^=\n]=++[ \t]*+$)")
_OPEN_LINKS = re.compile(r"\[[^\]\n]*+")
_OPENINGS = {"}}": "{{", "]]": "[[", "-->": "<!", "|}": "{|"}
_SINGLE_TAGS = ("br", "hr", "wbr", "li", "dt", "dd")
_MAX_REREADINGS = 30


def wikitext_text(text: str, counts: Counter[str]) -> str:
    """A sentence that has lost words goes whole, and is counted."""
    body = _untangled(_APPENDIX.sub("", _without_holes(text)))
    try:
        # Unbalanced quotes are common, and would make the parser give up on what encloses them.
        prose = _render(mwparserfromhell.parse(body, skip_style_tags=True))
    except (RecursionError, mwparserfromhell.parser.ParserError) as error:
        raise BadMarkup from error
    prose = _EMPHASIS.sub("", _BEFORE_TITLE.sub("", prose))
    if _HOLE not in prose and _WORDS not in prose:
        return prose
    parts = _SENTENCE_END.split(_ASIDE.sub("", prose))
    for index, part in enumerate(parts):
        holed = part.replace(_WORDS, _HOLE)
        if _HOLE in holed and (_BREAKS_SENTENCE.search(holed) or _OPENS_SENTENCE.match(part)):
            counts["sentences_with_templates"] += 1
            parts[index] = ""
    return _without_holes("".join(parts))


def _without_holes(text: str) -> str:
    return text.replace(_HOLE, "").replace(_WORDS, "")


def _untangled(text: str) -> str:
    """Without the tags that never close. Refuses a page with too many other such marks.

    From each of those the parser reads to the end of the page before it gives up.
    """
    opened: defaultdict[str, list[re.Match[str]]] = defaultdict(list)
    for mark in _OPENING_OR_CLOSING.finditer(text):
        name = (mark["tag"] or "").lower()
        if mark[0] in _OPENINGS or mark[0].startswith("</"):
            del opened[name or _OPENINGS[mark[0]]][-1:]
        elif (name in _SINGLE_TAGS and mark["rest"]) or (mark["rest"] or "").endswith("/>"):
            continue
        else:
            opened[(name if mark["rest"] else "<") if name else mark[0][:2]].append(mark)
    unclosed = sorted((mark for marks in opened.values() for mark in marks), key=re.Match.start)
    tags = [mark for mark in unclosed if mark["rest"]]
    work = sum(len(text) - mark.start() for mark in unclosed if not mark["rest"])
    work += sum(len(text) - line.start() for line in _OPEN_HEADING.finditer(text))
    work += sum(len(run) * (run.count("[") - 1) for run in _OPEN_LINKS.findall(text))
    if work > _MAX_REREADINGS * max(len(text), 10_000):
        raise BadMarkup
    parts, done = [], 0
    for mark in tags:  # One without attributes may be a title, as <The Wall> is.
        parts += [text[done : mark.start()], "" if "=" in mark["rest"] else f"&lt;{mark[0][1:]}"]
        done = mark.end()
    return "".join([*parts, text[done:]])


def _render(wikicode: Any) -> str:
    return "".join(map(_render_node, wikicode.nodes)) if wikicode else ""


def _render_node(node: Any) -> str:
    """Unlike the library's `strip_code`, this leaves out footnotes, tables and captions."""
    match type(node).__name__:
        case "Text":
            return node.value
        case "HTMLEntity":
            return node.normalize()
        case "Wikilink" if not _NOT_AN_ARTICLE.match(str(node.title)):
            return _render(node.text or node.title).lstrip(":")
        case "Heading":  # With its marks, by which cleaning knows one that has no body.
            return f"{'=' * node.level} {_render(node.title).strip()} {'=' * node.level}"
        case "ExternalLink":
            return _render(node.title)
        case "Tag" if not _NOT_PROSE.fullmatch(tag := str(node.tag).lower()):
            signs = {"br": "\n", "math": _HOLE, "chem": _HOLE}
            return signs.get(tag) or _SCRIPTS.get(tag, str)(_render(node.contents))
        case "Template":
            return _render_template(node)
    return ""


def _render_template(template: Any) -> str:
    name = re.sub(r"[\s_]|^틀:", "", str(template.name).lower())

    def value(number: int) -> str:
        return _render(template.get(number).value).strip() if template.has(number) else ""

    if _NOTE.fullmatch(name):
        return ""
    if _DATE.fullmatch(name):
        parts = [(value(number), unit) for number, unit in enumerate("년월일", 1)]
        words = " ".join(part.lstrip("0") + unit for part, unit in parts if part.isdigit())
    elif name in _UNITS:
        # A range, as in `1|to|3|km`, has a number in the third place.
        words = "" if value(3)[:1].isdigit() else f"{value(1)} {value(2)}"
    elif name in _SCRIPTS:
        words = _SCRIPTS[name](value(1))
    elif name.startswith("formatnum:"):
        words = _render(template.name).partition(":")[2].strip()
    else:
        place = 1 if _FIRST.fullmatch(name) else 2 if _SECOND.fullmatch(name) else 0
        words = value(place) if place else _SIGNS.get(name, "")
    # A country's code, as in {{KOR}}, gives its name.
    is_inline = template.has(1) or re.fullmatch("[A-Z]{3}", str(template.name))
    return words or (_WORDS if is_inline and "\n" not in template else _HOLE)
