"""Summing the gradient over the ranks, part by part, while the backward pass still runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate

import torch.distributed as dist
from torch import Tensor, nn

BUCKET_BYTES = 25_000_000


@dataclass
class _Bucket:
    start: int
    end: int
    parameters: set[nn.Parameter]


class Reducer:
    """Every rank sends the same buckets in the same order, even one that has no rows to read."""

    def __init__(self, objective: nn.Module, gradient: Tensor) -> None:
        """`gradient` holds those of the objective's parameters, one after another."""
        self._gradient = gradient
        self._buckets = _plan(objective, BUCKET_BYTES // gradient.element_size())

    @contextmanager
    def summing(self) -> Iterator[None]:
        """Put it round a step's last pass. Afterwards, the gradient is the sum of all ranks'."""
        awaited = {parameter for bucket in self._buckets for parameter in bucket.parameters}
        sent: list[dist.Work] = []

        def send(*done: Tensor) -> None:
            awaited.difference_update(done)
            for bucket in self._buckets[len(sent) :]:
                if not awaited.isdisjoint(bucket.parameters):
                    return
                part = self._gradient[bucket.start : bucket.end]
                sent.append(dist.all_reduce(part, async_op=True))

        hooks = [parameter.register_post_accumulate_grad_hook(send) for parameter in awaited]
        try:
            yield
        finally:
            for hook in hooks:
                hook.remove()
        send(*awaited)
        for work in sent:
            work.wait()  # With NCCL, it is the GPU that waits, and the host goes on.


def _plan(objective: nn.Module, size: int) -> list[_Bucket]:
    """Stretches of the gradient, in about the order in which a backward pass completes them."""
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
