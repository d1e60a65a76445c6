"""The parts joined: their losses in training, and the two halves of synthesis."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from buddybird.voices.mel import BANDS
from buddybird.voices.radmmm import alignment, disentangle
from buddybird.voices.radmmm.config import ACCENT_WIDTH, SPEAKER_WIDTH, Config
from buddybird.voices.radmmm.encoder import TextEncoder
from buddybird.voices.radmmm.flow import Flow, flow_loss, pair, unpair
from buddybird.voices.radmmm.layers import BiLSTM, append, length_mask, masked_mean
from buddybird.voices.radmmm.predictors import USUAL_ENERGY, USUAL_LOG_PITCH, PitchScale, Predictor, log_pitch
from buddybird.voices.radmmm.sketch import Sketch
from buddybird.voices.text.ipa import TOKENS

WEIGHTS = {"forward_sum": 0.1, "variance": 0.1, "covariance": 0.1, "sketch": 5.0}
ADVERSARY_WEIGHT = 0.02


class Batch(NamedTuple):
    tokens: Tensor  # [batch, tokens]
    token_counts: Tensor
    mel: Tensor  # [batch, bands, frames]
    hz: Tensor  # [batch, 1, frames]
    energy: Tensor  # [batch, 1, frames]
    frame_counts: Tensor
    speakers: Tensor
    accents: Tensor


class RadMMM(nn.Module):
    def __init__(self, config: Config, speakers: int, accents: int) -> None:
        super().__init__()
        self.config = config
        self.tokens = nn.Embedding(len(TOKENS), config.token_width)
        self.speakers = nn.Embedding(speakers, SPEAKER_WIDTH)
        self.accents = nn.Embedding(accents, ACCENT_WIDTH)
        self.encoder = TextEncoder(config)
        self.aligner = alignment.Aligner(config.text_width)
        self.context = BiLSTM(2 * (config.text_width + 3) + SPEAKER_WIDTH, config.context_width)
        self.sketch = Sketch(2 * config.context_width, config.sketch_layers)
        self.flow = Flow(2 * BANDS, 2 * config.context_width, config)
        self.duration, self.pitch, self.voicing, self.energy = (Predictor(config) for _ in range(4))
        self.pitch_scale = PitchScale(speakers)
        self.adversary = disentangle.SpeakerAdversary(config.text_width, speakers)

    def loss_terms(self, batch: Batch, step: int) -> dict[str, Tensor]:
        """Each already weighted, so that their sum is the loss."""
        config = self.config
        token_mask = length_mask(batch.token_counts, batch.tokens.shape[1])
        frame_mask = length_mask(batch.frame_counts, batch.mel.shape[2])
        counts = batch.token_counts, batch.frame_counts
        speaker, accent = self.speakers(batch.speakers), self.accents(batch.accents)
        embedded = self.tokens(batch.tokens).mT

        prior = alignment.diagonal_prior(*counts, (frame_mask.shape[2], token_mask.shape[2]), config.prior_scale)
        scores = self.aligner(append(embedded, accent.detach()), token_mask, batch.mel, frame_mask, prior)
        log_soft = scores.log_softmax(2)
        hard = alignment.best_path(log_soft, *counts)
        terms = {"forward_sum": alignment.forward_sum_loss(scores, *counts)}
        if step >= config.binarisation_from:
            terms["binarisation"] = masked_mean(-log_soft, hard)

        text = self.encoder(append(embedded, accent), token_mask)
        aligned = text @ hard.mT
        frames = aligned if step >= config.hard_alignment_from else text @ log_soft.exp().mT
        pair_mask = frame_mask[:, :, 1::2]
        context = self._context(frames, batch.hz, batch.energy, speaker, pair_mask)
        rest = pair(batch.mel) - self.sketch(context, batch.hz, pair_mask)
        terms["sketch"] = masked_mean(rest.abs().mean(1, keepdim=True), pair_mask)
        z, log_determinant = self.flow(rest.detach(), context, pair_mask)
        terms["flow"] = flow_loss(z, log_determinant, pair_mask)

        durations = self.duration(text, speaker, accent, token_mask)
        terms["duration"] = masked_mean((durations - hard.sum(1, keepdim=True).log1p()).square(), token_mask)
        terms |= self._frame_terms(batch, (aligned, speaker, accent, frame_mask))
        if config.disentangle:
            ramp = min(1, step / max(config.binarisation_from, 1))
            terms["adversary"] = ADVERSARY_WEIGHT * ramp * self.adversary(text, batch.speakers, token_mask)
            terms |= self._embedding_terms(speaker, accent)
        return {name: WEIGHTS.get(name, 1) * term for name, term in terms.items()}

    def read(self, tokens: Tensor, speakers: Tensor, accents: Tensor) -> tuple[Tensor, Tensor]:
        """Φ for one unpadded text, and each token's length in frames, not yet rounded."""
        mask = torch.ones_like(tokens[:, None], dtype=torch.float32)
        speaker, accent = self.speakers(speakers), self.accents(accents)
        text = self.encoder(append(self.tokens(tokens).transpose(1, 2), accent), mask)
        return text, self.duration(text, speaker, accent, mask).exp() - 1

    def utter(
        self, frames: Tensor, speakers: Tensor, accents: Tensor, pitch: Tensor, z: Tensor, inverse_mixes: list[Tensor]
    ) -> tuple[Tensor, Tensor]:
        """The mel and its F0 in Hz, from Φ repeated to an even number of frames. `pitch` multiplies F0."""
        speaker, mask = self.speakers(speakers), torch.ones_like(frames[:, :1])
        inputs = frames, speaker, self.accents(accents), mask
        hz = pitch * self.pitch_scale.restore(self.pitch(*inputs), self.voicing(*inputs) > 0, speakers)
        pair_mask = mask[:, :, 1::2]
        context = self._context(frames, hz, self.energy(*inputs) + USUAL_ENERGY, speaker, pair_mask)
        rest = self.flow.invert(z, context, pair_mask, inverse_mixes)
        return unpair(self.sketch(context, hz, pair_mask) + rest), hz

    def _context(self, frames: Tensor, hz: Tensor, energy: Tensor, speaker: Tensor, pair_mask: Tensor) -> Tensor:
        voiced = hz > 0
        # Spread to about ±1 like Φ, or the LSTM is slow to notice them.
        prosody = [2 * (log_pitch(hz) - USUAL_LOG_PITCH) * voiced, voiced.float(), 10 * (energy - USUAL_ENERGY)]
        return self.context(append(pair(torch.cat([frames, *prosody], 1)), speaker), pair_mask)

    def _frame_terms(self, batch: Batch, inputs: tuple[Tensor, Tensor, Tensor, Tensor]) -> dict[str, Tensor]:
        mask = inputs[-1]
        voiced = (batch.hz > 0) * mask
        pitch = self.pitch_scale.standardise(batch.hz, batch.speakers)
        voicing = binary_cross_entropy_with_logits(self.voicing(*inputs), voiced, reduction="none")
        return {
            "pitch": masked_mean((self.pitch(*inputs) - pitch).square(), voiced),
            "voicing": masked_mean(voicing, mask),
            "energy": masked_mean((self.energy(*inputs) + USUAL_ENERGY - batch.energy).square(), mask),
        }

    def _embedding_terms(self, speaker: Tensor, accent: Tensor) -> dict[str, Tensor]:
        accents, speakers = self.accents.weight, self.speakers.weight
        return {
            "variance": disentangle.variance_loss(accents) + disentangle.variance_loss(speakers),
            "covariance": disentangle.covariance_loss(accents) + disentangle.covariance_loss(speakers),
            "cross_correlation": disentangle.cross_correlation_loss(accent, speaker, accents, speakers),
        }
