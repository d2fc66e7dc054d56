"""Namuwiki's markup, which comes as the text of JSON, Parquet or plain files."""

import html
import re
from collections.abc import Sequence

_LINK = re.compile(r"\[\[[^\[\]\n]{0,200}[가-힣][^\[\]\n]{0,200}\]\]")
_MARK = re.compile(
    r"(?m)\[(?:목차\]|각주\]|br\]|\* |include\()|\{\{\{[#+]|^\|\||'''[가-힣\[]|^=+#? .{1,200} #?=+$"
)
_MACROS = "include|youtube|kakaotv|navertv|nicovideo|vimeo|anchor|math|pagecount|age|dday"
_NOT_PROSE = re.compile(
    r"(?im)^(?:#redirect|#넘겨주기|##|-{4,}$).*"
    r"|\[(?:목차|각주|tableofcontents|footnote|clearfix|date|datetime)\]"
    rf"|\[(?:{_MACROS})\([^\n]{{0,2000}}?\)\]"
    # What is struck out is an aside, and mostly a joke.
    r"|~~[^\s~][^\n~]{0,500}~~|(?<![\w-])--[^\s-][^\n]{0,500}?--"
)
_TABLE = re.compile(r"(?m)^[ \t]*\|\|(?:.*\|\|[ \t]*$|(?:.*\n){1,50}?.*\|\|[ \t]*$|.*)")
_BRACKET = re.compile(r"(\{\{\{|\}\}\}|\[|\])")
_NOT_AN_ARTICLE = re.compile(r"(?i)(?:파일|분류|틀|file|category):|https?://[^|]*$")
_STYLE = re.compile(r"#!(?:wiki|folding)[^\n]*\n?|[+-][1-5]\s|#[\w#,]+\s")
_RUBY = re.compile(r"\[ruby\(([^,\[\]]*),[^\[\]]*\]")
_LINE_MARKS = re.compile(r"(?m)^(?:[ \t]*(?:>+|\*)| +[1aAiI]\.(?:#\d+)?) ?|^=+#? | #?=+$")
_EMPHASIS = re.compile(r"'{2,3}|__|\^\^(?=\w)|(?<=\w)\^\^|,,")
_DEEPEST = 20


def is_namuwiki(texts: Sequence[str]) -> bool:
    """Whether most of a file's first text has such marks, and both links and others occur."""
    if not any("[[" in text for text in texts):
        return False
    marked = plain = 0
    links = marks = False
    for text in texts:
        link = "[[" in text and bool(_LINK.search(text))
        mark = bool(_MARK.search(text))
        links, marks = links or link, marks or mark
        if link or mark:
            marked += len(text)
        else:
            plain += len(text)
    return links and marks and marked >= plain


def namuwiki_text(text: str) -> str:
    """The prose, without tables, footnotes, macros and what is struck out."""
    text = _RUBY.sub(r"\1", _NOT_PROSE.sub("", text)).replace("[br]", "\n")
    text = _TABLE.sub("", _unnest(text))
    return html.unescape(_EMPHASIS.sub("", _LINE_MARKS.sub("", text)))


def _unnest(text: str) -> str:
    """Links, footnotes and blocks hold one another, so they are rendered from the inside out."""
    stack: list[list[str]] = [[""]]
    for token in _BRACKET.split(text):
        opening = stack[-1][0]
        if token in ("[", "{{{") and len(stack) < _DEEPEST:
            stack.append([token])
        elif (opening, token) in (("[", "]"), ("{{{", "}}}")):
            inside = "".join(stack.pop()[1:])
            stack[-1].append(_bracketed(inside) if token == "]" else _block(inside))
        else:
            stack[-1].append(token)
    return "".join(token for level in stack for token in level)


def _bracketed(inside: str) -> str:
    if inside.startswith("*"):
        return ""
    if not (inside.startswith("[") and inside.endswith("]")):
        return f"[{inside}]"
    target, _, label = (link := inside[1:-1]).partition("|")
    return "" if _NOT_AN_ARTICLE.match(link) else label or target.partition("#")[0].lstrip(":./")


def _block(inside: str) -> str:
    if style := _STYLE.match(inside):
        return inside[style.end() :]
    return "" if inside.startswith("#!") else inside
