"""The demo household's past month. Its audio is simulated and its story is scripted, but each verdict is the engine's.

The practice flock has few clips of one bird, so they recur. Each is judged once for as long as the household's
references stay the same, which is why a month takes seconds.
"""

import random
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from itertools import islice
from pathlib import Path

from django.db import transaction

from buddybird.audio.decode import decode
from buddybird.celery import app
from buddybird.common.leases import Status
from buddybird.enrolment.vocabulary import Vocabulary, enrol, vocabulary_for
from buddybird.households.models import Answer, Clip, Household, Outcome, Sound, Word
from buddybird.labelling.answers import add_answer
from buddybird.labelling.favourites import set_favourite
from buddybird.listening.history import add_past_listening, add_past_practice
from buddybird.manifests import read_examples
from buddybird.ops.demo import MONTH, demo_household, upload_of
from buddybird.pipeline.detect import Detection
from buddybird.pipeline.publish import publishing, record
from buddybird.pipeline.submit import submit_clip
from buddybird.pipeline.tasks import waits_out_outages
from buddybird.practice import MANIFEST
from buddybird.practice.demo import HOUSEHOLD
from buddybird.registry.loading import LoadedModels, live_models

DAYS = 30
# Each word's first day of practice, and its mimics a day from each later day on.
STORY = {
    "pretty bird": (0, {6: 1, 12: 2, 18: 3}),
    "안녕하세요": (14, {23: 1}),
    "사랑해": (22, {27: 1}),
}
CONFIRMED, CONFIRMED_ON = "사랑해", 27
FAVOURITE_DAYS = (6, 20, 25, 29)
SQUAWKS, QUESTIONS_LEFT_OPEN = 4, 3
# SQLite has no queue for its lock: a waiting writer tries ten times a second, and starves unless we stay away so long.
PAUSE_SECONDS = 0.15
MORNING, PRACTICE, EVENING = (timedelta(hours=hour) for hour in (7, 9, 20))


@dataclass(frozen=True)
class Event:
    path: Path
    after_midnight: timedelta
    practised: Word | None = None  # A clip from a practice session names its word.


@app.task(name="pipeline.demo_month")
@waits_out_outages
def demo_month() -> None:
    """On the clips' worker, which has the models loaded."""
    if loaded := live_models():
        live_a_month(loaded)


def live_a_month(loaded: LoadedModels) -> None:
    """It ends when the household was made. If it was interrupted, it goes on from the day that it had reached."""
    household = demo_household()
    begun = household.created_at.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=DAYS)
    lived = set(household.listening_spells.values_list("began_at", flat=True))
    mornings = {day: begun + timedelta(days=day) + MORNING for day in range(DAYS + 1)}
    if not (days := [day for day, at in mornings.items() if at not in lived and at < household.created_at]):
        return
    story = Story(household, loaded)
    for day in days:
        midnight = begun + timedelta(days=day)
        events = [each for each in story.events_of(day) if midnight + each.after_midnight < household.created_at]
        detections = [story.detection_of(each.path, each.practised) for each in events]
        with transaction.atomic():  # No model runs from here on.
            clips = [story.store(*pair, midnight) for pair in zip(events, detections, strict=True)]
            story.add_routine(day, midnight)
        story.respond(day, clips)
        household.learning_events.update(news=False)  # Nobody is to be told of what never happened.
        time.sleep(PAUSE_SECONDS)


