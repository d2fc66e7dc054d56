"""gumun convert and score."""

import json as jsonlib
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

app = Typer()


@app.command()
def convert(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Treebank files or folders.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Default: stdout.")] = None,
    encoding: Annotated[str, Option(help="For files without a BOM, such as cp949.")] = "utf-8",
    auxiliaries: Annotated[
        bool, Option(help="In Sejong, attach words to the main predicate of a chain, as KLUE does.")
    ] = True,
) -> None:
    """Convert Sejong, KLUE-DP or Modu trees to CoNLL-U.

    A sentence that is in CoNLL-U already keeps its own columns and comments.
    Records that cannot be converted are listed on stderr, with file and line.

    \b
    Example:
      gumun convert sejong/ -o sejong.conllu
    """
    from gumun.base.outputs import open_text_output, require_apart
    from gumun.parsing.treebanks.conllu import format_conllu
    from gumun.parsing.treebanks.reading import read_treebank
    from gumun.parsing.treebanks.tree import Report

    require_apart(output, paths)
    report = Report()
    trees = read_treebank(paths, report, encoding=encoding, auxiliaries=auxiliaries)
    with open_text_output(output) as stream:
        stream.writelines(tree.record or format_conllu(tree, with_upos=True) for tree in trees)
    summary = f"{len(trees)} converted, {len(report.skips)} skipped"
    print(*report.lines(), summary, sep="\n", file=sys.stderr)


@app.command()
def score(
    gold: Annotated[Path, Argument(metavar="GOLD", help="The gold trees, in any treebank format.")],
    predicted: Annotated[Path, Argument(metavar="PREDICTED", help="The same sentences, parsed.")],
    json: Annotated[bool, Option("--json", help="Print JSON, with scores by label too.")] = False,
    against: Annotated[
        Path | None, Option(help="Another parser's trees, for a paired bootstrap.")
    ] = None,
) -> None:
    """Score parsed sentences: UAS, LAS and more, in percent.

    \b
    Example:
      gumun parse --lines sentences.txt > predicted.conllu
      gumun score gold.conllu predicted.conllu
    """
    from gumun.parsing.evaluation import scores
    from gumun.parsing.evaluation.error_analysis import by_label
    from gumun.parsing.evaluation.significance import paired_bootstrap
    from gumun.parsing.treebanks.reading import read_treebank, read_trees
    from gumun.parsing.treebanks.tree import Report

    report = Report()
    right, trees = read_treebank([gold], report), read_trees(predicted)
    for skip in report.skips:
        print(f"skipped {skip}", file=sys.stderr)
    results = scores.score(right, trees)
    if results["words_f1"] < 100:
        print(
            "the two files cut the text into different words, so every score is an F1 over those "
            "that match; a parser that is trained on this treebank cuts words as it does",
            file=sys.stderr,
        )
    leads = paired_bootstrap(right, [trees], [read_trees(against)]) if against else {}
    if json:
        arcs = [arc for sentence in scores.pair_arcs(right, trees) for arc in sentence]
        results |= {f"{name}_difference": lead._asdict() for name, lead in leads.items()}
        print(jsonlib.dumps({**results, "labels": by_label(arcs)}, ensure_ascii=False, indent=2))
        return
    for name, value in results.items():
        print(f"{name:<26}{value:>8}")
    for name, (lead, low, high, p) in leads.items():
        print(f"{name + '_difference':<26}{lead:>+8}  (95%: {low:+} to {high:+}; p = {p})")
