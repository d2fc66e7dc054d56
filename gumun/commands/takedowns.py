"""gumun corpus block, blocked, unblock and purge."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from gumun.base.errors import Interrupted, require

app = Typer()


@app.command()
def block(
    ids: Annotated[list[str] | None, Option("--id", help="As `corpus export` shows it.")] = None,
    urls: Annotated[list[str] | None, Option("--url", help="A document's address.")] = None,
    sites: Annotated[
        list[str] | None, Option("--site", help="A domain with its subdomains, or HOST/FOLDER.")
    ] = None,
    texts: Annotated[
        list[str] | None, Option("--text", help="A document, a passage, or a name and number.")
    ] = None,
    files: Annotated[
        list[Path] | None, Option("--text-file", help="The same, from a file.")
    ] = None,
    reason: Annotated[str, Option(help="For the record, such as a ticket's number.")] = "",
    future: Annotated[
        bool, Option("--future", help="Record a request even if nothing matches it yet.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would be blocked.")] = False,
) -> None:
    """Keep documents and their near copies out of every later build. Options may be repeated.

    Each value is one request. The documents' ids go to stdout, and each result to stderr.

    \b
    Example:
      gumun corpus block --url https://example.org/post/7 --reason 'ticket 41' --dry-run
    """
    from gumun.base.files import read_lines
    from gumun.corpus.takedown.block import block, list_documents, tell
    from gumun.flows.config import layout
    from gumun.flows.config.params import load_params
    from gumun.flows.system.locks import WORKSPACE, exclusive, wait_for_dvc
    from gumun.flows.versions.corpus.stats import counted
    from gumun.flows.versions.corpus.takedown import cleaned_corpus

    params, seen = load_params(), set[str]()
    texts = [*(texts or ()), *("\n".join(read_lines(file)) for file in files or ())]
    named = {"ids": ids or (), "urls": urls or (), "sites": sites or (), "texts": texts}
    with nullcontext() if dry_run else exclusive(WORKSPACE):
        corpus = cleaned_corpus(params)
        results = block(
            layout.BLOCKLIST,
            corpus,
            **named,
            reason=reason,
            future=future,
            dry_run=dry_run,
            wait=lambda: wait_for_dvc(layout.BLOCKLIST, layout.CLEAN),
        )
        for result in results:
            print(tell(result, corpus, dry_run=dry_run), file=sys.stderr, flush=True)
            for document_id, preview in list_documents(result):
                if dry_run or document_id not in seen:
                    print(f"{document_id}\n  {preview}" if dry_run else document_id, flush=True)
                seen.add(document_id)
    unmatched, documents = sum(not one.number for one in results), counted(len(seen), "document")
    if dry_run:
        print(f"Would block {documents}. Nothing was recorded.", file=sys.stderr)
    elif unmatched < len(results):
        print(f"Blocked {documents}. Next: gumun corpus purge", file=sys.stderr)
    require(
        not unmatched,
        f"{counted(unmatched, 'request')} matched nothing, and so went unrecorded; "
        + "check the spelling"
        + ("" if future else ", or add --future if the documents are yet to come"),
    )


@app.command()
def blocked() -> None:
    """List the requests, tab-separated: number, date, kind, what, documents, state, reason."""
    from gumun.corpus.blocklist.requests import read_requests
    from gumun.flows.config import layout
    from gumun.flows.config.params import load_params
    from gumun.flows.versions.corpus.ledger import spell_date
    from gumun.flows.versions.corpus.stats import counted

    load_params()
    for number, one in read_requests(layout.BLOCKLIST).items():
        date = spell_date(one.date) if one.date else "-"
        documents = "-" if one.documents is None else counted(one.documents, "document")
        state = f"undone {spell_date(one.undone)}" if one.undone else "in force"
        print(number, date, *one.subject, documents, state, one.reason or "-", sep="\t")


@app.command()
def unblock(
    numbers: Annotated[list[int], Argument(metavar="NUMBER...", help="As `blocked` lists them.")],
) -> None:
    """Undo requests. Their documents return at the next build, after a purge too."""
    from gumun.flows.config.params import load_params
    from gumun.flows.system.locks import WORKSPACE, exclusive
    from gumun.flows.versions.corpus.takedown import undo

    with exclusive(WORKSPACE):
        for line in undo(load_params(), numbers):
            print(line)
    print("Next: gumun flow refresh", file=sys.stderr)


@app.command()
def purge(
    cloud: Annotated[bool, Option("--cloud", help="Erase it from DVC's remotes too.")] = False,
) -> None:
    """Erase blocked text from the workspace and DVC's cache, and search for what is left.

    It names the corpus versions that held the text, and the models that were trained on it.
    """
    from gumun.flows.config.params import load_params
    from gumun.flows.system.locks import WORKSPACE, exclusive
    from gumun.flows.versions.corpus.purge import purge_workspace
    from gumun.flows.workspace.upgrade import upgrade_unasked

    load_params()
    with exclusive(WORKSPACE):
        upgrade_unasked()
        done = purge_workspace(load_params(), cloud=cloud)
    print(*done.lines(), sep="\n")
    if done.unreached:
        raise Interrupted("a remote may still hold the text; fix that, and purge again")
    print("Next: gumun flow refresh", file=sys.stderr)
