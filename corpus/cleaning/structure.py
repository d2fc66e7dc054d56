"""A document's structure, which cleaning keeps: paragraph breaks, indentation and fenced code."""

import re
from collections.abc import Iterator, Sequence

from gumun.base.text import normalize

# While the rules run, a block of code is a line of this character and its number. No normalised
# text holds a control character.
CODE = "\x02"
_STAND_IN = re.compile(rf"{CODE}(\d+)")
_FENCE = re.compile(r"[ \t]*+(`{3,}+|~{3,}+)([^`\n]*+)")
_INNER_SPACES = re.compile(r"  (?<=[^ \n]  ) *+")
_BLANK_LINES = re.compile(r"\n\n\n+")
_LAID_OUT = re.compile(r"\n[\n ]")
_LINE_BREAK = re.compile(r"\r\n?")
_HANGUL = re.compile("[가-힣]")


def squeeze_spaces(text: str) -> str:
    return _INNER_SPACES.sub(" ", text) if "  " in text else text


def tidy(text: str) -> str:
    """Normalised prose with single spaces inside its lines, and one blank line at most in a row."""
    if "\n" in (text := squeeze_spaces(text)):
        if " \n" in text:
            text = "\n".join(map(str.rstrip, text.split("\n")))
        if "\n\n\n" in text:
            text = _BLANK_LINES.sub("\n\n", text)
    return text.strip()


def flatten(text: str) -> str:
    """A tidy text without its blank lines and indentation."""
    if "\n" not in text or not _LAID_OUT.search(text):
        return text
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))


def has_fence(text: str) -> bool:
    """One character is found several times sooner than three."""
    return ("`" in text and "```" in text) or ("~" in text and "~~~" in text)


def fenced(lines: Sequence[str]) -> Iterator[range]:
    """The lines of each block of code, with its fences. A fence that never closes opens none."""
    start, opening = 0, ""
    for number, line in enumerate(lines):
        if not (fence := _FENCE.fullmatch(line)):
            continue
        # People draw ~~~ as a flourish, so only the name of a language makes it a fence.
        if not opening and (fence[1][0] == "`" or "a" <= fence[2][:1] <= "z"):
            start, opening = number, fence[1]
        elif opening and fence[1].startswith(opening) and not fence[2].strip():
            yield range(start, number + 1)
            opening = ""


def set_code_aside(text: str) -> tuple[str, list[str]]:
    """Normalised prose with a stand-in for each block of code, and the blocks, tabs and all."""
    if not has_fence(text):
        return normalize(text), []
    lines = _LINE_BREAK.sub("\n", text).removeprefix("\ufeff").split("\n")
    parts, blocks, done = [], list[str](), 0
    for block in fenced(lines):
        before, code = lines[done : block.start], "\n".join(lines[block.start : block.stop])
        parts += [*map(normalize, before), f"{CODE}{len(blocks)}"]
        blocks.append("\t".join(map(normalize, code.rstrip().split("\t"))))
        done = block.stop
    return "\n".join([*parts, *map(normalize, lines[done:])]), blocks


def restore_code(text: str, blocks: Sequence[str]) -> str:
    return _STAND_IN.sub(lambda found: blocks[int(found[1])], text) if blocks else text


def tidy_around_code(text: str) -> str:
    prose, blocks = set_code_aside(text)
    return restore_code(tidy(prose), blocks)


def without_code(text: str) -> str:
    """Of a block of code, only the lines with Hangul stay: a page is judged by what it says."""
    if not has_fence(text):
        return text
    lines = text.split("\n")
    code = {number for block in fenced(lines) for number in block}
    return "\n".join(
        " ".join(line.split()) if number in code else line
        for number, line in enumerate(lines)
        if number not in code or _HANGUL.search(line)
    )
