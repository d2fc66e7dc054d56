"""Data-parallel training: torchrun's ranks, and each one's share of the rows."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed as dist
from torch import Tensor

from gumun.base.errors import Interrupted

# Never let go of: DDP would be the last holder, and frees a group while it has the GIL, for which
# one of gloo's threads may be waiting. That deadlocks.
_groups: list[object] = []


@dataclass(frozen=True)
class Ranks:
    """This process's place among the others."""

    index: int = 0
    count: int = 1

    @property
    def is_first(self) -> bool:
        """The first rank alone writes files and reports."""
        return self.index == 0

    def share(self, rows: range, max_rows: int) -> list[range]:
        """This rank's part of `rows`, which may be empty, in micro-batches of up to `max_rows`."""
        start, end = (len(rows) * rank // self.count for rank in (self.index, self.index + 1))
        own = rows[start:end]
        return [own[at : at + max_rows] for at in range(0, len(own), max_rows)]

    def sum(self, tensor: Tensor) -> Tensor:
        """Sum over the ranks, in place."""
        if self.count > 1:
            dist.all_reduce(tensor)
        return tensor

    def wait_for_all(self) -> None:
        if self.count > 1:
            dist.barrier()


@contextmanager
def join_ranks(device: torch.device) -> Iterator[Ranks]:
    """Join torchrun's process group, if this process is in one."""
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if "LOCAL_RANK" not in os.environ:
        yield Ranks()
        return
    # The ranks of a single node rendezvous through a file.
    rendezvous = f"file://{os.environ['GUMUN_RANKS']}" if "GUMUN_RANKS" in os.environ else "env://"
    dist.init_process_group(
        "nccl" if device.type == "cuda" else "gloo",
        init_method=rendezvous,
        rank=int(os.environ["RANK"]),
        world_size=int(os.environ["WORLD_SIZE"]),
    )
    _groups.append(dist.group.WORLD)
    # After any other error, this would wait for ranks that wait for this one. torchrun ends them.
    try:
        yield Ranks(dist.get_rank(), dist.get_world_size())
    except Interrupted:
        dist.destroy_process_group()
        raise
    dist.destroy_process_group()
