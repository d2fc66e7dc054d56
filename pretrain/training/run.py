"""Pretraining one encoder, from a packed corpus to an exported folder."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from gumun.base.checkpoints import Checkpoints
from gumun.pretrain.continuing import fit_recipe
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.devices import choose_device, choose_kernels, explain_out_of_memory
from gumun.pretrain.modeling.models import build_objective
from gumun.pretrain.optim.schedule import plan_phases
from gumun.pretrain.presets import Recipe
from gumun.pretrain.settings import ComputeSettings
from gumun.pretrain.training.checkpointing import identify
from gumun.pretrain.training.distributed import join_ranks
from gumun.pretrain.training.export import export
from gumun.pretrain.training.loop import Logger, train
from gumun.pretrain.training.trainer import Trainer


def pretrain(
    packed: Path,
    folder: Path,
    checkpoint_root: Path,
    recipe: Recipe,
    compute: ComputeSettings,
    *,
    start_from: Path | None = None,
    licences: Mapping[str, str | None] | None = None,
    start_curves: Callable[[], Logger] | None = None,
    adopted: int = 1,
    stop_file: Path | None = None,
) -> dict[str, object] | None:
    """Train or resume, and export to `folder`. Returns the scores, on the first rank alone.

    With `steps` at 0, the model is exported as it was initialised. `adopted` is the stage's
    revision in the workspace. Once `stop_file` exists, training saves and stops, as on SIGTERM.
    """
    corpus, device = PackedCorpus(packed), choose_device(compute)
    recipe = fit_recipe(recipe, start_from) if start_from else recipe
    objective = build_objective(recipe, corpus, start_from)
    checkpoints = Checkpoints(
        checkpoint_root,
        identify(recipe, corpus.digest, start_from, adopted),
        kept=compute.checkpoints_kept,
        set_aside_gb=compute.set_aside_gb,
    )

    with choose_kernels(compute), explain_out_of_memory(), join_ranks(device) as ranks:
        trainer = Trainer(objective, corpus, recipe, compute, device, ranks)
        logger = start_curves() if start_curves and ranks.is_first else lambda step, point: None
        before = trainer.losses_by_source()
        history = train(
            trainer, recipe.steps, checkpoints, compute.checkpoint_steps, logger, stop_file
        )
        held_out = history.held_out() or trainer.evaluate()
        after = trainer.losses_by_source() if recipe.steps else before
    if not ranks.is_first:
        return None

    scores: dict[str, Any] = {
        "parameters": sum(weight.numel() for weight in objective.encoder.base_model.parameters()),
        "steps": recipe.steps,
        "skipped_steps": history.skipped_steps,
        "tokens": sum(len(p.steps) * p.batch * p.length for p in plan_phases(recipe)),
        **held_out,
        "sources": {name: {"before": before[name], "after": after[name]} for name in after},
    }
    export(
        objective,
        folder,
        corpus=corpus,
        recipe=recipe,
        start_from=start_from,
        licences=licences or {},
        scores=scores,
    )
    checkpoints.finish()
    return scores
