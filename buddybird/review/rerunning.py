"""The two things for which a web process runs the models: an alignment, and a file that staff try."""

import threading
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.utils.translation import gettext as _

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.segment import Segment
from buddybird.encoders.features import ClipFeatures
from buddybird.engine.results import Verdict
from buddybird.households.models import Word
from buddybird.pipeline.versions import Lineup, limit_threads, live_lineup, load_judge
from buddybird.pipeline.vocabulary import Vocabulary, enrol, vocabulary_of_word
from buddybird.refusal import Refusal
from buddybird.registry.models import ModelVersion
from judging.words import TaughtWord

# One at a time, so that staff cannot take every core from owners' requests.
_models = threading.Lock()
_judge_of = lru_cache(maxsize=1)(load_judge)


@dataclass(frozen=True)
class Trial:
    verdict: Verdict
    lineup: Lineup
    reference: Samples | None
    takes: dict[str, Segment]


def align(*, clip: Samples, stretch: Segment, reference: Samples, take: Segment, version: ModelVersion) -> np.ndarray:
    """[n, 2] of seconds into the clip and into the reference, from the utterance's `stretch` and the `take`."""
    spoken = take.cut(reference)
    with _models:
        limit_threads()
        judge = _judge_of(version).model
        path = judge.alignment(stretch.cut(clip), judge.encode_reference(spoken))
    return path + np.array([stretch.start, take.start + ClipFeatures(spoken).kept.start / SAMPLE_RATE])


def try_file(*, samples: Samples, word: Word | None, reference: Samples | None) -> Trial:
    """Judge a file for a stored word, or for a lone recording, as if it named it. Nothing is kept."""
    with _models:
        limit_threads()
        if not (lineup := live_lineup()):
            raise Refusal("nothing_live", _("No gate and judge are live yet."))
        text = word.text if word else _("your reference")
        if reference is not None:
            enrolment = lineup.engine.enrol([TaughtWord(text, {"": lineup.judge.model.encode_reference(reference)})])
        else:
            enrolment = enrol(vocabulary_of_word(word) if word else Vocabulary(()), lineup)
        verdict = lineup.engine.assess(samples, enrolment, text)
    takes = {} if reference is None else {"": Segment(0, len(reference) / SAMPLE_RATE)}
    return Trial(verdict, lineup, reference, takes)
