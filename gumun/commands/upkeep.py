"""gumun upgrade and gc."""

import sys
from typing import Annotated

from typer import Option, Typer

app = Typer()


@app.command()
def upgrade(
    adopt: Annotated[
        list[str] | None,
        Option(metavar="STAGE", help="Take a stage's newest revision, or `all`. May be repeated."),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would change.")] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Set your edits to dvc.yaml and stage.sh aside.")
    ] = False,
) -> None:
    """Move this workspace to the installed gumun, and list the stages that have a newer revision.

    Every output stays fresh until you adopt one. What you have added to dvc.yaml is kept. It also
    repairs a DVC file that a kill cut short.

    \b
    Example:
      gumun upgrade && gumun upgrade --adopt clean && dvc repro
    """
    from gumun.flows.config.checks import check_references
    from gumun.flows.config.params import load_params
    from gumun.flows.system.locks import WORKSPACE, exclusive
    from gumun.flows.workspace import upgrade as upgrading
    from gumun.flows.workspace.migrations import recover_pins

    params, stages = load_params(), upgrading.chosen_stages(adopt or ())
    files = upgrading.planned_files(overwrite=overwrite)
    pins = recover_pins() if dry_run else None
    if not pins:
        with exclusive(WORKSPACE):
            pins = upgrading.upgrade(adopt=stages, overwrite=overwrite)
    if files:
        yours = " Your text goes to NAME.yours." if overwrite else ""
        print(f"{'Would rewrite' if dry_run else 'Rewrote'} {', '.join(map(str, files))}.{yours}")
    newer = pins.newer()
    sys.stdout.writelines(f"{line}\n" for line in upgrading.describe_newer(pins))
    if adopted := [stage for stage in newer if stage in stages]:
        print(f"{'Would adopt' if dry_run else 'Adopted'} {', '.join(adopted)}. Next: dvc repro")
    if len(adopted) < len(newer):
        print(
            "To adopt: gumun upgrade --adopt STAGE, or --adopt all. Until then, nothing is redone."
        )
    check_references(params)


@app.command()
def gc(
    keep: Annotated[
        int, Option(min=1, help="Releases and corpus versions to keep, the current ones counted.")
    ] = 3,
    cloud: Annotated[bool, Option("--cloud", help="Free the default remote too.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would go.")] = False,
) -> None:
    """Show what takes the disk, and free caches, old checkpoints and old versions.

    Nothing becomes stale. The current release, the last few for rollback, each model's latest
    checkpoint, and whatever is running all stay.
    """
    from tqdm import tqdm

    from gumun.flows.config.params import load_params
    from gumun.flows.workspace.gc import clean_up

    done = clean_up(load_params(), keep=keep, cloud=cloud, dry=dry_run)
    rows = [(area.title, area.bytes, area.freed) for area in done.areas]
    rows.append(("all", sum(row[1] for row in rows), sum(row[2] for row in rows)))
    print(f"{'':<26}{'takes':>9}{'to free' if dry_run else 'freed':>10}")
    for title, *sizes in rows:
        takes, freed = (tqdm.format_sizeof(size, "B") if size else "-" for size in sizes)
        print(f"{title:<26}{takes:>9}{freed:>10}")
    if cloud:
        print(
            f"{'To delete' if dry_run else 'Deleted'} on the remote: {done.remote_files:,} files."
        )
    if done.releases:
        print(f"Kept for rollback: {', '.join(done.releases)}.")
    if done.running:
        print(f"The caches stay as they are while this runs: {', '.join(done.running)}.")
