from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from buddybird.accounts.members import invite
from buddybird.api.models import Device
from buddybird.households.models import Clip, Feedback, SoundTally, WordTally
from buddybird.labelling.answers import add_answer
from buddybird.labelling.favourites import set_favourite
from buddybird.notifications.news import collect_news
from buddybird.notifications.preferences import change_preferences
from buddybird.pipeline.publish import add_result, publishing
from buddybird.progress.tallies import recount
from buddybird.recordings.uploading import begin_upload
from buddybird.registry.models import ModelVersion, OperatingPoint, ThresholdPolicy
from buddybird.review.models import Listen
from buddybird.voices.models import Prompt, Voice
from buddybird.voices.text import ipa
from buddybird.voices.text.pronounce import pronounce
from judging.models import Judgement
from tests.sounds import tone

NOON_IN_SEOUL = datetime(2025, 3, 5, 3, tzinfo=UTC)  # A Wednesday.


@pytest.fixture
def point(db):
    version = ModelVersion.objects.create(kind="judge", title="Never run", servable=True, calibrated=True, spec={})
    policy = ThresholdPolicy.objects.create(kind="judge", name="any", caps={})
    return OperatingPoint.objects.create(version=version, policy=policy, values={}, plain={}, proven=False)


@pytest.fixture
def judge_as(point):
    """Publish a chosen verdict as a worker would.

    `scores` maps each Word to its score at one stretch. `said` lists (Word, score, start, end[, "maybe"]).
    """

    def utterance(word, score, start, end, decision=None):
        decision = decision or ("match" if score >= 0.5 else "miss")
        where = {"word": word.text, "score": score, "start": start, "end": end, "reference": "", "checks": {}}
        reason = {"match": "", "maybe": "unsure_voice", "miss": "unlike_word"}[decision]
        return where | {"decision": decision, "reason": reason}

    def judge(clip, outcome=None, scores=None, said=()):
        said = [*said, *((word, score, 0.1, 0.5) for word, score in (scores or {}).items())]
        candidates = sorted((utterance(*each) for each in said), key=lambda each: -each["score"])
        with publishing(clip):
            Clip.objects.filter(id=clip.id).update(status="done")
            judgement, reason = None, ""
            if candidates:
                best = candidates[0]
                judgement = Judgement.objects.create(clip=clip, point=point, score=best["score"], candidates=candidates)
                outcome = {"match": "mimic", "maybe": "maybe", "miss": "no_mimic"}[best["decision"]]
                reason = best["reason"]
            add_result(clip, outcome=outcome or "no_mimic", judgement=judgement, reason=reason)
        return clip

    return judge


@pytest.fixture
def judged(make_clip, judge_as):
    """A new clip with a chosen verdict."""

    def make(outcome=None, scores=None, at=NOON_IN_SEOUL, said=(), **fields):
        audio = tone(6) if said else None
        return judge_as(make_clip(audio, captured_at=at, **fields), outcome, scores, said)

    return make


@pytest.fixture
def hello(household):
    return household.words.create(text="hello")


@pytest.fixture
def clip(judged, word, hello):
    return judged(said=[(word, 0.6, 0, 1), (hello, 0.8, 2, 3), (word, 0.4, 4, 5, "maybe")])


@pytest.fixture
def get(api):
    return lambda clip: api.get(f"/api/v1/clips/{clip.id}/").json()


def assert_tallies_equal_a_recount(household):
    def stored():
        rows = [*SoundTally.objects.exclude(parrot_sounds=0, mimics=0).values(), *WordTally.objects.values()]
        return sorted(str(row | {"id": None, "margin": round(float(row.get("margin", 0)), 6)}) for row in rows)

    running = stored()
    recount(household)
    assert running == stored()


@pytest.fixture
def files(settings, tmp_path):
    """Call it for the names of all stored files."""
    settings.MEDIA_ROOT = tmp_path
    return lambda: {path.name for path in tmp_path.rglob("*") if path.is_file()}


@pytest.fixture
def things(api, owner, housemate, household, bird, word, judged, make_reference):
    """One of everything that the owner's household can have, by the name that a path gives it."""
    clip, reference = judged(scores={word: 0.7}), make_reference(word)
    spec = {"credits": [], "tokens": ipa.tokenize(pronounce(word.text, "ko"))}
    version = ModelVersion.objects.create(kind="voice", servable=True, calibrated=True, spec=spec, digest="voice")
    voice = Voice.objects.create(version=version, speaker="A", language="ko", phrases_cer=0, passed=True)
    sound = {"audio": reference.audio, "media_type": reference.media_type, "duration": 1}
    set_favourite(match=clip.mimics.get(), favourite=True)
    Listen.objects.create(household=household, clip=clip)
    listener = household.listeners.create(member=owner.membership, name="Phone")
    recording = begin_upload(household=household, name="A private day", size=10)
    recording.pieces.create(clip=clip, offset=0, began_at=clip.captured_at)
    change_preferences(member=owner.membership, evening_mail=True)
    device = Device.objects.get(token__user=owner)
    push = owner.membership.push_subscriptions.create(token=device.token, endpoint="never called")
    collect_news()
    return {
        "recordings": recording,
        "parts": SimpleNamespace(id=0),
        "push": push,
        "listeners": listener,
        "schedules": household.schedules.create(word=word, at="08:00"),
        "sessions": household.practicesessions.create(word=word, listener=listener),
        "birds": bird,
        "words": word,
        "clips": clip,
        "references": reference,
        "prompts": Prompt.objects.create(word=word, voice=voice, status="done", **sound),
        "members": housemate,
        "invitations": invite(household=household, by=owner, email="guest@example.com")[0],
        "devices": device,
        "feedback": Feedback.objects.create(
            clip=clip, right=True, outcome="mimic", words=[word.key], note="A private note"
        ),
        "answers": add_answer(clip=clip, said="noise", start=0.5, end=0.6)[0],
        "matches": clip.favourites.get(),  # It has the match's id.
        "questions": clip.favourites.get(),
        "household": household,
    }
