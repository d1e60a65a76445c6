import pytest

from buddybird.households.models import Clip
from tests.sounds import as_file, tone


@pytest.fixture
def send(api, bird, settings):
    settings.HOUSEHOLD_QUOTA_BYTES = 3 * len(tone())
    return lambda **fields: api.post("/api/v1/clips/", {"bird": bird.id, "audio": as_file(tone()), **fields})


def test_a_full_household_is_refused_so_that_the_phone_keeps_its_clip(files, api, word, send, client_for, outsider):
    references = f"/api/v1/words/{word.id}/references/"
    stored = [api.post(references, {"audio": as_file(tone())}), send(client_id="a"), send()]
    refused = [send(), api.post(references, {"audio": as_file(tone())})]

    assert [answer.status_code for answer in stored] == [201] * 3
    assert [(answer.status_code, answer.json()["code"]) for answer in refused] == [(409, "storage_full")] * 2
    assert len(files()) == 3
    assert send(client_id="a").status_code == 200
    assert api.put(f"{references}{stored[0].json()['id']}/", {"audio": as_file(tone())}).status_code == 200
    theirs = {"bird": outsider.membership.household.birds.create(name="Mango").id, "audio": as_file(tone())}
    assert client_for(outsider).post("/api/v1/clips/", theirs).status_code == 201


def test_deleted_and_expired_audio_makes_room(api, send):
    deleted, expired, _kept = (send().json()["id"] for _ in range(3))

    api.delete(f"/api/v1/clips/{deleted}/")
    Clip.objects.filter(id=expired).update(audio="")

    assert [send().status_code for _ in range(3)] == [201, 201, 409]
