"""All that one screen shows of a clip."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.urls import reverse
from django.utils.translation import gettext as _

from buddybird.audio.decode import SAMPLE_RATE, AudioError, Samples, to_wav
from buddybird.audio.segment import Segment
from buddybird.common.spelling import contains, word_key
from buddybird.engine.results import Utterance
from buddybird.enrolment.takes import Take
from buddybird.households.models import Clip, Outcome, Reference
from buddybird.households.recordings import samples_of
from buddybird.pipeline.models import Result
from buddybird.registry.models import ModelVersion
from buddybird.review.listening import consented
from buddybird.staff.explaining import Stage, in_a_sentence, stages_of, stages_of_clip, why
from buddybird.staff.figures import Frame, Panel, alignment_svg, data_url, frame, panel, place_reference
from buddybird.staff.rerunning import TriedFile, align

WORD_KEYS = 9
# Only the best few of a long clip's utterances are drawn with their references.
MOST_REFERENCES = 8


@dataclass(frozen=True)
class Exemplar:
    """The take of a reference that an utterance fitted best."""

    samples: Samples
    take: Segment
    audio: str
    origin: str = ""


@dataclass
class UtteranceCard:
    utterance: Utterance
    number: int  # Its place in the judgement.
    frame: Frame | None = None
    reference: Panel | None = None
    take: Frame | None = None
    origin: str = ""
    alignment: str = ""
    missing: str = ""  # Why the reference is not shown.

    @property
    def stages(self) -> list[Stage]:
        return stages_of(self.utterance)

    @property
    def word_score(self) -> float:
        """Before the voice was asked about."""
        checks = self.utterance.checks
        return checks["word"].value if "word" in checks else self.utterance.score

    @property
    def why(self) -> str:
        return why(self.utterance)


@dataclass
class Card:
    outcome: str
    stages: list[Stage] = field(default_factory=list)
    shown: list[UtteranceCard] = field(default_factory=list)  # The best first.
    misses: list[Utterance] = field(default_factory=list)  # Each other word's closest.
    models: list[object] = field(default_factory=list)
    sound: Panel | None = None
    missing: str = ""  # Why the sound is not shown.

    @property
    def best(self) -> UtteranceCard | None:
        return self.shown[0] if self.shown else None

    @property
    def in_time_order(self) -> list[UtteranceCard]:
        return sorted(self.shown, key=lambda each: each.utterance.start)

    @property
    def deciding_stages(self) -> list[Stage]:
        """The clip's own tests only name what was there when no word was."""
        return [] if self.outcome in (Outcome.MIMIC, Outcome.MAYBE) else self.stages

    @property
    def verdict(self) -> str:
        return str(Outcome(self.outcome).label)

    @property
    def sentence(self) -> str:
        return in_a_sentence(self.outcome, [each.utterance for each in self.shown])


def card_of_clip(clip: Clip) -> Card:
    result = _current_result(clip)
    card = _card(result.outcome, result.judgement.utterances if result.judgement else ()) if result else None
    card = card or Card(Outcome.PENDING)
    if result and (gate := result.gate):
        card.stages = stages_of_clip(gate.loudness_dbfs, gate.score, gate.point.values["parrot"])
        card.models = [stage.point for stage in (gate, result.judgement) if stage]
    if (samples := _kept_samples(clip)) is None:
        card.missing = (
            _("This audio is no longer kept.")
            if consented(clip)
            else _("Withheld: the household has not opted in to research, and did not submit this clip.")
        )
        return card
    for shown, _exemplar in _draw(card, samples, reverse("review:clip-audio", args=[clip.id])):
        shown.alignment = reverse("review:alignment", args=[clip.id, shown.number])
    return card


def card_of_trial(trial: TriedFile, samples: Samples) -> Card:
    verdict, loaded = trial.verdict, trial.loaded
    card = _card(verdict.outcome, verdict.utterances)
    card.stages = stages_of_clip(verdict.loudness_dbfs, verdict.gate_score, loaded.gate_point.values["parrot"])
    card.models = [loaded.gate_point, loaded.judge_point]
    for shown, exemplar in _draw(card, samples, _playable(samples), trial):
        picture = _alignment(samples, shown.utterance, exemplar, loaded.judge.version)
        shown.alignment = data_url(picture.encode(), "image/svg+xml")
    return card