class Story:
    def __init__(self, household: Household, loaded: LoadedModels) -> None:
        self.household, self.loaded, self.bird = household, loaded, household.birds.earliest("created_at")
        self.words = {word.text: word for word in household.words.all() if word.text in STORY}
        self.sounds: dict[str, list[Path]] = defaultdict(list)  # By word; squawks have none.
        for entry in read_examples(MANIFEST):
            if entry.household == HOUSEHOLD and entry.kind in ("mimic", "non_speech"):
                self.sounds[entry.word].append(entry.path)
        self._judged = cache(self._judge)
        self._vocabulary = self._current_vocabulary()
        calls = (path for path in self.sounds[""] if self.detection_of(path, None).verdict.outcome == Outcome.NO_MIMIC)
        self._squawks = list(islice(calls, SQUAWKS))
        self._ranked = {text: self._clearest_first(word) for text, word in self.words.items()}

    def events_of(self, day: int) -> Iterator[Event]:
        rng = random.Random(day)

        def some_time() -> timedelta:
            return MORNING + (EVENING - MORNING) * rng.random()

        for path in rng.sample(self._squawks, rng.randint(1, 2)):
            yield Event(path, some_time())
        for number, (text, word) in enumerate(self.words.items()):
            count = max((count for first, count in STORY[text][1].items() if first <= day), default=0)
            clearest, *others = self._ranked[text]
            if text == CONFIRMED:  # No later clip may be the very sound that a reference was cut from.
                paths = [others[0] if day == CONFIRMED_ON else clearest][:count]
            else:
                paths = [clearest, *others][:count]
            yield from (
                Event(path, self._session(number) + timedelta(seconds=rng.uniform(20, 170)), word) for path in paths
            )
        if day == DAYS - 1:
            doubtful = [path for text in self.words if text != CONFIRMED for path in self._ranked[text][::-1]]
            maybes = (path for path in doubtful if self.detection_of(path, None).verdict.outcome == Outcome.MAYBE)
            yield from (Event(path, some_time()) for path in islice(maybes, QUESTIONS_LEFT_OPEN))

    def detection_of(self, path: Path, named: Word | None) -> Detection:
        return self._judged(path, named.text if named else None, self._vocabulary)

    def store(self, event: Event, detection: Detection, midnight: datetime) -> Clip:
        clip, _is_new = submit_clip(
            household=self.household,
            upload=upload_of(event.path),
            bird=self.bird,
            named_word=event.practised,
            captured_at=midnight + event.after_midnight,
            status=Status.DONE,
            simulated=True,
            source=MONTH,
            note=event.path.name,
        )
        with publishing(clip):
            record(clip, detection)
        return clip

    def add_routine(self, day: int, midnight: datetime) -> None:
        now = self.household.created_at
        add_past_listening(household=self.household, began_at=midnight + MORNING, ended_at=min(midnight + EVENING, now))
        for number, (text, word) in enumerate(self.words.items()):
            if day >= STORY[text][0] and (started_at := midnight + self._session(number)) < now:
                add_past_practice(word=word, bird=self.bird, started_at=started_at)

    def respond(self, day: int, clips: list[Clip]) -> None:
        """As its owner: she stars a match now and then, and confirms one word."""
        matches = [match for clip in clips for match in clip.mimics.all()]
        if day in FAVOURITE_DAYS and matches:
            set_favourite(match=matches[day % len(matches)], favourite=True)
        for clip in clips:
            if day == CONFIRMED_ON and clip.named_word and clip.named_word.text == CONFIRMED:
                answer, _is_new = add_answer(clip=clip, said=Sound.WORD, word=clip.named_word)
                Answer.objects.filter(id=answer.id).update(created_at=clip.captured_at + timedelta(hours=1))
                self._vocabulary = self._current_vocabulary()

    def _session(self, number: int) -> timedelta:
        return PRACTICE + number * timedelta(hours=3)

    def _clearest_first(self, word: Word) -> list[Path]:
        def score(path: Path) -> float:
            return max((each.score for each in self.detection_of(path, word).verdict.utterances), default=0)

        return sorted(self.sounds[word.text], key=score, reverse=True)

    def _current_vocabulary(self) -> Vocabulary:
        return vocabulary_for(Clip(household=self.household, bird=self.bird))

    def _judge(self, path: Path, named: str | None, vocabulary: Vocabulary) -> Detection:
        enrolment, began = enrol(vocabulary, self.loaded), time.perf_counter()
        verdict = self.loaded.engine.assess(decode(path), enrolment, named)
        return Detection(verdict, self.loaded, vocabulary, time.perf_counter() - began)
