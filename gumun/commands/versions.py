"""gumun corpus export, versions, diff and rollback."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from gumun.base.errors import require

app = Typer()


@app.command()
def export(
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="NAME.jsonl, .jsonl.gz and so on, or .parquet."),
    ] = None,
    source: Annotated[list[str] | None, Option(help="Only this one. May be repeated.")] = None,
    version: Annotated[str | None, Option(help="Such as corpus-3. Default: what is built.")] = None,
) -> None:
    """Write the deduplicated documents: id, source, url, text, and their source's metadata.

    Without -o, as JSON lines to stdout. What is blocked is left out, of any version, and
    personal data is masked by today's rules.
    """
    from gumun.corpus.export import allowed_table, columns_of, write_file, write_lines
    from gumun.corpus.pii.masks import mask_table
    from gumun.corpus.sources.lock import require_known
    from gumun.flows.config.params import load_params
    from gumun.flows.versions.corpus.ledger import CorpusLedger
    from gumun.flows.versions.corpus.reading import open_corpus, require_free
    from gumun.flows.versions.corpus.stats import counted

    params, chosen = load_params(), CorpusLedger.read().find(version) if version else None
    output = None if output == Path("-") else output
    if output:
        require_free(output, params)
    with open_corpus(params, chosen) as (shards, blocked):
        require_known(source or (), dict.fromkeys(shard.source for shard in shards))
        shards = [shard for shard in shards if not source or shard.source in source]
        skips = {name: one.cleaning.unmasked for name, one in params.sources.items()}
        tables = (mask_table(allowed_table(s, blocked), skips.get(s.source, ())) for s in shards)
        if not output:
            write_lines(tables, sys.stdout.buffer)
            return
        written = write_file(tables, columns_of(shards), output)
    print(f"Wrote {counted(written, 'document')} to {output}.", file=sys.stderr)


@app.command()
def versions() -> None:
    """List the corpus's versions, tab-separated: name, date, documents, bytes, notes."""
    from gumun.flows.config.params import load_params
    from gumun.flows.versions.corpus.ledger import CorpusLedger, spell_date
    from gumun.flows.versions.corpus.stats import counted, total

    load_params()
    ledger = CorpusLedger.read()
    for one in ledger.versions:
        documents, size = total(one.sizes)
        notes = ["current" * (one.name == ledger.current), one.origin and f"from {one.origin}"]
        sizes = counted(documents, "document"), counted(size, "byte")
        print(one.name, spell_date(one.date), *sizes, ", ".join(filter(None, notes)), sep="\t")
    if not ledger.versions:
        print("There is none yet. Next: gumun flow refresh", file=sys.stderr)


@app.command()
def diff(
    earlier: Annotated[
        str | None, Argument(metavar="[A]", help="Default: the one that B replaced.")
    ] = None,
    later: Annotated[str | None, Argument(metavar="[B]", help="Default: the current one.")] = None,
    limit: Annotated[int, Option(min=0, help="Documents to list of a source; 0 for all.")] = 20,
) -> None:
    """Show the documents that were added, removed and changed from one version to another.

    Documents are compared by their text, so a renamed file is no change.
    """
    from gumun.corpus.audit.diff import compare
    from gumun.corpus.storage.shards import read_manifest
    from gumun.flows.config.layout import DEDUPLICATED
    from gumun.flows.config.params import load_params
    from gumun.flows.versions.corpus.ledger import CorpusLedger
    from gumun.flows.versions.corpus.reading import fetched
    from gumun.flows.versions.corpus.stats import Size, spell_change, total

    load_params()
    new = (ledger := CorpusLedger.read()).find(later)
    require(earlier or new.parent, f"{new.name} replaced no version; name two to compare")
    old = ledger.find(earlier or new.parent)
    with fetched(old, [DEDUPLICATED]) as one, fetched(new, [DEDUPLICATED]) as other:
        differences = compare(*(read_manifest(root / DEDUPLICATED) for root in (one, other)))
    print(f"{old.name} to {new.name}: {spell_change(total(old.sizes), total(new.sizes))}")
    for name in {**old.sources, **new.sources}:
        own = [difference for difference in differences if difference.shard.source == name]
        counts = ", ".join(f"{n:,} {kind}" for kind, n in Counter(d.kind for d in own).items())
        sizes = spell_change(old.sizes.get(name, Size()), new.sizes.get(name, Size()))
        print(f"{name}: {counts}; {sizes}" if own else f"{name}: no change")
        for difference in own[: limit or None]:
            print(f"  {difference.kind}", difference.id, *filter(None, [difference.url]), sep="\t")
        if 0 < limit < len(own):
            print(f"  and {len(own) - limit:,} more, which --limit 0 lists")


@app.command()
def rollback(
    version: Annotated[
        str | None, Argument(metavar="[VERSION]", help="Default: the one before the current one.")
    ] = None,
) -> None:
    """Make an earlier version the corpus, with its `sources` and `dedup` params, and commit that.

    Takedowns made since still hold. The next refresh looks at the sources again.
    """
    from gumun.flows.config.params import load_params
    from gumun.flows.system.locks import WORKSPACE, exclusive
    from gumun.flows.versions.corpus.rollback import roll_back
    from gumun.flows.versions.corpus.stats import spell_size, total
    from gumun.flows.workspace.upgrade import upgrade_unasked

    load_params()
    with exclusive(WORKSPACE):
        upgrade_unasked()
        now = roll_back(version)
    rebuilt = f", which is {now.origin} under today's takedowns and rules" if now.origin else ""
    print(f"The corpus is now {now.name}{rebuilt}: {spell_size(total(now.sizes))}.")
