"""Where in a clip its owner heard a word."""

from buddybird.audio.decode import AudioError
from buddybird.audio.segment import Segment
from buddybird.common.spelling import word_key
from buddybird.enrolment.vocabulary import enrol, vocabulary_for
from buddybird.households.models import Clip, Word
from buddybird.households.recordings import samples_of
from buddybird.pipeline.annotation import annotate
from buddybird.registry.loading import limit_threads, live_models


def best_stretch(clip: Clip, word: Word) -> Segment | None:
    """None if nothing can tell. It may run a model, so hold no lock."""
    of_word = [each for each in annotate(clip).utterances if word_key(each.word) == word.key]
    best = max(of_word, key=lambda each: (each.decision != "miss", each.score), default=None)
    stored = Segment(best.start, best.end) if best else None
    # Where a person seemed to say it, the bird may have answered them.
    return stored if best and best.reason != "person" else _search(clip, word) or stored


def _search(clip: Clip, word: Word) -> Segment | None:
    limit_threads()
    if not (loaded := live_models()):
        return None
    try:
        samples = samples_of(clip)
    except (FileNotFoundError, AudioError):
        return None
    found = loaded.engine.locate(samples, enrol(vocabulary_for(clip), loaded), word.text)
    return Segment(round(found.start, 3), round(min(found.end, clip.duration), 3))
