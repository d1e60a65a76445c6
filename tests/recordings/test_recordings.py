"""A long recording, from its first part to its timeline. The parts are tiny here, so that small files have many."""

import io
import json
import struct
import zipfile
from datetime import timedelta

import av
import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from buddybird.accounts.erasure import erase_bird, erase_household
from buddybird.audio.decode import SAMPLE_RATE, decode, to_wav
from buddybird.common.outages import StorageOutage
from buddybird.households.models import Clip
from buddybird.ops.stored_files import compare_rows_with_files
from buddybird.pipeline.queue import RoundRobin
from buddybird.recordings import cutting, parts, uploading
from buddybird.recordings.cutting import RecordingWorker
from buddybird.recordings.erasure import erase_abandoned_uploads, erase_recording, finish_erasing
from buddybird.recordings.models import Piece, UploadedRecording
from tests.sounds import as_file

PATH = "/api/v1/recordings/"
BEEPS = [2, 9, 31, 36, 55]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch, settings, tmp_path):
    monkeypatch.setattr(uploading, "PART_BYTES", 300_000)
    settings.MEDIA_ROOT = tmp_path


@pytest.fixture
def files(tmp_path):
    return lambda folder="": [path for path in (tmp_path / folder).rglob("*") if path.is_file()]


def room(seconds, sounds):
    samples = np.random.default_rng(0).normal(0, 3e-4, seconds * SAMPLE_RATE).astype(np.float32)
    for second, sound in sounds.items():
        samples[second * SAMPLE_RATE :][: len(sound)] += sound
    return samples


