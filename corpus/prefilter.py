"""Finding the few texts, and the few lines, that a rule has to look at.

A gate is a pattern for RE2, which reads a byte in a few nanoseconds however many alternatives there
are. It has no look-around, and its `\\w`, `\\d` and `\\b` know only ASCII. `^` starts any line.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import re2

# For the states of one automaton, which RE2 makes as it meets them. With less it would start over.
_MAX_BYTES = 48 << 20


@cache
def scanner(*gates: str) -> Callable[[bytes], Sequence[int]]:
    """A function that gives the numbers of the gates which UTF-8 text holds, in one pass."""
    patterns = re2.Set.SearchSet(_options())
    # Every text holds the last. A search that fails gives nothing, and then no gate is shut.
    for gate in (*(f"(?m){gate}" for gate in gates), r"\z"):
        patterns.Add(gate)
    patterns.Compile()
    match, every = patterns.Match, range(len(gates) + 1)

    def scan(text: bytes) -> Sequence[int]:
        found = match(text) or every
        return sorted(found)[:-1] if len(found) > 1 else ()

    return scan


def rewrite_lines(gate: str, rewrite: Callable[[str], str], text: str) -> str:
    """Pass the lines that hold `gate` through `rewrite`, without their indentation.

    A line goes if nothing is left of it. The text ends in no line break.
    """
    data, parts, done = text.encode(), [], 0
    while found := _compile(gate).search(data, done):
        start = max(done, data.rfind(b"\n", 0, found.start()) + 1)
        parts.append(data[done:start].decode())
        done = data.find(b"\n", found.start()) + 1 or len(data)
        line = data[start:done].decode().removesuffix("\n")
        words = line.lstrip(" ")
        if left := rewrite(words):
            parts += [line[: len(line) - len(words)], left, "\n"]
    return "".join([*parts, data[done:].decode()]).removesuffix("\n")


@cache
def _compile(gate: str) -> Any:
    return re2.compile(f"(?m){gate}".encode(), _options())


def _options() -> Any:
    options = re2.Options()
    options.max_mem = _MAX_BYTES
    return options