def stored_alignment(clip: Clip, number: int) -> str | None:
    """As SVG. None unless the clip has that utterance, and staff may hear both it and its reference."""
    result = _current_result(clip)
    if not (result and result.judgement and number < len(result.judgement.utterances)):
        return None
    utterance, samples = result.judgement.utterances[number], _kept_samples(clip)
    if samples is None or isinstance(exemplar := _stored_exemplar(utterance.reference), str):
        return None
    return _alignment(samples, utterance, exemplar, result.judgement.point.version)


def words_of(clip: Clip, card: Card) -> list[str]:
    """In the order taught, so that a word keeps its key; the likeliest first when there are more words than keys."""
    words = list(clip.household.words.values_list("text", flat=True))
    likely = {word_key(each.word) for each in (*(shown.utterance for shown in card.shown), *card.misses)}
    return words if len(words) <= WORD_KEYS else sorted(words, key=lambda word: word_key(word) not in likely)


def _card(outcome: str, utterances: Sequence[Utterance]) -> Card:
    """It shows the matches, the maybes and what a person said, or else the closest miss."""

    def is_implied(short: Utterance) -> bool:
        """안녕하세요 is a match for 안녕 too, and a label of the latter would deny the former."""
        alike = (each for each in utterances if each.decision == short.decision and each.overlap(short) >= 0.5)
        return any(contains(word_key(each.word), word_key(short.word)) for each in alike)

    spoken = [number for number, each in enumerate(utterances) if each.decision != "miss" or each.reason == "person"]
    found = [number for number in spoken if not is_implied(utterances[number])]
    numbers = found or ([0] if utterances else [])
    misses = [each for number, each in enumerate(utterances) if each.decision == "miss" and number not in numbers]
    return Card(outcome, shown=[UtteranceCard(utterances[number], number) for number in numbers], misses=misses)


def _draw(
    card: Card, samples: Samples, audio: str, trial: TriedFile | None = None
) -> list[tuple[UtteranceCard, Exemplar]]:
    """Add the pictures. Gives the utterances that got a reference."""
    card.sound, drawn = panel(samples, audio), []
    for shown in card.shown:
        shown.frame = frame(_stretch(shown.utterance), samples)
    for shown in card.shown[:MOST_REFERENCES]:
        name = shown.utterance.reference
        if trial and trial.reference is not None:
            exemplar: Exemplar | str = Exemplar(trial.reference, trial.takes[name], _playable(trial.reference))
        else:
            exemplar = _stored_exemplar(name)
        if isinstance(exemplar, str):
            shown.missing = exemplar
            continue
        place = place_reference(samples, _stretch(shown.utterance), exemplar.samples, exemplar.take)
        shown.reference = panel(exemplar.samples, exemplar.audio, *place)
        shown.take, shown.origin = frame(exemplar.take, exemplar.samples), exemplar.origin
        drawn.append((shown, exemplar))
    return drawn


def _stored_exemplar(name: str) -> Exemplar | str:
    """Or a sentence that says why staff cannot have it."""
    take = Take.named(name)
    stored = Reference.objects.filter(id=take.reference_id).select_related("word__household").first()
    if stored and not consented(stored):
        return _("The best reference is withheld: its household has not opted in to research.")
    if not stored or (samples := _kept_samples(stored)) is None:
        return _("The best reference has been deleted since.")
    segment = take.segment or Segment(0, len(samples) / SAMPLE_RATE)
    return Exemplar(samples, segment, reverse("review:reference-audio", args=[stored.id]), stored.get_origin_display())


def _alignment(samples: Samples, utterance: Utterance, exemplar: Exemplar, version: ModelVersion) -> str:
    stretch = _stretch(utterance)
    path = align(clip=samples, stretch=stretch, reference=exemplar.samples, take=exemplar.take, version=version)
    return alignment_svg(
        path, samples, exemplar.samples, *place_reference(samples, stretch, exemplar.samples, exemplar.take)
    )


def _stretch(utterance: Utterance) -> Segment:
    return Segment(utterance.start, utterance.end)


def _playable(samples: Samples) -> str:
    return data_url(to_wav(samples), "audio/wav")


def _current_result(clip: Clip) -> Result | None:
    points = [f"{stage}__point__{part}" for stage in ("gate", "judgement") for part in ("version", "policy")]
    unread = [f"{stage}__point__version__spec" for stage in ("gate", "judgement")]
    return clip.results.filter(state=Result.State.CURRENT).select_related(*points).defer(*unread).first()


def _kept_samples(recording: Clip | Reference) -> Samples | None:
    """None unless the audio is still there and staff may hear it."""
    try:
        return samples_of(recording) if consented(recording) else None
    except (FileNotFoundError, AudioError):
        return None
