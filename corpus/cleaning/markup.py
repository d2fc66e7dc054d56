"""What extractors leave behind of HTML, wikitext, Markdown and reStructuredText."""

import html
import re

from gumun.base.text import normalize
from gumun.corpus.cleaning.cuts import Rule, Tally

# Known names only: Korean puts titles in angle brackets, as in <기생충> and <The Wall>.
_TAGS = (
    "a|b|i|u|s|em|strong|span|font|small|big|sub|sup|center|img|ul|ol|dl|dt|dd|table|thead|tbody"
    "|td|th|blockquote|code|pre|tt|ins|del|abbr|ruby|rb|rt|rp|html|head|body|meta|link|iframe"
    "|figure|figcaption|section|article|ref|references|nowiki|poem|onlyinclude|includeonly"
    "|noinclude|templatestyles|gallery|chem|math|mapframe|syntaxhighlight|source"
)
_ATTRIBUTES = r"(?:\s+[\w:-]+\s*=[^<>]*+)?\s*/?>"
_FILES = "파일|그림|분류|File|Image|Category"
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]\w{1,9});")
_TEMPLATE = ("{{", r"\{\{[^{}]*+\}\}", "")
# Outside a wiki, double braces and brackets are code, unless they are written as a wiki's are.
_WIKITEXT = re.compile(
    r"\{\{(?:[가-힣]|[A-Za-z][\w -]*+\|)|\[\[[^\[\]\n'\"]*[가-힣]|'{3}[가-힣]|\n\{\|"
)

Step = tuple[str, re.Pattern[str], str]


def _compile(*steps: tuple[str, str, str]) -> list[Step]:
    return [(trigger, re.compile(pattern), new) for trigger, pattern, new in steps]


# A step runs only on text that holds its trigger. Each pattern stops at the next opening mark or
# at a bound, so that marks which never close cost linear time. "\n" stands for a line's start.
_HTML = _compile(
    ("\n---\n", r"\A\n---\n[^\n:]{1,40}:.*\n(?:.*\n){0,60}?---\n", "\n"),
    ("<!--", r"(?s)<!--(?:(?!<!--).)*?-->", ""),
    ("</", r"(?is)<(ref|script|style|math|chem|score)\b[^<>]*+(?<!/)>(?:(?!<\1).)*?</\1>", ""),
    ("<", rf"(?i)</?(?:br|p|div|li|tr|hr|h[1-6]){_ATTRIBUTES}", "\n"),
    ("<", rf"</?(?:{_TAGS}){_ATTRIBUTES}|</?(?=[A-Z]{{2}})(?:{_TAGS.upper()}){_ATTRIBUTES}", ""),
    ("<templatestyles", r"<templatestyles[ -;=?-~]*>?", ""),
)
_WIKI = _compile(
    *[_TEMPLATE] * 3,
    ("{{", r"\{\{[^\n{]*\|.*|\{\{", ""),
    ("}}", r"\}\}", ""),
    ("[[", rf"\[\[(?!(?:{_FILES}):)(?:[^\[\]|]*+\|)?([^\[\]]*+)\]\]", r"\1"),
    ("[[", rf"\[\[(?:{_FILES}):[^\[\]\n]*+(?:\]\])?", ""),
    ("''", r"'''?([^'\n]++)'''?", r"\1"),
    ("|", r"\n *(?:\{\||\||![^\n|]*\|).*", ""),
)
_PLAIN = _compile(
    ("__", r"__(?:NO|FORCE)?(?:TOC|EDITSECTION|INDEX)__|__목차\w{0,4}__", ""),
    ("\n|", r"\n\|(?:[^\n|=]*+[|=].*|[-}].*)", ""),
    ("\n=", r"\n={2,6} *([^=\n]++)={2,6}", r"\n\1"),
    ("\n#", r"\n#{1,6} ", "\n"),
    ("```", r"\n *```.*", ""),
    ("](", r"!\[[^\[\]\n]*+\]\([^()\s]*+\)", ""),
    ("](", r"\[([^\[\]\n]++)\]\((?:https?:|[./#])[^()\s]*+\)", r"\1"),
    ("`", r"(?::[a-z]{1,12}){1,2}:`[~!.]?([^`<\n]++)(?:<[^`\n]*+)?`", r"\1"),
    ("`", r"`([^`<\n]++)<[^`\n]*+`__?", r"\1"),
    ("`", r"``?([^`\n]++)``?_{0,2}", r"\1"),
    ("**", r"\*\*(?<!\*\*\*)(?<!\w\*\*)([^*\s][^*\n]*+)\*\*", r"\1"),
    ("*", r"\*(?<![\w*]\*)([A-Za-z_][\w -]*+)\*", r"\1"),
    ("\\", r"\\(?<!\\\\)(?: (?=[가-힣])|(?=[가-힣.*_()\[\]#~<>-]))", ""),
    ("\n* ", r"\n\* ", "\n"),
    ("\n- ", r"\n- ", "\n"),
)
# The triggers of the steps that remove marks and no word.
_MARKS_ONLY = {"<", "}}", "\\", "\n#", "\n* ", "\n- "}
_TRIGGERS = sorted({"&", *(trigger for trigger, _, _ in (*_HTML, *_WIKI, *_PLAIN))})
_GATE = "|".join("^" * (t[0] == "\n") + re.escape(t.strip("\n")) for t in _TRIGGERS)


def _strip(text: str, tally: Tally) -> str:
    if "&" in text:
        text = normalize(_ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text))
    text = _run(_HTML, "\n" + text, tally)
    unpaired = ("{{" in text and "}" not in text) or ("}}" in text and "{" not in text)
    if tally.wiki or unpaired or _WIKITEXT.search(text):
        text = _run(_WIKI, text, tally)
    return _run(_PLAIN, text, tally).removeprefix("\n")


def _run(steps: list[Step], text: str, tally: Tally) -> str:
    for trigger, pattern, new in steps:
        if trigger not in text:
            continue
        if new in ("", "\n") and trigger not in _MARKS_ONLY:
            text = tally.remove(pattern, text, new)
        elif first := pattern.search(text):
            # Where no word is lost, one example is note enough.
            tally.note(first[0])
            text = pattern.sub(new, text)
    return text


MARKUP = Rule("markup", "strip_markup", _GATE, _strip)
