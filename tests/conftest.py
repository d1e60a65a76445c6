"""The fixed cast: an owner, their housemate, and an outsider with a household of their own.

Nothing here touches the database until a test asks for it.
"""

import gc
import io
from pathlib import Path

import pytest

pytest_plugins = ["tests.browsers", "tests.databases", "tests.hub", "tests.passes", "tests.replay", "tests.servers"]

PASSWORD = "correct horse battery"


def pytest_collection_finish():
    """Collect garbage less often, and never walk all that the tests imported, torch included."""
    gc.freeze()
    gc.set_threshold(20_000)


def _account(email, **household):
    from buddybird.accounts.users import register

    return register(email=email, password=PASSWORD, **household)


@pytest.fixture
def owner(db):
    return _account("owner@example.com", name="The Perch", time_zone="Asia/Seoul")


@pytest.fixture
def household(owner):
    return owner.membership.household


@pytest.fixture
def housemate(household, django_user_model):
    user = django_user_model.objects.create_user("housemate@example.com", PASSWORD)
    household.memberships.create(user=user)
    return user


@pytest.fixture
def outsider(db):
    return _account("outsider@example.com", name="Next Door")


@pytest.fixture
def staff(db, django_user_model):
    return django_user_model.objects.create_superuser("staff@example.com", PASSWORD)


@pytest.fixture
def client_for(db):
    """An API client with a real token of that user."""
    from rest_framework.test import APIClient

    from buddybird.api.devices import issue_token

    def make(user):
        client = APIClient()
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(user)}")
        return client

    return make


@pytest.fixture
def api(client_for, owner):
    return client_for(owner)


@pytest.fixture
def bird(household):
    return household.birds.create(name="Kiwi", species="budgerigar")


@pytest.fixture
def word(household):
    """Taught, with no reference yet."""
    return household.words.create(text="안녕")


def _upload(audio):
    from buddybird.households.recordings import Upload

    return Upload(io.BytesIO(audio.read_bytes() if isinstance(audio, Path) else audio))


@pytest.fixture
def make_clip(bird):
    """Queue a clip from a path or bytes; by default a tone, for the owner's bird."""
    from buddybird.pipeline.submit import submit_clip
    from tests.sounds import tone

    def make(audio=None, bird=bird, **fields):
        return submit_clip(household=bird.household, bird=bird, upload=_upload(audio or tone()), **fields)[0]

    return make


@pytest.fixture
def make_reference(db):
    from buddybird.teaching.references import add_reference
    from tests.sounds import tone

    return lambda word, audio=None, **fields: add_reference(word=word, upload=_upload(audio or tone()), **fields)


def _teach(household, make_reference, only=None):
    from buddybird.practice.demo import demo_references

    words = {}
    for text, paths in demo_references().items():
        if only in (None, text):
            words[text], _ = household.words.get_or_create(text=text)
            for path in paths:
                make_reference(words[text], path)
    return words


@pytest.fixture
def taught(household, make_reference, demo_mimic):
    """The word of `demo_mimic` by its text, taught to the owner's household with its references."""
    return _teach(household, make_reference, only=demo_mimic.word)


@pytest.fixture
def all_taught(household, make_reference):
    """All of the demo's words, which take a second longer to encode."""
    return _teach(household, make_reference)


@pytest.fixture(scope="session")
def demo_mimic():
    """A demo clip that names its word and is a mimic of it."""
    from buddybird.practice.demo import demo_clips

    return next(clip for clip in demo_clips() if clip.outcome == "mimic" and clip.word)


@pytest.fixture(scope="session")
def real_gate():
    from buddybird.engine.defaults import shipped_gate

    return shipped_gate()


@pytest.fixture(scope="session")
def real_judge():
    from buddybird.engine.defaults import new_judge

    return new_judge()


@pytest.fixture(scope="session")
def engine(real_gate, real_judge):
    """What a new installation serves. It needs no database."""
    from buddybird.engine.defaults import default_engine

    return default_engine(real_gate, real_judge)


@pytest.fixture
def live(db, real_judge, replayed, settings):
    """The real gate and judge, live in the database. Gives their LoadedModels."""
    from buddybird.deployment.promotion import set_up_first_versions
    from buddybird.households.models import Reference
    from buddybird.registry.loading import live_models, load_models

    load_models.cache_clear()  # Row ids repeat from one test to the next.
    if Reference.objects.exists():  # Going live encodes them.
        set_up_first_versions(print)
    else:
        replayed(("live", settings.FIRST_ENCODER), lambda: set_up_first_versions(print))
    return live_models()


@pytest.fixture
def work(live):
    """Call it to judge all that is queued, as a worker would."""
    from buddybird.pipeline.worker import ClipWorker

    return lambda: ClipWorker("test").work(seconds=60)
