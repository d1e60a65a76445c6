"""Which of a household's birds is heard in a clip that names none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np

from buddybird.audio.decode import Samples
from buddybird.audio.segment import Segment
from buddybird.engine.engine import VOICE_MARGIN_SECONDS
from buddybird.engine.results import Verdict
from buddybird.enrolment.encodings import encoded_voices
from buddybird.enrolment.vocabulary import known_voices
from buddybird.households.models import Bird, Clip
from buddybird.registry.loading import LoadedModels

# A miss that the bird's own references might turn into a maybe or a match.
NEAR_MISS_SCORE = 0.25
MOST_STRETCHES = 4
# Confirmed clips: of a bird, for its voice to be known, and for a bird with none beside it to be taken for silent.
KNOWN, WELL_KNOWN = 2, 10
# Shares of what a bird's own clips reach: of their likeness to the bird, and of their lead over any other bird.
LIKENESS, LEAD = 0.7, 0.7


@dataclass(frozen=True)
class Speaker:
    """The bird that a voice is most like. Only a `sure` one is named."""

    bird_id: UUID
    sure: bool


def speaker_in(clip: Clip, samples: Samples, verdict: Verdict, loaded: LoadedModels) -> Speaker | None:
    """None if it is like no known bird, or like several."""
    wordlike = [each for each in verdict.utterances if each.decision != "miss"] or [
        each for each in verdict.utterances if each.reason == "person" or each.score >= NEAR_MISS_SCORE
    ]
    if not wordlike:
        return None
    voices = {}
    for bird_id in Bird.objects.filter(household=clip.household_id).values_list("id", flat=True):
        encoded = encoded_voices(known_voices(clip, bird_id), loaded).values()
        voices[bird_id] = [each.voiceprint for each in encoded if each.voiceprint.size]
    if not any(len(each) >= KNOWN for each in voices.values()):
        return None
    stretches = (Segment(each.start, each.end).widened(VOICE_MARGIN_SECONDS) for each in wordlike[:MOST_STRETCHES])
    heard = [closest_bird(loaded.engine.gate.encode_stretch(at.cut(samples)).voiceprint, voices) for at in stretches]
    birds = {speaker.bird_id for speaker in heard if speaker}
    return Speaker(birds.pop(), any(speaker and speaker.sure for speaker in heard)) if len(birds) == 1 else None


def closest_bird(voiceprint: np.ndarray, voices: Mapping[UUID, Sequence[np.ndarray]]) -> Speaker | None:
    """`voices` holds each bird's confirmed voiceprints. They set the scale, so no threshold depends on the gate."""
    means = {bird: np.mean(each, axis=0) for bird, each in voices.items() if len(each)}
    bird = max(means, key=lambda bird: voiceprint @ means[bird])
    own = np.array(voices[bird])
    if len(own) < KNOWN:
        return None
    # The mean likeness of one of its clips to another. A mean of dot products, it does not grow with their number.
    typical = ((own @ own.T).sum() - len(own)) / (len(own) * (len(own) - 1))
    likeness = voiceprint @ means[bird]
    if likeness < LIKENESS * typical:
        return None
    rivals = [mean for other, mean in means.items() if other != bird]
    leads = all(0 < LEAD * (typical - means[bird] @ mean) <= likeness - voiceprint @ mean for mean in rivals)
    all_known = all(len(each) >= KNOWN for each in voices.values())
    return Speaker(bird, leads and (all_known or len(own) >= WELL_KNOWN))
