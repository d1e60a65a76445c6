"""A database that the first release's migrations made, and its code filled."""

from datetime import UTC, date, datetime, timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from buddybird.households.models import Clip, KnownVoice, LearningEvent, Reference, User, Word
from buddybird.ops.upgrade import refresh_households

RELEASED = [
    ("households", "0006_words_tried"),
    ("judging", "0001_initial"),
    ("gating", "0002_initial"),
    ("pipeline", "0001_initial"),
    ("voices", "0001_initial"),
]
NOON = datetime(2025, 3, 5, 12, tzinfo=UTC)


class Released:
    """Writes rows as that release did."""

    def __init__(self, apps):
        self.apps = apps
        self.home = self.add("households.Household")
        self.user = self.add("households.User", email="owner@example.com")
        self.add("households.Membership", user=self.user, household=self.home, role="owner")
        self.bird = self.add("households.Bird", household=self.home, name="Kiwi")
        self.counter = self.add("households.ChangeCounter", household=self.home)
        version = self.add("registry.ModelVersion", kind="judge", servable=True, calibrated=True, spec={})
        policy = self.add("registry.ThresholdPolicy", kind="judge", name="any", caps={})
        self.point = self.add(
            "registry.OperatingPoint", version=version, policy=policy, values={}, plain={}, proven=False
        )

    def add(self, model, **fields):
        return self.apps.get_model(model).objects.create(**fields)

    def word(self, text, recordings):
        word = self.add("households.Word", household=self.home, text=text, key=text.casefold())
        for number in range(recordings):
            self.add("households.Reference", word=word, duration=1, audio=f"{text}/{number}")
        return word

    def mimic(self, word, score):
        self.counter.value += 1
        self.counter.save()
        when = NOON + timedelta(minutes=self.counter.value)
        of_bird = {"household": self.home, "bird": self.bird, "captured_at": when}
        heard = {"word": word, "word_text": word.text, "score": score, "start": 0.1, "end": 0.9}
        stored = {"duration": 1, "audio": "clip", "status": "done", "change": self.counter.value}
        clip = self.add("households.Clip", outcome="mimic", **of_bird, **heard, **stored)
        self.add("households.Mimic", clip=clip, **of_bird, **heard)
        checks = {"non_speech": {"value": 1.0, "threshold": 0.5}}
        match = heard | {
            "word": word.text,
            "word_id": str(word.id),
            "accepted": True,
            "reference": "",
            "checks": checks,
        }
        judgement = self.add("judging.Judgement", clip=clip, point=self.point, score=score, candidates=[match])
        self.add("pipeline.Result", clip=clip, outcome="mimic", judgement=judgement, created_at=when)
        ever = {"bird": self.bird, "period": "ever", "start": date.min, "key": word.key}
        clips = {"first_clip": clip.id, "first_at": when, "best_clip": clip.id, "best_at": when, "best_rank": score}
        self.apps.get_model("households.WordTally").objects.get_or_create(**ever, defaults=clips | {"text": word.text})
        return clip


@pytest.fixture
def released(transactional_db):
    MigrationExecutor(connection).migrate(RELEASED)
    loader = MigrationLoader(connection)
    yield Released(loader.project_state(list(loader.applied_migrations)).apps)
    call_command("migrate", verbosity=0)


def test_words_merge_and_results_labels_and_feedback_keep_their_meaning(released, client_for):
    word, twin, third = (released.word(text, 3) for text in ("pretty bird", "Pretty\u00a0 bird", "pretty-bird"))
    released.word("who\u2019s there", 1)
    denied, missed_at_first, confirmed = (
        released.mimic(word, 0.9),
        released.mimic(twin, 0.6),
        released.mimic(third, 0.7),
    )
    released.add("households.Feedback", clip=denied, right=False, outcome="mimic")
    released.add("households.Feedback", clip=missed_at_first, right=False, outcome="no_mimic")
    confirmed.label = released.add("households.Label", clip=confirmed, kind="mimic", word=third, word_text=third.text)
    confirmed.reviewed = True
    confirmed.save()
    released.add("households.Reference", word=third, duration=0.8, origin="mimic", cut_from=confirmed)
    cursor = f"{released.home.id.hex[:8]}-3"

    call_command("migrate", verbosity=0)
    refresh_households()

    api = client_for(User.objects.get())
    assert list(Word.objects.values_list("key", "spoken_in")) == [("pretty bird", "en"), ("who's there", "en")]
    assert (Reference.objects.filter(word=word.id).count(), Reference.objects.count()) == (10, 11)
    clips = api.get("/api/v1/clips/", {"word": word.id}).json()["results"]
    assert [(clip["outcome"], clip["matches"][0]["score"], clip["feedback"]) for clip in clips] == [
        ("mimic", 0.7, None),
        ("mimic", 0.6, None),
        ("mimic", 0.9, {"right": False, "note": ""}),
    ]
    progress = api.get("/api/v1/progress/").json()["words"][0]
    assert (progress["mimics"], progress["first_mimic"]["id"]) == (2, str(missed_at_first.id))
    assert len(api.get("/api/v1/clips/changes/", {"cursor": cursor}).json()["results"]) == 3
    assert KnownVoice.objects.get().clip_id == confirmed.id
    assert Reference.objects.get(origin="mimic").bird.name == "Kiwi"
    assert len({match["id"] for clip in clips for match in clip["matches"]}) == 3
    assert set(LearningEvent.objects.values_list("kind", "news")) == {("first_word", False), ("emerging", False)}
    [utterance] = Clip.objects.get(id=denied.id).judgements.get().matches
    assert (utterance.score, utterance.checks["non_speech"].threshold) == (0.9, 0.5)
