"""Data-parallel training: torchrun's ranks, and the all-reduce of their gradients."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate

import torch
import torch.distributed as dist
from torch import Tensor, nn

BUCKET_BYTES = 25_000_000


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
    try:
        yield Ranks(dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()


@dataclass
class _Bucket:
    start: int
    end: int
    parameters: set[nn.Parameter]


class GradientAllReduce:
    """Sums the gradient over the ranks, bucket by bucket, while the backward pass still runs.

    Every rank sends the same buckets in the same order, even one that has no rows to read.
    """

    def __init__(self, objective: nn.Module, gradient: Tensor) -> None:
        """`gradient` holds those of the objective's parameters, one after another."""
        self._gradient = gradient
        self._buckets = _plan_buckets(objective, BUCKET_BYTES // gradient.element_size())

    @contextmanager
    def summing(self) -> Iterator[None]:
        """Wrap a step's last backward pass in this. The gradient is then summed over ranks."""
        pending = {parameter for bucket in self._buckets for parameter in bucket.parameters}
        sent: list[dist.Work] = []

        def send(*done: Tensor) -> None:
            pending.difference_update(done)
            for bucket in self._buckets[len(sent) :]:
                if not pending.isdisjoint(bucket.parameters):
                    return
                part = self._gradient[bucket.start : bucket.end]
                sent.append(dist.all_reduce(part, async_op=True))

        hooks = [parameter.register_post_accumulate_grad_hook(send) for parameter in pending]
        try:
            yield
        finally:
            for hook in hooks:
                hook.remove()
        send(*pending)
        for work in sent:
            work.wait()  # With NCCL, it is the GPU that waits, and the host goes on.


def _plan_buckets(objective: nn.Module, size: int) -> list[_Bucket]:
    """Slices of the gradient, in about the order in which a backward pass completes them."""
    parameters = list(objective.parameters())
    ends = dict(zip(parameters, accumulate(p.numel() for p in parameters), strict=True))
    buckets: list[_Bucket] = []
    for parameter in _in_backward_order(list(objective.children())):
        start, end = ends[parameter] - parameter.numel(), ends[parameter]
        if not buckets or buckets[-1].start != end or buckets[-1].end - end >= size:
            buckets.append(_Bucket(end, end, set()))
        buckets[-1].start = start
        buckets[-1].parameters.add(parameter)
    return buckets


def _in_backward_order(models: Sequence[nn.Module]) -> list[nn.Parameter]:
    """ELECTRA's encoder runs last, so its gradient comes first; what the two share comes last."""
    forward = dict.fromkeys(p for model in reversed(models) for p in model.parameters())
    return list(reversed(forward))
