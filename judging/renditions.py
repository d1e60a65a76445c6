"""A reference as birds might say it. Their mean is a template that a bird's own word fits better than a person's."""

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import sped_up, with_peak
from buddybird.encoders.encoder import HOP, Encoder
from buddybird.encoders.heads import layer_features, load_heads
from buddybird.encoders.whistles import is_whistled
from buddybird.practice.channels import reverberated
from buddybird.practice.grains import STEP
from buddybird.practice.rooms import hiss, mixed
from buddybird.practice.talkers import clear_bird, large_bird, small_bird

SPEEDS = (1.0, 1.4)
BIRDS = (small_bird, small_bird, small_bird, clear_bird, large_bird, large_bird)
PADDING_FRAMES = 4


def bird_renditions(word: Samples, encoder: Encoder) -> list[np.ndarray]:
    """The speech sounds of the word at two speeds, and from each simulated bird at the pace of the first."""

    def sounds(samples: Samples) -> np.ndarray:
        return load_heads(encoder).speech_sounds(layer_features(encoder.encode(with_peak(samples)), encoder))

    word, rng = np.pad(word, (0, max(0, SAMPLE_RATE // 10 - len(word)))), np.random.default_rng(0)
    renditions = [sounds(sped_up(word, speed)) for speed in SPEEDS]
    for bird in () if is_whistled(word) else BIRDS:
        said = bird(word, rng)
        in_a_room = reverberated(np.pad(said.samples, PADDING_FRAMES * HOP), rng, near=False)
        frames = sounds(mixed(in_a_room, hiss(len(in_a_room), rng), 25))
        at = np.interp(np.arange(len(renditions[0])) * HOP, said.source, np.arange(len(said.source)) * STEP)
        renditions.append(frames[(at / HOP).round().astype(int) + PADDING_FRAMES])
    return renditions
