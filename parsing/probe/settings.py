"""The settings of the probe. docs/probe.md explains every one."""

import re
from dataclasses import dataclass, field

from gumun.base.errors import require, require_shares

# The task that needs no labels: corpus sentences, with the bundled parser's trees.
CORPUS_TASK = "corpus"
MIN_SENTENCES = 6


@dataclass(frozen=True, kw_only=True)
class TaskSettings:
    """Texts with a label each, or a treebank. With `test` at `none`, it is drawn from `train`."""

    train: str
    test: str = "none"
    test_share: float = 0.25
    most_items: int = 10_000
    text_field: str | None = None
    label_field: str | None = None
    encoding: str = "utf-8"
    max_bad_share: float = 0.0
    restricted: bool = False

    def __post_init__(self) -> None:
        require(
            all(path.strip() and "://" not in path for path in (self.train, self.test)),
            "a task's train and test must be files or folders; download them, and give their paths",
        )
        require(0 < self.test_share <= 0.5, "test_share must be above 0, up to 0.5")
        require(self.most_items >= 2, "most_items must be 2 or more")
        require_shares(self, "max_bad_share")

    def own_files(self) -> list[str]:
        return [path for path in (self.train, self.test) if path != "none"]


@dataclass(frozen=True, kw_only=True)
class ProbeSettings:
    """`sentences` is the size of the corpus task; 0 leaves only the user's `tasks`."""

    sentences: int = 3000
    tasks: dict[str, TaskSettings] = field(default_factory=dict)
    seed: int = 0

    def __post_init__(self) -> None:
        require(
            self.sentences >= MIN_SENTENCES or (self.sentences == 0 and self.tasks),
            f"probe.sentences must be {MIN_SENTENCES} or more, or 0 if probe.tasks names a task",
        )
        require(self.seed >= 0, "probe.seed must be 0 or more")
        for name in self.tasks:
            require(
                re.fullmatch(r"\w[\w-]*", name) and name.lower() != CORPUS_TASK,
                f"a task cannot be named {name!r}; use letters, digits and `-`, "
                f"and leave {CORPUS_TASK!r} to the default task",
            )

    def own_files(self) -> list[str]:
        """The files and folders of the workspace that these settings name."""
        return [path for task in self.tasks.values() for path in task.own_files()]
