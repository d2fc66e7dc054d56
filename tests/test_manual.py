"""The manual's links resolve, and its reference covers every command, option and param."""

import re
from dataclasses import fields, is_dataclass
from typing import get_args, get_type_hints
from urllib.parse import unquote

import pytest
from building import ROOT
from markdown_it import MarkdownIt
from typer.main import get_command

from gumun.cli import app
from gumun.flows.config.params import Params

REFERENCE = ROOT / "docs/reference.md"
PAGES = [
    *sorted(ROOT.glob("*.md")),
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("gumun/base/**/*.md")),
    *sorted(ROOT.glob("parsing/**/*.md")),
]
MARKDOWN = MarkdownIt().enable("table")


def relative_links(text):
    """The path and the anchor of each link or image. The path is empty within a page."""
    for block in MARKDOWN.parse(text):
        for token in block.children or ():
            target = token.attrGet("href") or token.attrGet("src")
            if target and not re.match(r"\w+:", target):
                yield unquote(target).partition("#")[::2]


def anchors(page):
    """As GitHub makes them from headings."""
    tokens = MARKDOWN.parse(page.read_text("utf-8"))
    titles = (tokens[n + 1].content for n, one in enumerate(tokens) if one.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def sections():
    """The reference's text under each heading."""
    parts = re.split(r"^##+ (.*)\n", REFERENCE.read_text("utf-8"), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def row_of(name, section):
    """The one row of the section's table whose first cell has `name`."""
    rows = [line for line in sections()[section].splitlines() if line.startswith("|")]
    found = [row for row in rows if f"`{name}`" in row.split("|")[1]]
    assert len(found) == 1, f"give {name} one row under {section} in docs/reference.md"
    return found[0]


def keys_of(kind):
    if is_dataclass(kind):
        yield from (field.name for field in fields(kind))
    for inner in get_type_hints(kind).values() if is_dataclass(kind) else get_args(kind):
        yield from keys_of(inner)


def commands(group, *words):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, *words, name)
        elif not command.hidden:
            yield " ".join([*words, name]), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page):
    for path, anchor in relative_links(page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_manual_names_every_param():
    """A section's keys are under its heading in the reference, or on a page its row links to."""
    kinds, count = get_type_hints(Params), 0
    for name in Params.model_fields:
        row, keys = row_of(name, "params.yaml"), set(keys_of(kinds[name]))
        texts = [text for title, text in sections().items() if name in re.findall(r"\w+", title)]
        texts += [(REFERENCE.parent / path).read_text("utf-8") for path, _ in relative_links(row)]
        assert not keys - set(re.findall(r"`(\w+)`", "".join(texts))), name
        count += len(keys)
    assert count > 100


def test_the_reference_lists_every_command_with_exactly_its_options():
    found = dict(commands(get_command(app)))
    assert len(found) > 20
    for name, command in found.items():
        flags = {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}
        listed = set(re.findall(r"`(--[\w-]+)`", row_of(name, "Commands")))
        assert listed == {flag for flag in flags if flag.startswith("--")}, name
