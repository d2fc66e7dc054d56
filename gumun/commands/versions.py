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
        str | None,
        Option("--output", "-o", help="FOLDER/, or NAME.jsonl, .jsonl.gz and so on, or .parquet."),
    ] = None,
    source: Annotated[list[str] | None, Option(help="Only this one. May be repeated.")] = None,
    version: Annotated[str | None, Option(help="Such as corpus-3. Default: what is built.")] = None,
    scores: Annotated[bool, Option("--scores", help="Add the quality scores to a file.")] = False,
    shuffle: Annotated[bool, Option("--shuffle", help="Shuffle a folder's documents.")] = False,
    seed: Annotated[int | None, Option(min=0, help="Shuffle with this seed, not 0.")] = None,
    validation: Annotated[
        float, Option(metavar="SHARE", help="Set this share of a folder's documents aside.")
    ] = 0,
    include_restricted: Annotated[
        bool, Option("--include-restricted", help="Put restricted sources in a folder too.")
    ] = False,
) -> None:
    """Write the deduplicated documents: id, source, url, text, and their source's metadata.

    Without -o, as JSON lines to stdout. A folder becomes a dataset: Parquet shards and a card,
    without restricted sources. What is blocked is left out, of any version, and personal data is
    masked by today's rules.

    \b
    Example:
      gumun corpus export -o ~/dataset/ --shuffle --validation 0.01
    """
    from gumun.corpus.export.dataset import CARD, Layout, write_dataset
    from gumun.corpus.export.documents import exported_tables, schema_of, write_file, write_lines
    from gumun.corpus.sources.lock import require_known
    from gumun.flows.config.params import load_params
    from gumun.flows.versions.corpus.export import corpus_lineage, restricted_sources
    from gumun.flows.versions.corpus.ledger import CorpusLedger
    from gumun.flows.versions.corpus.reading import open_corpus, require_free
    from gumun.flows.versions.corpus.stats import counted

    params, chosen = load_params(), CorpusLedger.read().find(version) if version else None
    path = None if output in (None, "", "-") else Path(str(output)).expanduser()
    is_folder = bool(path and (str(output).endswith("/") or path.is_dir()))
    layout = Layout(validation, seed or 0 if shuffle else seed)
    require(
        is_folder or layout == Layout(),
        "--shuffle, --seed and --validation are for a folder; end the name after -o with /",
    )
    if path:
        for file in (path / CARD, path / "data/train-00000.parquet") if is_folder else (path,):
            require_free(file, params)
    with open_corpus(params, chosen) as (every, blocked):
        require_known(source or (), known := dict.fromkeys(shard.source for shard in every))
        names = [name for name in known if not source or name in source]
        restricted = restricted_sources(names, params, chosen) if is_folder else []
        if restricted and not include_restricted:
            names = [name for name in names if name not in restricted]
            why = f"restricted: {', '.join(restricted)}; --include-restricted exports that too"
            require(names and not source, f"a folder is meant for publishing, and this is {why}")
            print(f"Left out as {why}.", file=sys.stderr)
        shards, scores = [shard for shard in every if shard.source in names], scores or is_folder
        unmasked = {name: one.cleaning.unmasked for name, one in params.sources.items()}
        tables = exported_tables(shards, blocked, unmasked, scores=scores)
        if not path:
            write_lines(tables, sys.stdout.buffer)
            return
        schema, held = schema_of(shards, scores=scores), ""
        if is_folder:
            lineage = corpus_lineage(every, names, restricted, params, chosen)
            size = sum(shard.text_bytes for shard in shards)
            splits = write_dataset(tables, schema, path, layout, lineage, text_bytes=size)
            written = sum(splits.values())
            held = f", {splits.get('validation', 0):,} of them for validation" if validation else ""
        else:
            written = write_file(tables, schema, path)
    print(f"Wrote {counted(written, 'document')} to {output}{held}.", file=sys.stderr)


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
