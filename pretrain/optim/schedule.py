"""The steps of a run: each one's sequence length, rows and learning rate."""

from dataclasses import dataclass

from gumun.pretrain.presets import Recipe


@dataclass(frozen=True)
class Phase:
    """Steps at one length, with a linear warm-up and a linear decay of their own."""

    steps: range
    length: int
    batch: int
    peak_rate: float
    warmup_share: float

    def rate(self, step: int) -> float:
        done, total = step - self.steps.start, len(self.steps)
        warmup = int(self.warmup_share * total)
        share = (done + 1) / warmup if done < warmup else (total - done) / (total - warmup)
        return self.peak_rate * share

    def rows(self, step: int) -> range:
        first = (step - self.steps.start) * self.batch
        return range(first, first + self.batch)


def plan_phases(recipe: Recipe) -> list[Phase]:
    """Short sequences, then any long ones at the same number of tokens a step."""
    switch = recipe.steps - round(recipe.long_share * recipe.steps)
    short = Phase(
        range(switch), recipe.length, recipe.batch, recipe.learning_rate, recipe.warmup_share
    )
    long = Phase(
        range(switch, recipe.steps),
        recipe.long_length,
        max(1, recipe.batch * recipe.length // recipe.long_length),
        recipe.long_learning_rate or recipe.learning_rate,
        recipe.warmup_share,
    )
    return [short, long] if long.steps else [short]
