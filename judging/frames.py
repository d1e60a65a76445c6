"""What a judge reads of each frame, before its projection."""

from collections.abc import Iterator, Sequence

import numpy as np

from buddybird.audio.decode import Samples
from buddybird.audio.level import sped_up, spoken_part
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.features import ClipFeatures
from buddybird.encoders.heads import has_heads, layer_features, load_heads
from buddybird.encoders.spec import FRAME_SECONDS
from judging.space import averaged, interpolated

# A faster reference is higher in pitch and formants, as a bird is. It costs nothing for each clip.
REFERENCE_SPEEDS = (1.0, 1.35, 1.8)


def features(clip: ClipFeatures, encoder: Encoder) -> np.ndarray:
    return np.concatenate(list(feature_pieces(clip, encoder)))


def feature_pieces(clip: ClipFeatures, encoder: Encoder) -> Iterator[np.ndarray]:
    """[frames, values]. Our own encoder ends in a head that was trained for this."""
    if ours := encoder.ours:
        yield paired(features(clip, ours), clip.seconds(ours, 0), clip, encoder.frozen)
    elif has_heads(encoder):
        yield load_heads(encoder).speech_sounds(clip.layers(encoder))
    else:
        yield from (layer_features(states, encoder) for states in clip.pieces(encoder))


def paired(sounds: np.ndarray, start: float, clip: ClipFeatures, frozen: Encoder) -> np.ndarray:
    """Our encoder's `sounds`, which begin `start` seconds into the clip, and the frozen one's at the same moments."""
    middles = start - clip.seconds(frozen, 0) + (np.arange(len(sounds)) + 0.5) * FRAME_SECONDS
    return np.hstack([sounds, interpolated(features(clip, frozen), middles / frozen.frame_seconds - 0.5)])


def reference_features(samples: Samples, encoder: Encoder) -> Sequence[np.ndarray]:
    """Several renditions, whose mean is the template."""
    word = samples[spoken_part(samples)]
    if ours := encoder.ours:
        sounds = averaged(reference_features(samples, ours))
        return [
            np.hstack([sounds, interpolated(frames, np.linspace(0, len(frames) - 1, len(sounds)))])
            for frames in reference_features(samples, encoder.frozen)
        ]
    if has_heads(encoder):
        from judging.renditions import bird_renditions  # The simulators take a second to import.

        return bird_renditions(ClipFeatures(word).samples, encoder)
    return [features(ClipFeatures(sped_up(word, speed)), encoder) for speed in REFERENCE_SPEEDS]
