"""The model card in a parser's folder."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from gumun.base.markdown import markdown_code, markdown_text
from gumun.parsing.training.trainer import Trained
from gumun.parsing.treebanks.tree import Tree

_CARD = """\
---
language: ko
library_name: gumun
---

# {name}

A Korean dependency parser. Load this folder with `gumun.Parser.load`, or `gumun parse --model`.

| | |
|---|---|
| scorer, loss, decoder | {settings.network.scorer}, {settings.training.loss}, {settings.decoder} |
| encoder | {encoder} |
| training sentences | {train:,} |
| dev sentences | {dev:,} |
| dev UAS / LAS | {best[dev_uas]} / {best[dev_las]}, at epoch {best[epoch]} of {epochs} |
| labels | {labels} |

The dev sentences {use}, so their scores run high. The parser learnt the conventions and
the kinds of text of its treebank, and the licences of that and of its encoder apply to it.

## Settings

```json
{sections}
```
"""


def write_card(
    name: str, trained: Trained, train: Sequence[Tree], dev: Sequence[Tree], folder: Path
) -> None:
    """Write FOLDER/README.md. It quotes no sentence of the treebank."""
    settings = trained.predictor.settings
    sections = {key: value for key, value in asdict(settings).items() if isinstance(value, dict)}
    card = _CARD.format(
        name=name,
        settings=settings,
        encoder=markdown_text(Path(settings.encoder).name),
        train=len(train),
        dev=len(dev),
        use="were too few to choose an epoch, and were learnt too"
        if trained.learnt_dev
        else "chose the epoch",
        best=trained.best,
        epochs=trained.history[-1]["epoch"],
        labels=" ".join(map(markdown_code, trained.predictor.indexer.lexicon.labels)),
        sections=json.dumps(sections, indent=2),
    )
    (folder / "README.md").write_text(card, encoding="utf-8")
