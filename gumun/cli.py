"""The `gumun` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import os
import sys
import traceback
from typing import Annotated

import typer

from gumun.base.errors import MISTAKE, GumunError, masked, status_of
from gumun.commands import corpus, doctor, parse, runs, treebanks, upkeep, workspace

app = typer.Typer(
    help="Korean text in; a pretrained encoder and a dependency parser out.",
    epilog="To train: gumun init DIR, then dvc repro in DIR. To parse: gumun parse FILE.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for commands in (parse, treebanks, workspace, corpus, runs, upkeep, doctor):
    app.add_typer(commands.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"gumun {version('gumun')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command line. Results go to stdout, in UTF-8 whatever the locale."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    os.environ.setdefault("DO_NOT_TRACK", "1")
    # OpenMP reads it as torch loads. Threads that spin make training crawl beside any busy process.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Collecting garbage among torch's million objects costs seconds, on import and again on exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app()
    except GumunError as error:
        said = error.describe(stored=_is_in_a_flow(), terminal=sys.stderr.isatty())
        print(f"gumun: {said}", file=sys.stderr)
        sys.exit(status_of(error))
    except ModuleNotFoundError as error:
        fix = "the light install only parses; in a clone of gumun, run `pip install .`"
        print(f"gumun: this needs the library {error.name}: {fix}", file=sys.stderr)
        sys.exit(MISTAKE)
    except OSError as error:
        print(masked(f"gumun: {error}"), file=sys.stderr)
        sys.exit(status_of(error))
    except Exception:
        sys.exit(masked(traceback.format_exc().rstrip()))


def _is_in_a_flow() -> bool:
    """A flow keeps what its stages print: in Prefect's database, and in files that it commits."""
    from gumun.flows.config.layout import PARAMS
    from gumun.flows.config.params_snapshot import params_in_force

    return params_in_force() != PARAMS