def beeping(seconds=60, beeps=BEEPS):
    return room(seconds, dict.fromkeys(beeps, 0.3 * np.sin(np.arange(SAMPLE_RATE // 2) * 0.6)))


def encoded(samples, container, codec, video=False):
    file = io.BytesIO()
    with av.open(file, "w", container) as output:
        sound = output.add_stream(codec, SAMPLE_RATE, layout="mono")
        if video:
            picture = output.add_stream("mpeg4", 1, width=320, height=240)
            for noise in np.random.default_rng(0).integers(256, size=(30, 240, 320, 3), dtype=np.uint8):
                output.mux(picture.encode(av.VideoFrame.from_ndarray(noise)))
            output.mux(picture.encode())
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = SAMPLE_RATE
        output.mux([*sound.encode(frame), *sound.encode()])
    return file.getvalue()


def begin(api, content, **fields):
    return api.post(PATH, {"name": "sunday", "size": len(content), **fields}, format="json").json()


def send(api, recording, content, number):
    size = recording["part_size"]
    return api.put(f"{PATH}{recording['id']}/parts/{number}/", {"data": as_file(content[number * size :][:size])})


def bring(api, content, **fields):
    """The last answer."""
    recording = begin(api, content, **fields)
    for number in recording["missing_parts"]:
        if (response := send(api, recording, content, number)).status_code != 200:
            break
    return response.json()


def offsets():
    return list(Piece.objects.order_by("offset").values_list("offset", flat=True))


def are_the_beeps(found, beeps=BEEPS):
    return len(found) == len(beeps) and all(0 < beep - at < 1 for at, beep in zip(found, beeps, strict=True))


def test_the_timeline_places_each_word_and_its_moments_are_ordinary_clips(
    api, bird, taught, demo_mimic, work, files, django_capture_on_commit_callbacks
):
    said = decode(demo_mimic.path)
    recording = bring(api, to_wav(room(45, {5: said, 33: said})), bird=bird.id, started_at="2025-03-05T12:00:00")
    path = f"{PATH}{recording['id']}/"
    assert (recording["state"], recording["progress"], recording["duration"]) == ("listening", 0, 45)

    with django_capture_on_commit_callbacks(execute=True):
        RecordingWorker("test").work(60)
    assert api.get(path).json()["state"] == "listening"
    work()

    assert api.get(path).json().items() >= {"state": "done", "progress": 1, "heard_seconds": 45}.items()
    first = api.get(f"{path}timeline/?limit=1").json()
    moments = [*first["results"], *api.get(first["next"]).json()["results"]]
    for moment, second in zip(moments, (5, 33), strict=True):
        clip = moment["clip"]
        assert clip["word_text"] == demo_mimic.word and clip["bird"] == str(bird.id)
        assert second - 0.3 < moment["offset"] + clip["start"] < second + len(said) / SAMPLE_RATE
        assert api.get(clip["audio_url"]).status_code == 200
    assert clip["captured_at"].startswith("2025-03-05T03:00:3")
    assert api.post(f"/api/v1/clips/{clip['id']}/answers/", {"said": "person"}).status_code == 201
    assert len(api.get(f"{path}timeline/").json()["results"]) == 1
    assert not files("recordings")


def test_a_video_whose_index_comes_last_is_heard(api):
    recording = bring(api, encoded(beeping(), "mp4", "aac", video=True))
    RecordingWorker("test").work(60)

    assert recording["size"] > 2 * recording["part_size"] and are_the_beeps(offsets())


def test_an_upload_goes_on_where_it_broke_off_and_repeats_do_no_harm(api, files):
    content = to_wav(beeping())
    recording = begin(api, content)
    assert recording["missing_parts"] == [0, 6, 1, 2, 3, 4, 5]
    for number in (3, 0, 3):
        send(api, recording, content, number)
    RecordingWorker("test").work(60)

    [found] = api.get(PATH).json()["results"]
    assert (found["state"], found["progress"], found["missing_parts"]) == ("uploading", 0.286, [6, 1, 2, 4, 5])
    for wrong, number in ((content[:-1], 6), (content + bytes(10**6), 7), (content[::-1], 3)):
        assert send(api, recording, wrong, number).json()["code"] == "bad_part"
    assert {send(api, recording, content, number).status_code for number in [*found["missing_parts"], 5]} == {200}
    assert len(files()) == 7 and compare_rows_with_files(read_audio=True).matched == 7
    RecordingWorker("test").work(60)
    assert are_the_beeps(offsets())


def test_thirteen_hours_are_refused_after_two_parts(api, files, django_capture_on_commit_callbacks):
    size = 13 * 3600 * 32_000
    head = bytearray(to_wav(beeping())[:300_000])
    head[4:8], head[40:44] = struct.pack("<I", size + 36), struct.pack("<I", size)
    recording = api.post(PATH, {"name": "long", "size": size + 44}, format="json").json()
    last = recording["missing_parts"][1]

    with django_capture_on_commit_callbacks(execute=True):
        answer = send(api, recording, bytes(head), 0).json()
        if "code" not in answer:
            tail = as_file(bytes(size + 44 - last * 300_000))
            answer = api.put(f"{PATH}{recording['id']}/parts/{last}/", {"data": tail}).json()

    assert answer == {"code": "too_long", "message": "The recording is too long: the limit is 12 hours."}
    assert not UploadedRecording.objects.exists() and not files()


def test_a_length_that_is_guessed_from_a_silent_start_refuses_nothing(api, monkeypatch):
    noise = np.random.default_rng(0).normal(0, 0.1, 10 * SAMPLE_RATE).astype(np.float32)
    content = encoded(np.r_[np.zeros(20 * SAMPLE_RATE, np.float32), noise], "adts", "aac")
    with av.open(io.BytesIO(content)) as container:
        assert container.duration / av.time_base > 60

    monkeypatch.setattr(uploading, "MAX_RECORDING_SECONDS", 25)
    assert bring(api, content)["code"] == "too_long"
    monkeypatch.setattr(uploading, "MAX_RECORDING_SECONDS", 35)
    assert bring(api, content)["state"] == "listening"


def test_what_cannot_be_taken_is_refused_with_its_cause(api, settings, make_clip):
    def announce(size):
        response = api.post(PATH, {"name": "a", "size": size}, format="json")
        return response.json().get("code", response.status_code)

    assert bring(api, b"a letter" * 20_000)["code"] == "not_audio"
    assert bring(api, encoded(beeping(5, [1]), "mp4", "aac")[:-500])["code"] == "cut_short"
    assert [announce(size) for size in (0, 2**31 + 1, 10**30, -1)] == ["empty", "too_large", "too_large", "invalid"]
    assert [bring(api, to_wav(beeping(5, [1]))).get("code") for _ in range(2)] == [None, "already_uploaded"]
    settings.HOUSEHOLD_QUOTA_BYTES = 1_500_000
    assert [announce(10**6) for _ in range(2)] == [201, "storage_full"]
    assert [announce(1) for _ in range(4)] == [201, 201, 201, "too_many_recordings"]


@pytest.mark.parametrize("seed", range(3))
def test_workers_that_take_turns_and_restart_cut_each_sound_once(api, seed):
    bring(api, to_wav(beeping()))
    rng, workers = np.random.default_rng(seed), [RecordingWorker("a"), RecordingWorker("b")]

    for turn in range(200):
        if turn in (3, 9, 20):
            workers[rng.integers(2)] = RecordingWorker("restarted")
        workers[rng.integers(2)].work(0)
        if UploadedRecording.objects.get().status == "done":
            break

    assert 10 < turn < 199 and are_the_beeps(offsets()) and Clip.objects.count() == len(BEEPS)


def test_a_worker_that_dies_between_a_clip_and_its_place_doubles_nothing(api, monkeypatch):
    def dying(**fields):
        submit(**fields)
        raise KeyboardInterrupt

    bring(api, to_wav(beeping()))
    submit = cutting.submit_clip
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(cutting, "submit_clip", dying)
        RecordingWorker("test").work(60)

    UploadedRecording.end_leases_of("test")
    RecordingWorker("test").work(60)

    assert are_the_beeps(offsets()) and Clip.objects.count() == len(BEEPS)


def test_an_outage_of_the_storage_is_not_taken_for_the_end_of_the_file(api, monkeypatch):
    def read_stored(file):
        if file.instance.number == 3:
            raise StorageOutage("Away.")
        return default_storage.open(file.name).read()

    bring(api, to_wav(beeping()))
    with monkeypatch.context() as patch, pytest.raises(StorageOutage):
        patch.setattr(parts, "read_stored", read_stored)
        RecordingWorker("test").work(60)

    RecordingWorker("test").work(60)

    assert are_the_beeps(offsets()) and UploadedRecording.objects.get().problem == ""


@pytest.mark.parametrize("problem", ["too_long", "storage_full", "unreadable"])
def test_what_was_heard_before_a_problem_is_kept(api, monkeypatch, settings, problem):
    recording = bring(api, content := to_wav(beeping()))
    if problem == "too_long":
        monkeypatch.setattr(cutting, "MAX_RECORDING_SECONDS", 20)
    elif problem == "storage_full":
        settings.HOUSEHOLD_QUOTA_BYTES = len(content) + 140_000
    else:
        UploadedRecording.objects.get().parts.get(number=2).audio.delete()

    RecordingWorker("test").work(60)
    Clip.objects.update(outcome="no_mimic")

    shown = api.get(f"{PATH}{recording['id']}/").json()
    assert (shown["state"], shown["problem"]["code"], shown["duration"]) == ("done", problem, 60)
    assert are_the_beeps(offsets(), BEEPS[:2]) and 10 < shown["heard_seconds"] < 31


def test_a_live_clip_goes_first_and_cutting_waits_for_the_judge(api, make_clip, monkeypatch):
    monkeypatch.setattr(cutting, "MOST_WAITING", 3)
    bring(api, to_wav(beeping()))
    worker = RecordingWorker("test")
    worker.work(60)
    worker.work(60)
    assert len(offsets()) == 3

    live_clip = make_clip()

    assert RoundRobin("test").claim() == live_clip


@pytest.mark.parametrize("what", ["recording", "slowly", "bird", "household"])
def test_erasure_reaches_the_file_and_the_clips(
    api, household, bird, files, monkeypatch, django_capture_on_commit_callbacks, what
):
    monkeypatch.setattr(cutting, "MOST_WAITING", 2)
    recording, worker = bring(api, to_wav(beeping()), bird=bird.id), RecordingWorker("test")
    worker.work(60)
    assert len(files()) == 9

    with django_capture_on_commit_callbacks(execute=True):
        if what == "recording":
            assert api.delete(f"{PATH}{recording['id']}/").status_code == 204
        elif what == "slowly":
            erase_recording(recording=UploadedRecording.objects.get(), seconds=0)
            assert Clip.objects.exists() and api.get(PATH).json()["results"] == []
            finish_erasing(60)
        else:
            erase_bird(bird) if what == "bird" else erase_household(household)
        worker.work(60)

    assert not files() and not Clip.objects.exists() and not UploadedRecording.objects.exists()


def test_an_abandoned_upload_goes_after_a_week(api, files, django_capture_on_commit_callbacks):
    content = to_wav(beeping())
    send(api, begin(api, content), content, 0)

    for days, left in ((6, 1), (8, 0)):
        with django_capture_on_commit_callbacks(execute=True):
            erase_abandoned_uploads(timezone.now() + timedelta(days))
        assert len(files()) == UploadedRecording.objects.count() == left


def test_the_export_holds_each_recording_with_its_clips_or_its_file(api):
    bring(api, to_wav(beeping(10, [2])), name="heard")
    RecordingWorker("test").work(60)
    bring(api, content := to_wav(beeping(30, [4])), name="waiting")

    archive = zipfile.ZipFile(io.BytesIO(b"".join(api.get("/api/v1/household/export/").streaming_content)))

    heard, waiting = map(json.loads, archive.read("recordings.jsonl").splitlines())
    clip = json.loads(archive.read("clips.jsonl"))
    assert clip["piece"] == {"recording": heard["id"], "offset": offsets()[0]} and heard["parts"] == []
    assert b"".join(map(archive.read, waiting["parts"])) == content
