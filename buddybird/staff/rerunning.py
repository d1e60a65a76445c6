"""The two things for which the staff's pages run the models: an alignment, and a file that staff try."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.utils.translation import gettext as _

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import spoken_part, trim
from buddybird.audio.segment import Segment
from buddybird.common.refusal import Refusal
from buddybird.engine.engine import Engine, Enrolment
from buddybird.engine.results import Verdict
from buddybird.engine.takes import find_takes
from buddybird.enrolment.vocabulary import enrol, vocabulary_of_word
from buddybird.households.models import Word
from buddybird.registry.loading import LoadedModels, limit_threads, live_models, load_judge
from buddybird.registry.models import ModelVersion
from buddybird.teaching.references import WARNINGS
from judging.words import TaughtWord

# Cut off at its very edges, a quick utterance may leave its reference too few frames.
MARGIN_SECONDS = 0.06

_judge_of = lru_cache(maxsize=1)(load_judge)


@dataclass(frozen=True)
class TriedFile:
    """`reference` is the recording that was given with the file, if any, and `takes` are those in it, by name."""

    verdict: Verdict
    loaded: LoadedModels
    reference: Samples | None
    takes: dict[str, Segment]


def align(*, clip: Samples, stretch: Segment, reference: Samples, take: Segment, version: ModelVersion) -> np.ndarray:
    """[n, 2] of seconds into the clip and into the reference, from the utterance's `stretch` and the `take`."""
    limit_threads()
    judge, stretch, said = _judge_of(version).model, stretch.widened(MARGIN_SECONDS), take.cut(reference)
    path = judge.alignment(stretch.cut(clip), judge.encode_reference(said))
    # The judge counts a reference's time from what it kept of the spoken part.
    spoken = spoken_part(said)
    skipped = spoken.start + trim(said[spoken] - said[spoken].mean()).start
    return path + np.array([stretch.start, take.start + skipped / SAMPLE_RATE])


def try_file(*, samples: Samples, word: Word | None, reference: Samples | None) -> TriedFile:
    """Judge a file for a stored word, or for a lone recording, as if it named it. Nothing is kept."""
    limit_threads()
    if not (loaded := live_models()):
        raise Refusal("nothing_live", _("No gate and judge are live yet."))
    text, takes = word.text if word else _("your reference"), {}
    if reference is None:
        assert word
        enrolment = enrol(vocabulary_of_word(word), loaded)
    else:
        takes = {str(number): take for number, take in enumerate(find_takes([reference])[0].segments)}
        enrolment = _enrol_takes(loaded.engine, text, {name: take.cut(reference) for name, take in takes.items()})
    return TriedFile(loaded.engine.assess(samples, enrolment, text), loaded, reference, takes)


def _enrol_takes(engine: Engine, text: str, takes: dict[str, Samples]) -> Enrolment:
    if not takes:
        raise Refusal("word_not_found", str(WARNINGS["word_not_found"]))
    word = TaughtWord(text, {name: engine.judge.encode_reference(take) for name, take in takes.items()})
    return engine.enrol([word], people=[engine.gate.encode_voice(take) for take in takes.values()])
