"""An owner says a word, to learn whether it would be recognised. Nothing is stored, so it never counts as the bird."""

from dataclasses import dataclass
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.audio.level import MIN_DBFS, loudness_dbfs
from buddybird.common.refusal import Refusal
from buddybird.engine.selection import Selection
from buddybird.enrolment.vocabulary import enrol, vocabulary_of_word
from buddybird.households.models import Word
from buddybird.households.recordings import Upload
from buddybird.registry.loading import limit_threads, live_models

MAX_SECONDS = 15
MESSAGES = {
    "recognised": gettext_lazy("We heard “%(word)s”. That was you, so it does not count for your bird."),
    "unclear": gettext_lazy("That sounded like “%(word)s”, but not clearly. Another recording of it may help."),
    "other_word": gettext_lazy("That sounded more like “%(word)s”."),
    "not_recognised": gettext_lazy("We did not hear “%(word)s”. Say it as you recorded it, or record it again."),
    "too_quiet": gettext_lazy("That was too quiet. Come closer to the microphone."),
    "no_reference": gettext_lazy("There is no recording of “%(word)s” to compare it with yet."),
}
TRY_OUTCOMES = list(MESSAGES)


@dataclass(frozen=True)
class Attempt:
    """`word` is the one that was tried, but for the outcome `other_word`."""

    outcome: str
    word: UUID
    word_text: str
    score: float | None = None
    start: float | None = None
    end: float | None = None

    @property
    def recognised(self) -> bool:
        return self.outcome == "recognised"

    @property
    def message(self) -> str:
        return MESSAGES[self.outcome] % {"word": self.word_text}


def try_word(*, word: Word, upload: Upload) -> Attempt:
    """Judged against all the household's words, as a clip that names none is, but whoever's voice it is."""
    if len(upload.samples) > MAX_SECONDS * SAMPLE_RATE:
        raise Refusal("too_long", _("The audio is too long: the limit is %d s.") % MAX_SECONDS)
    if loudness_dbfs(upload.samples) < MIN_DBFS:
        return Attempt("too_quiet", word.id, word.text)
    limit_threads()
    if not (loaded := live_models()):
        raise Refusal("nothing_live", _("No gate and judge are live yet."))
    vocabulary, engine = vocabulary_of_word(word), loaded.engine
    words = enrol(vocabulary, loaded).words
    if not any(each.references for each in words if each.text == word.text):
        return Attempt("no_reference", word.id, word.text)
    selection = Selection()
    selection.add(engine.judge.search(engine.features(upload.samples), words, engine.judge_thresholds, named=None))
    ranked = selection.ranked()
    if not (heard := next((each for each in ranked if each.word == word.text), None)):
        return Attempt("not_recognised", word.id, word.text)
    outcome = {"match": "recognised", "maybe": "unclear", "miss": "not_recognised"}[heard.decision]
    if heard.decision != "match" and ranked[0].decision == "match":
        outcome, heard = "other_word", ranked[0]
    ids = {entry.text: entry.word_id for entry in vocabulary.words}
    return Attempt(outcome, ids[heard.word], heard.word, heard.score, heard.start, heard.end)
