"""gumun parse."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from gumun.base.errors import require

if TYPE_CHECKING:
    from gumun.parsing.bulk import Output

app = Typer()


class Format(StrEnum):
    conllu = "conllu"
    json = "json"
    csv = "csv"
    tree = "tree"
    html = "html"


class OnError(StrEnum):
    stop = "stop"
    record = "record"


_BY_SUFFIX = {".json": Format.json, ".jsonl": Format.json, ".csv": Format.csv, ".html": Format.html}


@app.command()
def parse(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="Text, plain or compressed. Default: stdin.")
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="A parser's folder. Default: the bundled one.")
    ] = None,
    lines: Annotated[bool, Option("--lines", help="Take each line as one sentence.")] = False,
    format: Annotated[
        Format | None,
        Option(help="Default: by the output's suffix, tree in a terminal, or conllu."),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="May end in .gz. Default: stdout.")
    ] = None,
    workers: Annotated[int, Option(min=1, help="Processes to parse in.")] = 1,
    on_error: Annotated[
        OnError, Option(help="At a bad line, stop, or record it and go on.")
    ] = OnError.stop,
    encoding: Annotated[str, Option(help="For text without a BOM, such as cp949.")] = "utf-8",
    dictionary: Annotated[
        Path | None, Option(metavar="FILE", help="Words to keep whole, one a line.")
    ] = None,
    restore_spaces: Annotated[
        bool, Option("--restore-spaces", help="Find the eojeols of text that lacks spaces.")
    ] = False,
    predicates: Annotated[
        bool, Option("--predicates", help="Add predicates to JSON. CSV always has them.")
    ] = False,
    least_confident: Annotated[
        int | None, Option(metavar="N", min=1, help="Write only the N least confident sentences.")
    ] = None,
) -> None:
    """Parse Korean text into dependency trees.

    \b
    Examples:
      echo '나는 친구가 추천한 책을 읽었다.' | gumun parse
      gumun parse news.txt.gz --workers 4 -o news.conllu
      gumun parse reviews.txt --lines --on-error record -o reviews.jsonl
      gumun parse reviews.txt --dictionary names.txt -o predicates.csv
      gumun parse reviews.txt --least-confident 200 -o to-correct.conllu
    """
    from tqdm import tqdm

    from gumun.base import outputs as files
    from gumun.base.dictionary import NO_WORDS, UserDictionary
    from gumun.parsing import bulk
    from gumun.parsing.formats import FORMATS
    from gumun.parsing.storage.loading import BUNDLED

    files.require_apart(output, filter(None, [file, dictionary]))
    if not file:
        files.require_apart_from_stdin(output)
    on_screen, typed = not output and sys.stdout.isatty(), not file and sys.stdin.isatty()
    by_suffix = _BY_SUFFIX.get(files.content_suffix(output)) if output else None
    kind = _choose_format(format or by_suffix, predicates, on_screen)
    words = UserDictionary.read(dictionary) if dictionary else NO_WORDS
    rendered = None if least_confident else kind
    job = bulk.Job(model or BUNDLED, rendered, not lines, restore_spaces, words)
    outputs = bulk.parse_lines(_read(file, encoding), job, workers=workers, typed=typed)
    render, opening, closing = FORMATS[kind]
    with files.open_text_output(output, keep_partial=True) as stream:
        if output and kind == Format.csv:
            stream.write("\ufeff")  # Or Excel reads the file as CP949.
        stream.write(opening)
        bar = tqdm(outputs, unit=" lines", delay=1, disable=on_screen or typed or None)
        checked = _checked(bar, str(file or "stdin"), on_error)
        if least_confident:
            stream.writelines(map(render, bulk.least_confident(checked, least_confident)))
        else:
            stream.writelines(one.text for one in checked)
        stream.write(closing)


def _choose_format(given: Format | None, predicates: bool, on_screen: bool) -> str:
    if not predicates or given is Format.csv:
        return given or (Format.tree if on_screen else Format.conllu)
    require(given in (None, Format.json), f"{given} cannot hold predicates; use json or csv")
    return "json+predicates"


def _checked(outputs: Iterable["Output"], name: str, on_error: OnError) -> Iterator["Output"]:
    from tqdm import tqdm

    for output in outputs:
        if output.error:
            message = f"{name}, line {output.number}: {output.error}"
            require(on_error is OnError.record, f"{message}, or use --on-error record")
            tqdm.write(message, file=sys.stderr)
        yield output


def _read(file: Path | None, encoding: str) -> Iterator[str]:
    """Lines with their bad bytes marked, so that one bad line need not end the run."""
    from gumun.base.files import blocks, decode, reading, split_lines, unpack

    name = str(file or "stdin")
    with reading(name), file.open("rb") if file else nullcontext(sys.stdin.buffer) as stream:
        for member, content in unpack(stream, name):
            yield from split_lines(decode(blocks(content), encoding), member)
