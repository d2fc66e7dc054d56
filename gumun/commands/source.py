"""gumun source."""

import sys
from typing import Annotated, Any

from typer import Argument, Option, Typer

app = Typer(help="Add, try, check, remove and list the corpus's sources.", no_args_is_help=True)

_PREVIEW_CHARACTERS = 160


@app.command()
def add(
    name: Annotated[str, Argument(metavar="NAME", help="Letters, digits, - and _.")],
    location: Annotated[
        str, Argument(metavar="LOCATION", help="A path, glob or URL: https://, s3://, hf:// ...")
    ],
    format: Annotated[str, Option(help="Such as jsonl, csv, html, warc or pdf.")] = "auto",
    encoding: Annotated[str, Option(help="For files without a BOM, such as cp949.")] = "utf-8",
    text_field: Annotated[
        str | None, Option(help="The text's column, or a path such as 'data[].body'.")
    ] = None,
    url_field: Annotated[
        str | None, Option(help="The column of each document's URL, for takedowns.")
    ] = None,
    licence: Annotated[
        str | None, Option("--licence", "--license", help="Goes on the cards of the models.")
    ] = None,
    restricted: Annotated[
        bool, Option("--restricted", help="Keep its text out of reports and pushes.")
    ] = False,
    max_bytes: Annotated[int | None, Option(help="Read only so much text.")] = None,
    sha256: Annotated[str | None, Option(help="The checksum of a file fetched by HTTP.")] = None,
    subset: Annotated[str | None, Option(help="Of a Hugging Face dataset.")] = None,
    split: Annotated[str, Option(help="Of a Hugging Face dataset.")] = "train",
    metadata: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Keep this too. Repeat it, or give a,b.")
    ] = None,
    step: Annotated[
        str | None, Option(metavar="FILE.py:NAME", help="Your function to rewrite or drop text.")
    ] = None,
) -> None:
    """Add a source to params.yaml, lock its files, and show its first documents.

    \b
    Examples:
      gumun source add news 'crawl/**/*.jsonl.gz' --text-field body --licence 'CC BY 4.0'
      gumun source add books s3://bucket/books/ --encoding cp949
      gumun source add posts posts.csv --metadata date,category --step steps.py:tidy
    """
    from gumun.corpus.settings import Source
    from gumun.flows.system.locks import WORKSPACE, exclusive
    from gumun.flows.workspace.sources import add_source

    how: dict[str, Any] = {"format": format, "encoding": encoding, "text_field": text_field}
    which: dict[str, Any] = {"sha256": sha256, "subset": subset, "split": split}
    columns = (name.strip() for given in metadata or () for name in given.split(","))
    how |= {
        "metadata": tuple(dict.fromkeys(filter(None, columns))),
        "step": step,
        "url_field": url_field,
    }
    new = Source(
        location, licence=licence, restricted=restricted, max_bytes=max_bytes, **how, **which
    )
    with exclusive(WORKSPACE):
        first = add_source(name, new)
    for document in first:
        verdict = f" (would be dropped: {document.dropped})" if document.dropped else ""
        text = document.text[:_PREVIEW_CHARACTERS].replace("\n", " ")
        print(f"{document.id}{verdict}\n  {text}")
    print(f"Added {name}. Next: gumun flow refresh, or dvc repro", file=sys.stderr)


