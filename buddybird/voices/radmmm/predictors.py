"""Duration, pitch, voicing and energy from the text, with pitch standardised by speaker."""

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from buddybird.voices.radmmm.config import ACCENT_WIDTH, SPEAKER_WIDTH, Config
from buddybird.voices.radmmm.layers import BiLSTM, MaskedConv, append

BOTTLENECK = 32
USUAL_ENERGY = 0.75
USUAL_LOG_PITCH = 5.0


class Predictor(nn.Module):
    """One value a step. Its inputs are detached, so that it cannot bend them to its own ends."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        width = config.predictor_width
        inputs = [BOTTLENECK + SPEAKER_WIDTH + ACCENT_WIDTH] + [width] * (config.predictor_layers - 1)
        self.bottleneck = MaskedConv(config.text_width, BOTTLENECK, 3)
        self.convs = nn.ModuleList(MaskedConv(channels, width, 5) for channels in inputs)
        self.dropout = nn.Dropout(config.dropout)
        self.lstm = BiLSTM(width, width // 2)
        self.out = nn.Conv1d(width, 1, 1)

    def forward(self, text: Tensor, speaker: Tensor, accent: Tensor, mask: Tensor) -> Tensor:
        hidden = append(leaky_relu(self.bottleneck(text.detach(), mask)), speaker.detach(), accent.detach())
        for conv in self.convs:
            hidden = self.dropout(conv(hidden, mask).relu())
        return self.out(self.lstm(hidden, mask)) * mask


def log_pitch(hz: Tensor) -> Tensor:
    """ln F0, and 0 where it is unvoiced."""
    return hz.clamp(min=1).log()


class PitchScale(nn.Module):
    """Each speaker's mean and deviation of ln F0, over voiced frames alone."""

    def __init__(self, speakers: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.full((speakers, 1, 1), USUAL_LOG_PITCH))
        self.register_buffer("deviation", torch.full((speakers, 1, 1), 0.2))

    def fit(self, hz: Tensor, speakers: Tensor) -> None:
        """From every frame's pitch and speaker."""
        for speaker in range(len(self.mean)):
            voiced = log_pitch(hz[(speakers == speaker) & (hz > 0)])
            if len(voiced) > 1:
                self.mean[speaker], self.deviation[speaker] = voiced.mean(), voiced.std().clamp(min=0.01)

    def standardise(self, hz: Tensor, speakers: Tensor) -> Tensor:
        return (log_pitch(hz) - self.mean[speakers]) / self.deviation[speakers] * (hz > 0)

    def restore(self, standard: Tensor, voiced: Tensor, speakers: Tensor) -> Tensor:
        return (standard * self.deviation[speakers] + self.mean[speakers]).exp() * voiced
