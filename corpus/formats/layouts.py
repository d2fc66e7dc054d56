"""Where the text lies in nested JSON, told from the start of the file."""

import json
import re
from collections import Counter
from contextlib import suppress

from gumun.corpus.formats.fields import TEXT_NAMES, body_name, find_key

LAYOUTS = {
    "modu": "document[].{paragraph,utterance,sentence}[].form",
    "aihub": "SJML.text[].{title,content}",
}
_TOKEN = re.compile(r'"((?:[^"\\]++|\\.)*+)(?:"\s*+(:)?|\\?\Z)|[\[\]{}]', re.DOTALL)
_OWN_FIELD = re.compile(r"(?:[^\[]*\[\]\.)?[^.]+")
_DEEPEST = 12


def string_paths(head: str) -> Counter[str]:
    """The paths that lead to strings, each with the number of its characters."""
    paths = Counter[str]()
    steps: list[str] = []
    for token in _TOKEN.finditer(head):
        text = token[1]
        if text is None:
            if token[0] in "[{":
                steps.append("[]" if token[0] == "[" else "")
            elif steps:
                steps.pop()
        elif steps and len(steps) <= _DEEPEST:
            with suppress(ValueError):
                text = json.loads(f'"{text}"', strict=False) if "\\" in text else text
            if not token[2]:
                paths["".join(steps).lstrip(".")] += len(text)
            elif steps[-1] != "[]":
                # pandas, among others, writes a list as an object with numbers for keys.
                steps[-1] = ".[]" if text.isdigit() else f".{text}"
    return Counter({path.replace(".[]", "[]"): length for path, length in paths.items()})


def usual_path(paths: Counter[str]) -> str | None:
    """The path of the text; None if there is none, or if a choice would leave much text behind."""
    if any(path.startswith("SJML.") for path in paths):
        return LAYOUTS["aihub"]
    if any(path.startswith("document[].") and path.endswith("[].form") for path in paths):
        return LAYOUTS["modu"]
    name = find_key(tuple(map(_name, paths)), TEXT_NAMES)
    if not name:
        return "[]" if list(paths) == ["[]"] else None
    parent = _parent(max((path for path in paths if _name(path) == name), key=paths.__getitem__))
    name = body_name({_name(p): n for p, n in paths.items() if _parent(p) == parent}) or name
    named = sorted((path for path in paths if _name(path) == name), key=lambda path: -paths[path])
    best, longest = named[0], max(paths, key=paths.__getitem__)
    # Such as the answers to questions, beside the passage that they are cut from.
    is_annotation = not _OWN_FIELD.fullmatch(best) and _parent(best) != _parent(longest)
    if is_annotation and paths[longest] > 2 * paths[best]:
        return longest if find_key((_name(longest),), TEXT_NAMES) else None
    # Such as `train[].text` and `test[].text`.
    twins = [path for path in named[1:] if path.count(".") == best.count(".")]
    return None if 10 * sum(paths[path] for path in twins) > paths[best] else best


def by_length(paths: Counter[str]) -> list[str]:
    return [path for path, _ in paths.most_common()]


def _name(path: str) -> str:
    return path.removesuffix("[]").rpartition(".")[2]


def _parent(path: str) -> str:
    return path.rpartition(".")[0]