@app.command("try")
def try_source(
    which: Annotated[
        str, Argument(metavar="NAME_OR_LOCATION", help="A source, or a path, glob or URL.")
    ],
    documents: Annotated[int, Option(min=1, help="The size of the sample.")] = 500,
    examples: Annotated[int, Option(min=0, help="The most to show for each rule.")] = 3,
    seed: Annotated[int, Option(help="Another number draws another sample.")] = 0,
    format: Annotated[str | None, Option(help="As for `source add`.")] = None,
    encoding: Annotated[str | None, Option(help="As for `source add`.")] = None,
    text_field: Annotated[str | None, Option(help="As for `source add`.")] = None,
) -> None:
    """Clean a random sample, and show what each rule would drop, cut and mask. Stores nothing.

    \b
    Examples:
      gumun source try news --examples 10
      gumun source try 'crawl/*.jsonl.gz' --text-field body
    """
    from dataclasses import replace

    from gumun.base.errors import reading_data
    from gumun.base.personal.identifiers import mask_identifier
    from gumun.commands.explain import shorten
    from gumun.corpus.blocklist.screen import Screen
    from gumun.corpus.cleaning.preview import is_given_on_application
    from gumun.corpus.cleaning.trial import draw_sample, try_cleaning
    from gumun.corpus.settings import DedupSettings, Source
    from gumun.flows.config import layout
    from gumun.flows.config.params import load_params
    from gumun.flows.versions.corpus.stats import counted
    from gumun.flows.versions.restriction import Restrictions

    params = load_params() if layout.PARAMS.exists() else None
    known = params.sources.get(which) if params else None
    how: dict[str, Any] = {"format": format, "encoding": encoding, "text_field": text_field}
    source = replace(known or Source(which), **{key: how[key] for key in how if how[key]})
    restricted = source.restricted or bool(params and Restrictions.read().covers(source.location))
    similarity = (params.dedup if params else DedupSettings()).similarity
    screen = Screen.read(layout.BLOCKLIST, similarity, layout.CACHE)
    with reading_data(which, restricted=restricted, command="gumun source try"):
        restricted = restricted or (not known and is_given_on_application(source))
        sample = draw_sample(source, documents, seed)
        trial = try_cleaning(which if known else "", source, sample.documents, screen)

    drawn_from = "all" if sample.is_whole else "the first few seconds' reading:"
    print(f"A sample of {counted(trial.documents, 'document')}, from {drawn_from} {sample.read:,}.")
    shares = trial.kept / trial.documents, trial.bytes_kept / max(1, trial.bytes_read)
    print(
        f"Kept: {trial.kept:,} ({shares[0]:.1%}), with {shares[1]:.1%} of the bytes that were read."
    )
    if restricted and not sys.stdout.isatty():
        print("Its text is restricted, so examples are shown only in a terminal.")
        examples = 0
    for (action, rule), effect in trial.effects.items():
        size = f", {counted(effect.bytes, 'byte')}" if effect.bytes > 0 else ""
        share = effect.documents / trial.documents
        print(f"\n{action} {rule}: {counted(effect.documents, 'document')} ({share:.1%}){size}")
        for document_id, text in list(effect.examples.items())[:examples]:
            print(f"  {shorten(mask_identifier(document_id).lstrip('/'))}\n    {shorten(text)}")


@app.command()
def check(name: Annotated[str, Argument(metavar="NAME")]) -> None:
    """Read and clean a source's present files, and keep nothing. Shows a failure's details."""
    from gumun.corpus.cleaning.preview import read_through
    from gumun.corpus.sources.lock import require_known
    from gumun.flows.config.params import load_params
    from gumun.flows.versions.corpus.stats import counted

    require_known([name], sources := load_params().sources)
    print(f"Read {counted(read_through(name, sources[name]), 'document')} of {name}.")


@app.command()
def remove(name: Annotated[str, Argument(metavar="NAME")]) -> None:
    """Remove a source. Its text leaves the corpus at the next build."""
    from gumun.flows.system.locks import WORKSPACE, exclusive
    from gumun.flows.workspace.sources import remove_source

    with exclusive(WORKSPACE):
        remove_source(name)
    print(f"Removed {name}. Next: gumun flow refresh, or dvc repro", file=sys.stderr)


@app.command("list")
def list_sources() -> None:
    """List the sources, tab-separated: name, locked files, their bytes, licence, location."""
    from gumun.corpus.sources.lock import read_lock
    from gumun.flows.config import layout
    from gumun.flows.config.params import load_params
    from gumun.flows.versions.corpus.stats import counted

    lock = read_lock(layout.SOURCES_LOCK)
    for name, settings in load_params().sources.items():
        files = lock[name].files if name in lock else ()
        size = sum(file.bytes or 0 for file in files)
        licence = (settings.licence or "-") + " (restricted)" * settings.restricted
        counts = (counted(len(files), "file"), counted(size, "byte"))
        print(name, *counts, licence, settings.location, sep="\t")
