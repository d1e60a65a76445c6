"""What the encoder learns: to find a moment in another voice, to hear as its teacher does, and whose voice it is."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from buddybird.encoders.heads import SOUND_VALUES, Heads
from buddybird.encoders.network import WIDTH
from buddybird.encoders.voice_classes import VoiceClass
from buddybird.training.scenes import FRAMES, SCENES, TARGET_VALUES, UNLABELLED, TrainingScene

TELLING_LAYERS = (2, 3, 4)
# Of a value in a frame of unit length.
USUAL_SCALE = WIDTH**-0.5
TEMPERATURE = 0.08
# In frames. Alignment is not exact, so a near miss is neither right nor wrong.
SAME_MOMENT, NEAR_MOMENT = 1.1, 3.1
SAME_PLACE, SAME_PLACE_BONUS = 2, 2.5
CROWDING_WEIGHT = 30
# With more weight, pairs teach a word's rhythm and loudness at the cost of its sounds.
MOMENT_WEIGHT = 0.15
TEACHER_WEIGHT = 2
VOICE_WEIGHT = 0.7
VOICE_DAMPING = 4


class TrainedHeads(nn.Module):
    """Linear in a judge's features, so that they fold into a projection and a probe."""

    def __init__(self, mean: torch.Tensor, scale: torch.Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", mean)
        self.register_buffer("scale", scale)
        self.sounds = nn.Linear(len(TELLING_LAYERS) * WIDTH, SOUND_VALUES, bias=False)
        self.echoes = nn.Linear(len(TELLING_LAYERS) * WIDTH, TARGET_VALUES)
        self.voices = nn.Linear(len(TELLING_LAYERS) * WIDTH, len(VoiceClass))

    @classmethod
    def of(cls, heads: Heads) -> Self:
        """The inverse of `folded`."""
        mean = torch.from_numpy(heads.mean)
        made = cls(mean, torch.full_like(mean, USUAL_SCALE))
        made.sounds.load_state_dict({"weight": torch.from_numpy(heads.sounds.T) * USUAL_SCALE})
        voices = {"weight": torch.from_numpy(heads.voices.T) * USUAL_SCALE, "bias": torch.from_numpy(heads.voice_bias)}
        made.voices.load_state_dict({name: value * VOICE_DAMPING for name, value in voices.items()})
        return made

    def forward(self, states: Sequence[torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        features = (side_by_side(states) - self.mean) / self.scale
        return functional.normalize(self.sounds(features)), self.echoes(features), self.voices(features) / VOICE_DAMPING

    @torch.no_grad()
    def folded(self) -> Heads:
        sounds, voices = ((layer.weight / self.scale).T.numpy() for layer in (self.sounds, self.voices))
        return Heads(self.mean.numpy(), sounds, voices / VOICE_DAMPING, self.voices.bias.numpy() / VOICE_DAMPING)


def side_by_side(states: Sequence[torch.Tensor]) -> torch.Tensor:
    return torch.cat([functional.normalize(states[layer].flatten(0, 1)) for layer in TELLING_LAYERS], dim=1)


def losses(
    sounds: torch.Tensor,
    echoes: torch.Tensor,
    voices: torch.Tensor,
    scenes: Sequence[TrainingScene],
    impostors: np.ndarray,
) -> dict[str, torch.Tensor]:
    """`impostors` are the teacher's frames of other speech."""
    voice, pair, moment, place, target = (
        torch.from_numpy(np.concatenate([getattr(scene, name) for scene in scenes])).to(sounds.device)
        for name in ("voice", "pair", "moment", "place", "target")
    )
    side = torch.arange(len(pair), device=sounds.device) >= SCENES // 2 * FRAMES
    utterance = torch.where(pair == UNLABELLED, UNLABELLED, 2 * pair + side)
    return {
        "moments": MOMENT_WEIGHT * _contrast(sounds, pair, moment.float(), side, place),
        "teacher": TEACHER_WEIGHT * _misheard(echoes, target, torch.from_numpy(impostors).to(target)),
        "voices": VOICE_WEIGHT * _whose(voices, voice, utterance),
    }


def _misheard(echoes: torch.Tensor, target: torch.Tensor, impostors: torch.Tensor) -> torch.Tensor:
    """InfoNCE: a frame must pick out what the teacher heard there. Nearness alone would blur sounds that are alike."""
    taught = target.any(dim=1)
    heard = functional.normalize(echoes[taught]) / TEMPERATURE
    logits = torch.cat([(heard * target[taught]).sum(dim=1, keepdim=True), heard @ impostors.T], dim=1)
    return -logits.log_softmax(dim=1)[:, 0].sum() / max(len(logits), 1)


def _contrast(
    sounds: torch.Tensor, pair: torch.Tensor, moment: torch.Tensor, side: torch.Tensor, place: torch.Tensor
) -> torch.Tensor:
    """InfoNCE. A frame's rivals are all other frames, calls and silence too, but for its own utterance.

    Those in the same place of another utterance weigh more. Otherwise the encoder learns to count
    frames from a word's edges, and all words of one length sound alike to it.
    """
    same_pair, apart = pair[:, None] == pair, (moment[:, None] - moment).abs()
    across = same_pair & (side[:, None] != side)
    right = across & (apart <= SAME_MOMENT)
    counted = right | ~same_pair | (across & (apart > NEAR_MOMENT))
    same_place = ~same_pair & ((place[:, None] - place).abs() <= SAME_PLACE).any(dim=2)
    anchors = right.any(dim=1)
    cosines = sounds[anchors] @ sounds.T
    # Left alone, the frames crowd into a dozen directions, which follow little but a word's rhythm.
    crowding = cosines[~same_pair[anchors] & (pair != UNLABELLED)].square().mean()
    logits = cosines / TEMPERATURE + SAME_PLACE_BONUS * same_place[anchors]
    total, found = (logits.masked_fill(~mask[anchors], -1e4).logsumexp(dim=1) for mask in (counted, right))
    return (total - found).mean() + CROWDING_WEIGHT * crowding


def _whose(logits: torch.Tensor, voice: torch.Tensor, utterance: torch.Tensor) -> torch.Tensor:
    """Of each frame, and of each utterance's mean, which is what the voice check asks."""
    members = (utterance[utterance != UNLABELLED].unique()[:, None] == utterance).float()
    pooled = functional.cross_entropy(functional.normalize(members, p=1) @ logits, voice[members.argmax(dim=1)])
    return functional.cross_entropy(logits, voice, ignore_index=UNLABELLED) + pooled
