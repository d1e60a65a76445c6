"""What we played is never taken for the bird. The word's recording here is a mimic, which the engine does praise."""

import io
from datetime import datetime, timedelta

import numpy as np
import pytest

from buddybird.audio.decode import SAMPLE_RATE, decode, to_wav
from buddybird.audio.echoes import find_echoes
from buddybird.households.models import Clip, Reference
from buddybird.households.recordings import Upload, storing
from buddybird.practice.demo import demo_references
from buddybird.practice.renditions import simulated_mimic
from buddybird.practice.rooms import echoed, hiss, mixed, through_loudspeaker
from tests.sounds import as_file


def padded(samples, before, after=1.0):
    return np.pad(samples, (round(before * SAMPLE_RATE), round(after * SAMPLE_RATE)))


@pytest.mark.parametrize("seed", range(12))
def test_a_recording_is_found_through_a_speaker_and_a_room_and_a_mimic_of_it_is_not(seed):
    rng = np.random.default_rng(seed)
    paths = [path for each in demo_references().values() for path in each]
    played, at = decode(paths[seed % len(paths)]), rng.uniform(0, 3)

    def in_a_room(sound):
        heard = echoed(padded(sound, at), rng)
        return mixed(heard, hiss(len(heard), rng), 10)

    assert find_echoes(in_a_room(through_loudspeaker(played, rng)), played) == [pytest.approx(at, abs=0.02)]
    assert find_echoes(in_a_room(simulated_mimic(played, rng)), played) == []


def test_no_listener_hears_our_playing_as_the_bird_whatever_its_clock(
    device, pair_device, clock, api, bird, taught, demo_mimic, work
):
    word, mimic = taught[demo_mimic.word], decode(demo_mimic.path)
    other, began = pair_device(), clock.time
    other.send(began - timedelta(seconds=9), to_wav(padded(mimic, 0.5)), "before any practice")
    work()
    # Stands in for a prompt whose voice the gate takes for a bird's.
    with storing(prompt := Reference(word=word, origin="synthetic"), Upload(io.BytesIO(to_wav(mimic)))):
        prompt.save()
    device.beat()
    api.post("/api/v1/practice/sessions/", {"word": word.id, "sounds": "prompts", "repeats": 1, "rounds": 1})
    [cue] = device.beat().json()["cues"]
    due = datetime.fromisoformat(cue["starts_at"]) - timedelta(seconds=0.5)
    clock.advance(seconds=20)
    echo = to_wav(padded(mimic, 0.5))
    # As a phone with noise suppression gives it: the same sound, and another waveform.
    altered = np.interp(np.arange(0, len(mimic) - 1, 1.01), np.arange(len(mimic)), mimic).astype(np.float32)

    device.send(due, echo, "by the player")
    other.send(due, echo, "by another listener")
    other.send(due - timedelta(hours=3), echo, "by a slow clock")
    other.send(due + timedelta(hours=3), echo, "by a fast clock")
    other.send(due, to_wav(padded(altered, 0.5)), "beyond recognition")
    api.post("/api/v1/clips/", {"bird": bird.id, "audio": as_file(echo), "client_id": "by an app"})
    device.send(due, to_wav(np.concatenate([padded(mimic, 0.5, 0.4), altered])), "answered")
    api.post("/api/v1/playbacks/", {"seconds": 2})
    clock.advance(seconds=5)
    other.send(clock.time - timedelta(seconds=5.5), to_wav(padded(altered, 0.5)), "from a page")
    work()

    clips = {clip.client_id: clip for clip in Clip.objects.all()}
    assert clips.pop("before any practice").outcome in ("mimic", "maybe")
    answered = clips.pop("answered")
    [answer] = [*answered.mimics.all(), *answered.maybes.all()]
    assert answer.start > 0.5 + len(mimic) / SAMPLE_RATE
    assert {name: (clip.outcome, clip.reason) for name, clip in clips.items()} == dict.fromkeys(
        clips, ("not_parrot", "played")
    )
