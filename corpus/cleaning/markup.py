"""The marks of HTML, wikitext, Markdown and reStructuredText, in text that is written in them.

A file's suffix or format says which it is. Where nothing does, the text itself must show a sign
that only that language has: Korean hides a name as **시, and quotes a title as `봄날'.
"""

import html
import re
from collections.abc import Callable

from gumun.base.text import normalize
from gumun.corpus.cleaning.cuts import Rule, Tally
from gumun.corpus.cleaning.structure import CODE
from gumun.corpus.formats.superscripts import subscript, superscript

# Known names only: Korean puts titles in angle brackets, as in <기생충> and <The Wall>.
_BLOCK_TAGS = "p|div|li|tr|hr|h[1-6]"
_TAGS = (
    "a|b|i|u|s|em|strong|span|font|small|big|sub|sup|center|img|ul|ol|dl|dt|dd|table|thead|tbody"
    "|td|th|blockquote|code|pre|tt|ins|del|abbr|ruby|rb|rt|rp|html|head|body|meta|link|iframe"
    "|figure|figcaption|section|article|ref|references|nowiki|poem|onlyinclude|includeonly"
    "|noinclude|templatestyles|gallery|chem|math|mapframe|syntaxhighlight|source|kbd|mark|time"
    "|details|summary"
)
_ATTRIBUTES = r"(?:\s++[\w:-]++\s*+=[^<>]*+)?\s*+/?>"
_FILES = "파일|그림|분류|File|Image|Category"
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]\w{1,9});")
_ROLE = r"(?::[a-z]{1,12}){1,2}:"
_TEMPLATE = ("{{", r"\{\{[^{}]*+\}\}", "")
_FRONT_MATTER = re.compile(r"---\n[^\n:]{1,40}:.*\n(?:.*\n){0,200}?---\n")
_TITLE = re.compile(r"""(?m)^title: ["']?(.+?)["']?$""")

_SIGN_OF_HTML = re.compile(
    rf"(?i)<(?:/(?:{_TAGS}|{_BLOCK_TAGS}|script|style)>|br ?/?>(?![은는을를이가] | ?태그)|!--"
    rf"|(?:{_TAGS}|{_BLOCK_TAGS}) [\w:-]++ ?=)"
)
_SIGN_OF_WIKITEXT = re.compile(
    r"\{\{(?:[가-힣][^{}|\n]*+\||[A-Za-z][\w -]*+\|[^{}|=\n]*+=)|\n\{\||'''[가-힣][^'\n]*+'''"
    rf"|\[\[(?:(?:{_FILES}):|[^\[\]|\n]++\|[^\[\]\n'\"]*[가-힣])"
)
_SIGN_OF_RST = re.compile(r":`(?<=[a-z]:`)[^`\n]++`|>`_|``[!-_a-~][ -_a-~]*+``")
_MARKDOWN_LINK = re.compile(r"\]\((?:https?:|[./#])[^()\s]*+\)")
_MARKDOWN_HEADING = re.compile(r"\n#{2,6} .*+(?<!#)\n")

_CODE_SPAN = re.compile(r"(``?+)([^`\n]++)\1")
# In a span of code, control characters stand for the marks until the other steps are done.
_MARKS, _HIDDEN = "<>&*\\[]{}", "".join(map(chr, range(0x10, 0x19)))
_HIDE, _SHOW = str.maketrans(_MARKS, _HIDDEN), str.maketrans(_HIDDEN, _MARKS)
_HIDDEN_RUN = re.compile(f"[{_HIDDEN}]+")
# A picture's description stays, if it is long enough to say something.
_DESCRIPTION = r"(?=[^\"\]\n]{0,100}[가-힣])([^\"\[\]<>\n]{20,}+)"
_DESCRIBED_PICTURE = re.compile(
    rf"!\[{_DESCRIPTION}\]\([^()\n]*+\)|<\w++ [^<>]*?\b(?:alt|caption)=\"{_DESCRIPTION}\"[^<>]*+>"
)
_CLOSED_COMPONENT = re.compile(r"</([A-Z]\w*+)>")
_COMPONENT = re.compile(r"</?([A-Z]\w*+)( [a-z][^<>]*+| ?/)?>")

Replacement = str | Callable[[re.Match[str]], str]
Step = tuple[str, re.Pattern[str], Replacement]


def _compile(*steps: tuple[str, str, Replacement]) -> list[Step]:
    return [(trigger, re.compile(pattern), new) for trigger, pattern, new in steps]


