"""The decoder: an invertible map between pairs of mel frames and Gaussian noise."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus
from torch.nn.utils.parametrizations import weight_norm

from buddybird.voices.radmmm.config import Config
from buddybird.voices.radmmm.layers import MaskedConv

EXIT_CHANNELS = 2
EXIT_EVERY = 2


def pair(frames: Tensor) -> Tensor:
    """[batch, channels, frames] to [batch, 2 * channels, frames // 2]. An odd last frame is dropped."""
    return torch.cat([frames[:, :, :-1:2], frames[:, :, 1::2]], 1)


def unpair(pairs: Tensor) -> Tensor:
    return torch.stack(pairs.chunk(2, 1), 3).flatten(2)


class Mix(nn.Module):
    """An invertible 1x1 convolution, PLU x. Without `lower` it is U alone, which can whiten."""

    def __init__(self, channels: int, lower: bool) -> None:
        super().__init__()
        start = torch.linalg.qr(torch.randn(channels, channels)).Q if lower else torch.eye(channels)
        permutation, below, above = (factor.contiguous() for factor in torch.linalg.lu(start))
        self.register_buffer("permutation", permutation)
        self.lower = nn.Parameter(below) if lower else None
        self.upper = nn.Parameter(above)

    def matrix(self) -> Tensor:
        if self.lower is None:
            return self.upper.triu()
        unit_lower = self.lower.tril(-1) + torch.eye(len(self.lower), device=self.lower.device)
        return self.permutation @ unit_lower @ self.upper.triu()

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return self.matrix() @ x, self.upper.diagonal().abs().log().sum()

    @torch.no_grad()
    def whiten(self, frames: Tensor) -> None:
        """Starts U at the whitening of [channels, frames]."""
        covariance = frames.double().cov() + 1e-3 * torch.eye(len(frames), device=frames.device)
        self.upper.copy_(torch.linalg.cholesky(covariance.inverse(), upper=True))


class Coupling(nn.Module):
    """The scale and shift of one half of the channels, given the other half and the context."""

    def __init__(self, channels: int, context: int, config: Config) -> None:
        super().__init__()
        width, layers = config.flow_width, range(config.flow_layers)
        self.start = weight_norm(nn.Conv1d(channels // 2 + context, width, 1))
        self.convs = nn.ModuleList(MaskedConv(width, width, config.flow_kernel, 2**layer) for layer in layers)
        self.skips = nn.ModuleList(weight_norm(nn.Conv1d(width, width, 1)) for _ in layers)
        self.end = nn.Conv1d(width, channels, 1)
        nn.init.zeros_(self.end.weight)
        nn.init.zeros_(self.end.bias)

    def forward(self, kept: Tensor, context: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        hidden, total = self.start(torch.cat([kept, context], 1)), 0
        for conv, skip in zip(self.convs, self.skips, strict=True):
            hidden = softplus(conv(hidden, mask))
            total = total + softplus(skip(hidden))
        raw_scale, shift = self.end(total).chunk(2, 1)
        return 1 + raw_scale.tanh() + 1e-6, shift


class Flow(nn.Module):
    def __init__(self, channels: int, context: int, config: Config) -> None:
        super().__init__()
        self.exits = [EXIT_CHANNELS * (step // EXIT_EVERY) for step in range(config.flow_steps)]
        self.mixes = nn.ModuleList(Mix(channels - gone, lower=step > 0) for step, gone in enumerate(self.exits))
        self.couplings = nn.ModuleList(Coupling(channels - gone, context, config) for gone in self.exits)

    def forward(self, x: Tensor, context: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The latent z, and each utterance's log-determinant. Channels that have exited come first."""
        log_determinant = x.new_zeros(len(x))
        for gone, mix, coupling in zip(self.exits, self.mixes, self.couplings, strict=True):
            mixed, log_mix = mix(x[:, gone:])
            kept, changed = mixed.chunk(2, 1)
            scale, shift = coupling(kept, context, mask)
            x = torch.cat([x[:, :gone], kept, scale * changed + shift], 1)
            log_determinant = log_determinant + ((scale.log().sum(1, keepdim=True) + log_mix) * mask).sum((1, 2))
        return x * mask, log_determinant

    def inverse_mixes(self) -> list[Tensor]:
        """Apart from `invert`, because ONNX cannot invert a matrix."""
        return [mix.matrix().detach().double().inverse().to(mix.upper.dtype) for mix in self.mixes]

    def invert(self, z: Tensor, context: Tensor, mask: Tensor, inverse_mixes: list[Tensor]) -> Tensor:
        steps = zip(self.exits, inverse_mixes, self.couplings, strict=True)
        for gone, inverse, coupling in reversed(list(steps)):
            middle = gone + len(inverse) // 2
            kept = z[:, gone:middle]
            scale, shift = coupling(kept, context, mask)
            mixed = torch.cat([kept, (z[:, middle:] - shift) / scale], 1)
            unmixed = inverse @ mixed
            z = torch.cat([z[:, :gone], unmixed], 1) if gone else unmixed
        return z * mask


def flow_loss(z: Tensor, log_determinant: Tensor, mask: Tensor) -> Tensor:
    return (z.square().sum() / 2 - log_determinant.sum()) / (z.shape[1] * mask.sum())
