"""gumun flow, schedule, status and rollback."""

from functools import partial
from importlib import import_module
from typing import Annotated

from typer import Argument, Option, Typer

from gumun.base.errors import Interrupted, require

app = Typer()
flow = Typer(
    help="Run a flow once. It shows in Prefect's UI if `gumun schedule` or your own server runs.",
    no_args_is_help=True,
)
app.add_typer(flow, name="flow")


@flow.command()
def reproduce() -> None:
    """Do what `dvc repro` does, one task a stage, with retries, and commit the result."""
    _run("reproduce")


@flow.command()
def refresh(
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what has changed.")] = False,
    source: Annotated[list[str] | None, Option(help="Look only at this. May be repeated.")] = None,
    confirm_shrink: Annotated[
        bool, Option("--confirm-shrink", help="Accept a corpus that shrinks past max_shrink.")
    ] = False,
    force: Annotated[
        bool, Option("--force", help="Give up a training that was cut short, and refresh.")
    ] = False,
) -> None:
    """Look for added, changed and withdrawn files, and rebuild the corpus. Trains nothing."""
    from gumun.corpus.sources.lock import require_known
    from gumun.flows.config.params import load_params
    from gumun.flows.runs.corpus_refresh import preview_refresh
    from gumun.flows.system.locks import WORKSPACE, exclusive
    from gumun.flows.versions.resume_marker import end_training

    params, only = load_params(), tuple(source or ())
    require_known(only, params.sources)
    if dry_run:
        print(*preview_refresh(params, only), sep="\n")
        return
    if force:
        with exclusive(WORKSPACE):
            end_training()
    _run("refresh", sources=only, confirm_shrink=confirm_shrink)


@flow.command()
def pretrain(
    force: Annotated[bool, Option("--force", help="Train however little has changed.")] = False,
) -> None:
    """Refresh, retrain if enough has changed, and release the result if it is no worse."""
    _run("pretrain", force=force)


@app.command()
def schedule() -> None:
    """Serve the refresh and pretrain flows on the crons in params.yaml, until stopped.

    Starts a Prefect server and its UI on loopback, or joins the one at PREFECT_API_URL.
    """
    from gumun.flows.config.checks import check_references
    from gumun.flows.config.params import load_params
    from gumun.flows.runs.server import open_server
    from gumun.flows.system.locks import SCHEDULE, exclusive, is_held

    check_references(params := load_params())
    require(not is_held(SCHEDULE), "this workspace is already being served; see `gumun status`")
    with exclusive(SCHEDULE), open_server(params.schedule.port):
        from gumun.flows.runs.schedule import serve_schedules

        serve_schedules(params)


@app.command()
def status() -> None:
    """Show the release, what is running, what is stale and why, and the last and next runs."""
    from gumun.flows.config.params import load_params
    from gumun.flows.workspace.status import describe_status

    for title, lines in describe_status(load_params()).items():
        print(title, *(f"  {line}" for line in lines), sep="\n")


@app.command()
def rollback(
    tag: Annotated[
        str | None, Argument(metavar="[TAG]", help="Default: the release before the current one.")
    ] = None,
) -> None:
    """Put an earlier release back in models/released, and commit that."""
    from gumun.flows.config.params import load_params
    from gumun.flows.system.locks import WORKSPACE, exclusive
    from gumun.flows.versions.releases.promotion import roll_back

    load_params()
    with exclusive(WORKSPACE):
        print(f"The release is now {roll_back(tag)}.")


def _run(name: str, **parameters: object) -> None:
    from gumun.flows.config.checks import check_references
    from gumun.flows.config.params import load_params
    from gumun.flows.runs import steps
    from gumun.flows.runs.server import join_server
    from gumun.flows.runs.tasks import Monitor, run_flow
    from gumun.flows.system.locks import WORKSPACE, exclusive

    check_references(params := load_params())
    if join_server(params.schedule.port):
        from gumun.flows.runs.prefect_flow import run_once

        flow = getattr(import_module(f"gumun.flows.runs.{name}"), name)
        state, message = run_once(flow, **parameters)
    else:
        with exclusive(WORKSPACE):
            own_steps = partial(getattr(steps, f"{name}_steps"), **parameters)
            state, message = run_flow(name, own_steps, Monitor())
    print(message)
    if state == "Incomplete":
        raise Interrupted("a source failed, and keeps its last state; see `gumun status`")
