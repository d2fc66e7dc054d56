"""gumun init and stage."""

import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

app = Typer()


class Profile(StrEnum):
    sample = "sample"
    cpu = "cpu"
    gpu = "gpu"
    paper = "paper"
    corpus = "corpus"
    encoder = "encoder"
    treebank = "treebank"


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to make the workspace.")],
    profile: Annotated[
        Profile | None,
        Option(help="The data and models to start with. Default: sample, or treebank for --train."),
    ] = None,
    corpus: Annotated[
        list[Path] | None, Option(help="A file or folder of text. May be repeated.")
    ] = None,
    train: Annotated[
        list[Path] | None, Option(help="Sejong, KLUE-DP, Modu or CoNLL-U trees. May be repeated.")
    ] = None,
    dev: Annotated[
        list[Path] | None, Option(help="Dev trees. Default: a tenth of --train.")
    ] = None,
    test: Annotated[
        list[Path] | None, Option(help="Test trees. Default: a tenth of --train.")
    ] = None,
    encoder: Annotated[
        str | None,
        Option(help="A hub model (NAME or NAME@REVISION) or a folder; skips pretraining."),
    ] = None,
    start_from: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="`bundled` or a parser's folder, to fine-tune on --train. "
            "With --profile encoder, a hub model or a folder, to continue on --corpus.",
        ),
    ] = None,
    dictionary: Annotated[
        Path | None, Option(help="A file of words to keep whole, one a line.")
    ] = None,
) -> None:
    """Make a workspace, in which `dvc repro` trains everything.

    \b
    sample   embedded data, offline: a few minutes
    cpu      part of Wikipedia and KLUE-DP, a small encoder: under an hour on 2 cores
    gpu      all of Wikipedia and KLUE-DP, ELECTRA: hours on one GPU
    paper    your corpora and Sejong: every row of both papers' tables
    corpus   your text alone: cleaned, deduplicated and versioned, with no training
    encoder  cpu's encoder with no parser, judged by the probe; --train adds a task
             (labelled texts or trees), and --encoder a model to score beside it
    treebank one parser for your --train, with no corpus and no encoder

    \b
    Examples:
      gumun init mine --profile cpu --corpus news/ --corpus reviews.jsonl --train sejong/
      gumun init tuned --start-from bundled --train fixed.conllu
      gumun init law --profile encoder --corpus statutes/ --start-from klue/roberta-base
    """
    from gumun.flows.workspace.init import create_workspace
    from gumun.flows.workspace.profiles import Inputs

    inputs = Inputs(
        corpora=corpus or (),
        train=train or (),
        dev=dev or (),
        test=test or (),
        encoder=encoder,
        start_from=start_from,
        dictionary=dictionary,
    )
    default = Profile.treebank if train and not corpus else Profile.sample
    params = create_workspace(folder, profile or default, inputs)
    step = "dvc repro" if params.sources or params.parsers else "gumun source add NAME LOCATION"
    print(f"Made a workspace. Next: cd {shlex.quote(str(folder))} && {step}", file=sys.stderr)


@app.command(hidden=True)
def stage(name: str, item: Annotated[list[str] | None, Argument()] = None) -> None:
    """Run one stage of dvc.yaml. DVC calls this."""
    from gumun.flows.stages.runner import run_stage

    run_stage(name, *(item or ()))