# A step runs only on text that holds its trigger. Each pattern stops at the next opening mark or
# at a bound, so that marks which never close cost linear time. "\n" stands for a line's start.
_HTML = _compile(
    ("<!--", r"(?s)<!--(?:(?!<!--).)*?-->", ""),
    ("</", r"(?is)<(ref|script|style|math|chem|score)\b[^<>]*+(?<!/)>(?:(?!<\1).)*?</\1>", ""),
    ("<sup>", r"<sup>([^<>\n]{1,100}+)</sup>", lambda found: superscript(found[1])),
    ("<sub>", r"<sub>([^<>\n]{1,100}+)</sub>", lambda found: subscript(found[1])),
    ("<", rf"(?i)</?br{_ATTRIBUTES} *+\n?", "\n"),
    ("<", rf"(?i)(?:</?(?:div|li|tr){_ATTRIBUTES}\s*+)++", "\n"),
    ("<", rf"(?i)</?(?:{_BLOCK_TAGS}){_ATTRIBUTES} *+", "\n"),
    ("</t", r"</t[dh]>", " "),
    ("<", rf"</?(?:{_TAGS}){_ATTRIBUTES}|</?(?=[A-Z]{{2}})(?:{_TAGS.upper()}){_ATTRIBUTES}", ""),
    ("<templatestyles", r"<templatestyles[ -;=?-~]*>?", ""),
)
_WIKITEXT = _compile(
    *[_TEMPLATE] * 3,
    ("{{", r"\{\{[^\n{]*\|.*|\{\{", ""),
    ("}}", r"\}\}", ""),
    ("[[", rf"\[\[(?!(?:{_FILES}):)(?:[^\[\]|]*+\|)?([^\[\]]*+)\]\]", r"\1"),
    ("[[", rf"\[\[(?:{_FILES}):[^\[\]\n]*+(?:\]\])?", ""),
    ("''", r"'''?([^'\n]++)'''?", r"\1"),
    ("|", r"(?m)^ *+(?:\{\||\||![^\n|]*\|).*", ""),
    ("__", r"__(?:NO|FORCE)?(?:TOC|EDITSECTION|INDEX)__|__목차\w{0,4}__", ""),
    ("\n=", r"\n={2,6} *+([^=\n]++)={2,6}", r"\n\1"),
)
_EMPHASIS = _compile(
    ("*", r"\*(?<![\w*\\]\*)([^*\s][^*\n]*+)(?<! )\*(?!\*)", r"\1"),
    ("**", r"\*\*(?<![\w*]\*\*)([^*\s][^*\n]*+)(?<! )\*\*", r"\1"),
    ("\\", r"\\(?<!\\\\)(?: (?=[가-힣])|(?=[가-힣.*_()\[\]#~<>-]))", lambda _: ""),
)
_MARKDOWN = _compile(
    ("{", r"\{/\*[^{}\n]*+\}|\{#[\w-]++\}", ""),
    ("\n#", r"\n#{1,6} ", "\n"),
    ("](", r"!\[[^\[\]\n]*+\]\([^()\n]*+\)", ""),
    ("](", r"\[([^\[\]\n]++)\]\([!-'*-~](?:[^()\s]|\([^()\s]*+\))*+(?: \"[^\"\n]*+\")?\)", r"\1"),
)
_RST = _compile(
    ("`", rf"{_ROLE}`[~!.]?([^`<\n]++)(?:<[^`\n]*+)?`", r"\1"),
    ("`", r"`([^`<\n]++)(?:<[^`\n]*+)?`__?", r"\1"),
)
_GATE = r"[&<`*\\]|\{[{/#|]|\}\}|\[\[|\]\(|''|__|^ *[#=|!]|\|\||^---"


def is_markdown(text: str, tally: Tally) -> bool:
    """A comment in the code of a reStructuredText page can look like a heading."""
    if tally.markup:
        return tally.markup == "markdown"
    return bool(
        CODE in text
        or _FRONT_MATTER.match(text)
        or ("](" in text and _MARKDOWN_LINK.search(text))
        or ("##" in text and _MARKDOWN_HEADING.search(f"\n{text}") and not _is_rst(text, tally))
    )


def is_wikitext(text: str, tally: Tally) -> bool:
    return tally.wiki or bool(not tally.markup and _SIGN_OF_WIKITEXT.search(text))


def _is_rst(text: str, tally: Tally) -> bool:
    if tally.markup:
        return tally.markup == "rst"
    return "`" in text and bool(_SIGN_OF_RST.search(text))


def _strip(text: str, tally: Tally) -> str:
    if tally.markup == "plain":
        return text
    markdown, rst, noted = is_markdown(text, tally), _is_rst(text, tally), len(tally.removed)
    if markdown:
        text = _without_front_matter(text, tally)
    if rst:
        text = _run(_RST, text, tally)
    if has_code := (markdown or rst) and "`" in text:
        text = _run([("`", _CODE_SPAN, lambda found: found[2].translate(_HIDE))], text, tally)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: normalize(html.unescape(f"&{entity[1]};")), text)
    if markdown:
        text = _without_components(_run([("", _DESCRIBED_PICTURE, r"\1\2")], text, tally), tally)
    steps = [
        *(_HTML if tally.wiki or ("<" in text and _SIGN_OF_HTML.search(text)) else ()),
        *(_WIKITEXT if is_wikitext(text, tally) else ()),
        *(_MARKDOWN if markdown else ()),
        *(_EMPHASIS if markdown or rst else ()),
    ]
    text = _run(steps, "\n" + text, tally).removeprefix("\n")
    tally.removed[noted:] = [note.translate(_SHOW) for note in dict.fromkeys(tally.removed[noted:])]
    return _HIDDEN_RUN.sub(lambda found: found[0].translate(_SHOW), text) if has_code else text


def _without_front_matter(text: str, tally: Tally) -> str:
    """Its title stays, unless the page repeats that as a heading."""
    if not (found := _FRONT_MATTER.match(text)):
        return text
    matter, body, title = found[0], text[found.end() :], _TITLE.search(found[0])
    if not title or f"# {title[1]}" in body:
        tally.note(matter)
        return body
    tally.note(matter.replace(f"{title[0]}\n", ""))
    return f"{title[1]}\n\n{body}"


def _without_components(text: str, tally: Tally) -> str:
    """The tags of MDX, which unlike <The Wall> are closed or have attributes."""
    closed = set(_CLOSED_COMPONENT.findall(text))
    return tally.remove(
        _COMPONENT, text, where=lambda tag: tag[1] in closed or set(tag[2] or "") & {"=", "/"}
    )


def _run(steps: list[Step], text: str, tally: Tally) -> str:
    for trigger, pattern, new in steps:
        if trigger not in text:
            continue
        if new == "":
            text = tally.remove(pattern, text)
        elif first := pattern.search(text):
            # Where no word is lost, one example is note enough.
            tally.note(first[0])
            text = pattern.sub(new, text)
    return text


MARKUP = Rule("markup", "strip_markup", _GATE, _strip)
