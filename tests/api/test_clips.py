from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from buddybird.audio.decode import SAMPLE_RATE, decode, to_wav
from buddybird.households.models import Clip
from buddybird.practice.demo import demo_clips
from tests.sounds import as_file, tone


def upload(api, bird, content=None, **fields):
    audio = as_file(tone() if content is None else content)
    return api.post("/api/v1/clips/", {"bird": bird.id, "audio": audio, **fields})


def test_each_demo_clip_gets_its_outcome(api, household, bird, all_taught, work):
    ids = []
    for clip in demo_clips():
        named = {"word": household.words.get_or_create(text=clip.word)[0].id} if clip.word else {}
        ids.append(upload(api, bird, clip.path.read_bytes(), **named).json()["id"])

    work()

    shown = [api.get(f"/api/v1/clips/{clip_id}/").json() for clip_id in ids]
    assert [clip["outcome"] for clip in shown] == [clip.outcome for clip in demo_clips()]
    for clip in shown:
        assert (clip["outcome"] == "mimic") == bool(clip["matches"]) == ((clip["score"] or 0) >= 0.5)


def test_a_word_said_three_times_is_three_matches_and_counts_thrice(api, bird, taught, demo_mimic, work):
    said = np.concatenate([decode(demo_mimic.path), np.zeros(SAMPLE_RATE, np.float32)])
    clip = upload(api, bird, to_wav(np.tile(said, 3))).json()["id"]

    work()

    matches = api.get(f"/api/v1/clips/{clip}/").json()["matches"]
    assert [(match["word_text"], match["end"] * SAMPLE_RATE // len(said)) for match in matches] == [
        (demo_mimic.word, turn) for turn in range(3)
    ]
    assert api.get("/api/v1/progress/").json()["periods"][-1]["mimics"] == 3


def test_a_mimic_names_its_word_its_stretch_and_its_versions(api, bird, taught, demo_mimic, live, work):
    word = taught[demo_mimic.word]
    queued = upload(api, bird, demo_mimic.path.read_bytes(), word=word.id).json()
    assert (queued["outcome"], queued["versions"]) == ("pending", None)

    work()

    clip = api.get(f"/api/v1/clips/{queued['id']}/").json()
    assert (clip["word"], clip["word_text"]) == (str(word.id), word.text)
    assert 0 <= clip["start"] < clip["end"] <= clip["duration"]
    assert [(match["word"], match["score"]) for match in clip["matches"]] == [(clip["word"], clip["score"])]
    assert clip["versions"]["judge"]["version"] == live.judge_point.version_id
    assert clip["versions"]["gate"]["policy"] == "R2"


@pytest.mark.parametrize(
    ("content", "code"),
    [(b"", "empty"), (b"<html>502</html>", "not_audio"), (tone(0.01), "too_short"), (tone(61), "too_long")],
    ids=["empty", "page", "short", "long"],
)
def test_bad_audio_is_refused_with_its_cause(api, bird, content, code):
    response = upload(api, bird, content)

    assert (response.status_code, response.json()["code"]) == (400, code)
    assert not Clip.objects.exists()


def test_a_repeated_client_id_gives_the_first_clip(api, bird):
    first, again = upload(api, bird, client_id="a"), upload(api, bird, client_id="a")

    assert (first.status_code, again.status_code) == (201, 200)
    assert first.json()["id"] == again.json()["id"]


def test_other_audio_under_a_known_client_id_is_another_clip(api, bird):
    answers = [upload(api, bird, tone(hertz=hertz), client_id="a") for hertz in (300, 400, 400, 300)]

    assert [answer.status_code for answer in answers] == [201, 201, 200, 200]
    assert [api.get(answer.json()["audio_url"]).content for answer in answers[2:]] == [tone(hertz=400), tone(hertz=300)]


def test_a_client_id_belongs_to_its_household_and_may_be_left_out(api, bird, client_for, outsider):
    their_bird = outsider.membership.household.birds.create(name="Mango")

    answers = [upload(api, bird), upload(api, bird), upload(api, bird, client_id="a")]
    answers.append(upload(client_for(outsider), their_bird, client_id="a"))

    assert [answer.status_code for answer in answers] == [201] * 4


def test_concurrent_retries_make_one_clip_and_one_file(transactional_db, client_for, owner, bird, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path

    def retry(api):
        try:
            return upload(api, bird, client_id="a").json()["id"]
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        ids = set(pool.map(retry, [client_for(owner) for _ in range(6)]))

    assert ids == {str(Clip.objects.get().id)}
    assert sum(path.is_file() for path in tmp_path.rglob("*")) == 1


def test_a_time_without_an_offset_is_the_households(api, bird):
    assert upload(api, bird, captured_at="2025-03-01T09:00:00").json()["captured_at"] == "2025-03-01T00:00:00Z"


@pytest.mark.parametrize("wrong", ["1970-01-01T00:00:00Z", "2999-01-01T00:00:00Z"])
def test_a_wrong_clock_does_not_lose_the_clip(api, bird, wrong):
    clip = upload(api, bird, captured_at=wrong).json()

    assert clip["captured_at"][:10] == clip["created_at"][:10]


def test_pages_hold_each_clip_once_newest_first(api, make_clip):
    made = [str(make_clip().id) for _ in range(5)]

    seen, url = [], "/api/v1/clips/?limit=2"
    while url:
        page = api.get(url).json()
        seen += [clip["id"] for clip in page["results"]]
        url = page["next"]

    assert seen == made[::-1]


def test_a_longer_page_takes_no_more_queries(api, make_clip, taught, demo_mimic, work):
    for _ in range(4):
        make_clip(demo_mimic.path)
    work()

    def queries(limit):
        with CaptureQueriesContext(connection) as captured:
            assert len(api.get(f"/api/v1/clips/?limit={limit}").json()["results"]) == limit
        return len(captured)

    queries(1)  # An account's first request also draws on its rate limit.
    assert queries(4) == queries(1)


def test_deleting_a_bird_erases_its_clips_and_their_audio(api, bird, make_clip, django_capture_on_commit_callbacks):
    audio = make_clip().audio

    with django_capture_on_commit_callbacks(execute=True):
        assert api.delete(f"/api/v1/birds/{bird.id}/").status_code == 204

    assert not Clip.objects.exists()
    assert not audio.storage.exists(audio.name)
