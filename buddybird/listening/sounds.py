"""What practice plays: a take of a recording, or a prompt."""

from dataclasses import dataclass
from functools import lru_cache

from django.utils.translation import gettext as _

from buddybird.audio.decode import Samples
from buddybird.audio.level import with_peak
from buddybird.audio.segment import Segment
from buddybird.common.leases import Status
from buddybird.common.refusal import Refusal
from buddybird.households.models import Reference, Word
from buddybird.households.recordings import samples_of
from buddybird.listening.models import Playback, Routine
from buddybird.voices.models import Prompt

TAKE_MARGIN_SECONDS = 0.1
PEAK = 0.9


@dataclass(frozen=True)
class PracticeSound:
    recording: Reference | Prompt
    stretch: Segment

    def samples(self) -> Samples:
        """Raises FileNotFoundError if the recording has gone."""
        return _samples(self, self.recording.sha256)


@lru_cache(maxsize=256)
def _samples(sound: PracticeSound, sha256: str) -> Samples:
    """The hash is in the key because a recording that is replaced keeps its id."""
    return with_peak(sound.stretch.cut(samples_of(sound.recording)), PEAK)


def sound_of(playback: Playback) -> PracticeSound | None:
    recording = playback.reference or playback.prompt
    return PracticeSound(recording, Segment(playback.start, playback.end)) if recording else None


def sounds_for(word: Word, kind: str) -> list[PracticeSound]:
    """Only the household's own. The references that we synthesised stand in for prompts that it has not asked for."""
    references = list(word.references.exclude(audio=""))
    takes = [take for each in references if each.origin == Reference.Origin.RECORDED for take in _takes(each)]
    prompts = [_whole(each) for each in word.prompts.filter(status=Status.DONE).order_by("created_at")]
    synthetic = [_whole(each) for each in references if each.origin == Reference.Origin.SYNTHETIC]
    if kind == Routine.Sounds.RECORDINGS:
        return takes
    return (prompts if kind == Routine.Sounds.PROMPTS else takes + prompts) or synthetic


def require_sounds(word: Word, kind: str) -> None:
    if not sounds_for(word, kind):
        raise Refusal("nothing_to_play", _("This word has nothing to play yet. Record it, or choose a voice for it."))


def _takes(reference: Reference) -> list[PracticeSound]:
    stretches = (Segment(start, end).widened(TAKE_MARGIN_SECONDS) for start, end in reference.takes or ())
    takes = [PracticeSound(reference, Segment(each.start, min(each.end, reference.duration))) for each in stretches]
    return takes or [_whole(reference)]


def _whole(recording: Reference | Prompt) -> PracticeSound:
    return PracticeSound(recording, Segment(0, recording.duration))
