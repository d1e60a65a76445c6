"""The practice flock as a household, for a newcomer to look at."""

from pathlib import Path

from django.db.models import QuerySet

from buddybird.accounts.users import DEMO_EMAIL, register
from buddybird.celery import send_on_commit
from buddybird.common.spelling import word_key
from buddybird.households.models import Bird, Clip, Household, User, Word
from buddybird.households.recordings import Upload
from buddybird.ops.staff import new_password
from buddybird.pipeline.submit import submit_clip
from buddybird.practice.demo import demo_clips, demo_references
from buddybird.teaching.references import add_reference
from buddybird.teaching.words import add_word

SOURCE, MONTH = "The practice flock", "The practice flock, as a month"


def create_demo_account() -> str | None:
    """The new account's password, or None if it exists."""
    if User.objects.filter(email=DEMO_EMAIL).exists():
        return None
    password = new_password()
    register(email=DEMO_EMAIL, password=password, name="Demo (simulated audio)", research=True)
    return password


def demo_household() -> Household:
    return Household.objects.get(memberships__user__email=DEMO_EMAIL)


def load_demo() -> QuerySet[Clip]:
    """Teach the household its words, upload today's clips, and have a worker add its past. Nothing is added twice."""
    household = demo_household()
    bird = household.birds.first() or Bird.objects.create(household=household, name="Kiwi", species="budgerigar")

    def word(text: str) -> Word:
        return household.words.filter(key=word_key(text)).first() or add_word(household=household, text=text)

    for text, paths in demo_references().items():
        taught = word(text)
        for path in paths[taught.references.count() :]:
            add_reference(word=taught, upload=upload_of(path), simulated=True, source=SOURCE)
    for number, clip in enumerate(demo_clips(), 1):
        submit_clip(
            household=household,
            upload=upload_of(clip.path),
            client_id=f"demo-{number}",
            bird=bird,
            named_word=word(clip.word) if clip.word else None,
            simulated=True,
            source=SOURCE,
            note=clip.path.name,
        )
    send_on_commit("pipeline.demo_month")
    return household.clips.filter(source=SOURCE).order_by("created_at")


def describe(clip: Clip) -> str:
    heard = ", ".join(
        f"{utterance.word_text}{mark} (score {utterance.score:.2f}, {utterance.start:.1f} to {utterance.end:.1f} s)"
        for utterances, mark in ((clip.mimics, ""), (clip.maybes, "?"))
        for utterance in utterances.exclude(score=None)
    )
    return f"  {clip.note:<32} {clip.outcome:<13} {heard}".rstrip()


def upload_of(path: Path) -> Upload:
    with path.open("rb") as file:
        return Upload(file)
