from types import SimpleNamespace

import pytest
from django.contrib.auth.models import Group

from buddybird.accounts.consent import set_consent
from buddybird.engine.results import Check, Utterance, Verdict
from buddybird.enrolment.vocabulary import choose_vocabulary
from buddybird.households.models import Clip
from buddybird.pipeline.detect import Detection
from buddybird.pipeline.publish import publishing, record
from buddybird.registry.models import Deployment, ModelVersion, ThresholdPolicy
from tests.sounds import tone

NO_SUCH_REFERENCE = "00000000-0000-4000-8000-000000000000"
SPEC = {"encoder": {"preset": "mfcc", "layer": 0, "revision": "", "precision": "float32"}}


@pytest.fixture
def research(household):
    set_consent(household=household, research=True)
    return household


@pytest.fixture
def make_reviewer(db, django_user_model):
    def make(name):
        user = django_user_model.objects.create_user(f"{name}@example.com", is_staff=True)
        user.groups.add(Group.objects.get(name="Reviewers"))
        return user

    return make


@pytest.fixture
def reviewer(make_reviewer):
    return make_reviewer("reviewer")


@pytest.fixture
def staff_client(client, reviewer):
    client.force_login(reviewer)
    return client


@pytest.fixture
def points(db):
    """A live gate and judge as rows alone, for tests that need chosen scores."""

    def point(kind, caps, values):
        version = ModelVersion.objects.create(
            kind=kind, title=kind, servable=True, calibrated=True, spec=SPEC, digest=kind
        )
        policy = ThresholdPolicy.objects.create(kind=kind, name="test", caps=caps)
        made = version.points.create(policy=policy, values=values, plain=values, proven=True)
        return Deployment.objects.create(kind=kind, point=made).point

    return SimpleNamespace(
        gate_point=point("gate", {"human": 0.02}, {"parrot": 0.5}),
        judge_point=point("judge", {"non_speech": 0.01, "wrong_word": 0.03}, {}),
    )


@pytest.fixture
def give_verdict(points):
    def give(clip, verdict, **fields):
        for utterance in verdict.utterances:
            clip.household.words.get_or_create(text=utterance.word)
        with publishing(clip):
            Clip.objects.filter(id=clip.id).update(status="done")
            record(clip, Detection(verdict, points, choose_vocabulary(clip), 0), **fields)
        return clip

    return give


@pytest.fixture
def judge_as(give_verdict):
    """Record a result with these scores. A word's score defaults to a clear miss."""

    def judge(clip, score=0.1, gate=0.99, word="안녕", **fields):
        clip.household.words.get_or_create(text=word)
        outcome, decision, reason = ("mimic", "match", "") if score >= 0.5 else ("no_mimic", "miss", "unlike_word")
        said = Utterance(word, score, 0.1, 0.4, decision, reason, NO_SUCH_REFERENCE, {"non_speech": Check(score, 0.5)})
        verdict = Verdict(outcome, -20, gate, (said,), reason) if gate >= 0.5 else Verdict("not_parrot", -20, gate)
        return give_verdict(clip, verdict, **fields)

    return judge


@pytest.fixture
def judged(make_clip, judge_as):
    return lambda *scores, **named: judge_as(make_clip(), *scores, **named)


@pytest.fixture
def conversation(make_clip, give_verdict):
    """A clip of 3 s: a maybe of “hello”, a match of it, and a match of 안녕하세요, which holds 안녕."""
    said = (
        Utterance("hello", 0.9, 1.1, 1.7, "match", "", NO_SUCH_REFERENCE),
        Utterance("안녕", 0.8, 2.0, 2.9, "match", "", NO_SUCH_REFERENCE),
        Utterance("안녕하세요", 0.8, 2.0, 2.9, "match", "", NO_SUCH_REFERENCE),
        Utterance("hello", 0.4, 0.2, 0.8, "maybe", "unsure_voice", NO_SUCH_REFERENCE),
    )
    return give_verdict(make_clip(tone(3)), Verdict("mimic", -20, 0.99, said))
