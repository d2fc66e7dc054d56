"""gumun doctor."""

from typing import Annotated

from typer import Exit, Option, Typer

app = Typer()


@app.command()
def doctor(
    preset: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="Try this in place of the workspace's encoders. May be repeated."
        ),
    ] = None,
) -> None:
    """Check training on this machine, and say how long each encoder will take.

    It compares the device's loss and gradients with the CPU's, for new encoders, a continued one
    and a parser. It resumes a stopped run, and finds the largest micro-batch. It uses the
    workspace's `compute`, needs no corpus, and changes nothing. Outside a workspace, it tries
    electra-small. The exit status is 1 if a check fails.

    \b
    Example:
      gumun doctor --preset electra-base
    """
    from gumun.flows.config import layout
    from gumun.flows.config.params import load_params
    from gumun.parsing.training.doctor import check_parser
    from gumun.pretrain.doctor.run import (
        DEFAULT_PRESET,
        Encoder,
        continued,
        count_pieces,
        presets,
        run_doctor,
    )
    from gumun.pretrain.settings import ComputeSettings

    if not layout.PARAMS.exists():
        raise Exit(
            int(
                not run_doctor(presets(preset or [DEFAULT_PRESET]), ComputeSettings(), check_parser)
            )
        )
    params = load_params()
    if preset:
        encoders = presets(preset, params.vocab.pieces)
    else:
        frozen, encoders = layout.optional_path(params.vocab.frozen), {}
        for name, settings in params.encoders.items():
            if start_from := layout.optional_path(settings.start_from):
                encoders[name] = continued(settings.recipe(), start_from)
            else:
                pieces = count_pieces(frozen) if frozen else params.vocab.pieces
                encoders[name] = Encoder(settings.recipe(), pieces)
    raise Exit(int(not run_doctor(encoders, params.compute, check_parser)))
