"""A first guess at the mel, so that the flow has only the rest to model.

The flow's likelihood weighs fine noise as much as formants, so on its own it is slow to learn the words.
"""

import librosa
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from buddybird.voices.mel import BANDS, HIGHEST_HZ, LOWEST_HZ
from buddybird.voices.radmmm.flow import pair
from buddybird.voices.radmmm.layers import MaskedConv


class Sketch(nn.Module):
    """An envelope, and the depth of the harmonics' ripple on it. Pitch alone says where the harmonics fall."""

    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.start = nn.Conv1d(width, width, 1)
        self.convs = nn.ModuleList(MaskedConv(width, width, 3) for _ in range(layers))
        self.end = nn.Conv1d(width, 4 * BANDS, 1)
        centres = librosa.mel_frequencies(BANDS + 2, fmin=LOWEST_HZ, fmax=HIGHEST_HZ)[1:-1, None]
        self.register_buffer("centres", torch.tensor(centres, dtype=torch.float32), persistent=False)

    def forward(self, context: Tensor, hz: Tensor, mask: Tensor) -> Tensor:
        """Paired frames, from their context and each frame's pitch."""
        hidden = self.start(context)
        for conv in self.convs:
            hidden = hidden + gelu(conv(hidden, mask))
        envelope, depth = self.end(hidden).chunk(2, 1)
        ripple = torch.cos(2 * torch.pi * self.centres / hz.clamp(min=1)) * (hz > 0)
        return envelope + depth * pair(ripple)
