"""LAMB (You et al. 2020), as ALBERT's authors ran it."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn


class Lamb:
    """Adam's direction without bias correction, scaled to `rate` times each matrix's own norm.

    Biases and layer norms get neither that scaling nor weight decay. The ratio is never clamped.
    All gradients are views of one flat tensor, `gradient`, so that summing them over ranks,
    clipping them and updating the moments are one operation each. `rate_shares` scales some rates.
    """

    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        *,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-6,
        weight_decay: float = 0.01,
        max_norm: float = 1.0,
        rate_shares: Mapping[Tensor, float] | None = None,
    ) -> None:
        self._parameters, self._rate_shares = list(parameters), rate_shares or {}
        self._betas, self._eps, self._decay, self._max_norm = betas, eps, weight_decay, max_norm
        self.gradient = self._parameters[0].new_zeros(sum(p.numel() for p in self._parameters))
        self._mean = torch.zeros_like(self.gradient)
        self._square = torch.zeros_like(self.gradient)
        self._direction = torch.zeros_like(self.gradient)
        self._gradients, self._directions = self._views(self.gradient), self._views(self._direction)
        for parameter, view in zip(self._parameters, self._gradients, strict=True):
            parameter.grad = view

    @torch.no_grad()
    def step(self, rate: float) -> Tensor:
        """Clip the gradient, apply it and clear it. Returns its norm before clipping.

        A gradient that is not finite changes nothing. That is done by multiplying with 0, since
        an `if` would have the host wait for a GPU.
        """
        norm = nn.utils.get_total_norm(self._gradients)
        finite = norm.isfinite().to(norm.dtype)
        self.gradient.mul_((self._max_norm / norm).clamp(max=1)).nan_to_num_(0, 0, 0)
        self._update(rate, finite)
        self.gradient.zero_()
        return norm

    def state_dict(self) -> dict[str, Tensor]:
        return {"mean": self._mean, "square": self._square}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self._mean.copy_(state["mean"])
        self._square.copy_(state["square"])

    def _update(self, rate: float, finite: Tensor) -> None:
        first, second = self._betas
        self._mean.lerp_(self.gradient, (1 - first) * finite)
        self._square.lerp_(self.gradient.square_(), (1 - second) * finite)
        torch.sqrt(self._square, out=self._direction).add_(self._eps)
        torch.div(self._mean, self._direction, out=self._direction)

        pairs = list(zip(self._parameters, self._directions, strict=True))
        weights: list[Tensor] = [weight for weight, _ in pairs if weight.ndim >= 2]
        directions = [direction for weight, direction in pairs if weight.ndim >= 2]
        torch._foreach_add_(directions, weights, alpha=self._decay)
        weight_norms = torch.stack(torch._foreach_norm(weights))
        direction_norms = torch.stack(torch._foreach_norm(directions))
        defined = (weight_norms > 0) & (direction_norms > 0)
        ratios = torch.where(defined, weight_norms / direction_norms, 1.0)
        torch._foreach_mul_(directions, ratios.unbind())
        for weight, direction in pairs:
            if (share := self._rate_shares.get(weight, 1)) != 1:
                direction.mul_(share)
        self._direction.mul_(finite)
        torch._foreach_add_(list[Tensor](self._parameters), self._directions, alpha=-rate)

    def _views(self, flat: Tensor) -> list[Tensor]:
        parts = flat.split([parameter.numel() for parameter in self._parameters])
        return [part.view_as(p) for part, p in zip(parts, self._parameters, strict=True)]
