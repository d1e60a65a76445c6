import io
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from ctypes.util import find_library
from datetime import timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import soxr
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from buddybird.audio.decode import SAMPLE_RATE, decode, to_wav
from buddybird.households.models import Clip, Reference
from buddybird.households.recordings import Upload, samples_of, storing
from buddybird.listening.client import listening, uplink
from buddybird.listening.client.outbox import Outbox
from buddybird.listening.models import Listener, Playback, PracticeSession
from tests.listening.cameras import PASSWORD, camera
from tests.listening.rooms import beeps, pitch_of
from tests.servers import wait_for
from tests.sounds import tone


@pytest.fixture
def link(web_url, api, bird):
    code = api.post("/api/v1/listeners/", {"name": "Pi"}).json()["pairing"]["code"]
    return f"{web_url}/listen/#pair={code}"


@pytest.fixture
def listen(tmp_path, monkeypatch):
    """Runs the command, with `meanwhile` in another thread, after which it presses Ctrl-C. Gives what it printed."""
    for module, name in [(listening, "RECONNECT_SECONDS"), (uplink, "RETRY_SECONDS"), (uplink, "REFUSED_SECONDS")]:
        monkeypatch.setattr(module, name, 0.05)

    def run(*arguments, meanwhile=None):
        def then_interrupt():
            try:
                meanwhile(output)
            finally:
                connection.close()
                if not ended.is_set():
                    signal.raise_signal(signal.SIGINT)

        output, ended = io.StringIO(), threading.Event()
        with ThreadPoolExecutor() as pool:
            watching = pool.submit(then_interrupt if meanwhile else ended.wait)
            try:
                call_command("listen", *map(str, arguments), folder=tmp_path / "listener", stdout=output)
            finally:
                ended.set()
        watching.result()
        return output.getvalue()

    return run


def pitches():
    return sorted(pitch_of(samples_of(clip)) for clip in Clip.objects.all())


def test_a_camera_is_called_again_each_time_that_it_hangs_up(link, listen):
    def until_it_is_gone(output):
        wait_for(lambda: Clip.objects.count() == 3 and "5XX" in output.getvalue())

    with camera(beeps(600, 900), beeps(1200, then=0.2)) as address:
        output = listen(f"rtsp://admin:{PASSWORD}@{address}/cage", "--pair", link, meanwhile=until_it_is_gone)

    assert pitches() == [600, 900, 1200] and Listener.objects.get().state == "stopped"
    assert output.count("5XX") == 1 and PASSWORD not in output


def test_a_cameras_wrong_password_is_named_and_the_listener_shows_as_silent(link, listen):
    def until_it_is_told(output):
        wait_for(lambda: "401 Unauthorized" in output.getvalue() and Listener.objects.get().state == "silent")

    with camera(beeps(600)) as address:
        assert "guess" not in listen(f"rtsp://admin:guess@{address}/", "--pair", link, meanwhile=until_it_is_told)


def test_a_named_pipe_is_opened_again_and_zeros_are_shown_as_silence(link, listen, tmp_path, monkeypatch):
    monkeypatch.setattr(uplink, "SILENT_AFTER_SECONDS", 0)
    os.mkfifo(pipe := tmp_path / "sound")

    def record(output):
        with pipe.open("wb", buffering=0) as recorder:
            recorder.write((beeps(700, then=5) * 32767).astype("<i2").tobytes())
            wait_for(lambda: Listener.objects.filter(reported="listening") and Clip.objects.exists())
            recorder.write(bytes(10 * SAMPLE_RATE))
            wait_for(lambda: Listener.objects.get().state == "silent")
        wait_for(lambda: "it ended" in output.getvalue())
        pipe.write_bytes((beeps(800) * 32767).astype("<i2").tobytes())
        wait_for(lambda: Clip.objects.count() == 2)

    listen(pipe, "--raw", SAMPLE_RATE, "--pair", link, meanwhile=record)

    assert pitches() == [700, 800]


def test_the_outbox_outlasts_a_full_server_a_restart_and_a_wrong_clock(link, listen, tmp_path, settings, monkeypatch):
    (first := tmp_path / "first.wav").write_bytes(to_wav(beeps(600, 900)))
    (second := tmp_path / "second.wav").write_bytes(to_wav(beeps(1200)))
    with monkeypatch.context() as patch, pytest.raises(CommandError, match="next start will send: 2"):
        settings.HOUSEHOLD_QUOTA_BYTES = 1
        patch.setattr(listening, "PATIENCE_SECONDS", 0.3)
        listen(first, "--pair", link)
    settings.HOUSEHOLD_QUOTA_BYTES = 10**9
    outbox = Outbox(next((tmp_path / "listener" / "outbox").iterdir()))
    held = {path: path.read_bytes() for path in outbox.folder.iterdir()}
    outbox.add(tone(hertz=1500), time.time() - 25 * 3600, 3600)  # A day ago, by a clock that was an hour slow.
    outbox.add(b"damaged", time.time(), None)

    output = listen(second, "--pair", link)
    for path, content in held.items():  # As if the answers had been lost.
        path.write_bytes(content)
    first.write_bytes(to_wav(beeps()))
    listen(first)

    assert pitches() == [600, 900, 1200, 1500] and "refused, and dropped" in output
    assert not list(outbox.folder.iterdir())
    age = timezone.now() - Clip.objects.earliest("captured_at").captured_at
    assert abs(age - timedelta(days=1)) < timedelta(minutes=2)


def test_each_mistake_is_named(link, listen, tmp_path, api):
    (sound := tmp_path / "sound.wav").write_bytes(to_wav(beeps(600)))
    (text := tmp_path / "notes.txt").write_text("hello")
    mistakes = {
        "not paired yet": [sound],
        "no file or pipe": [tmp_path / "missing", "--pair", link],
        "not a whole pairing link": [sound, "--pair", link.partition("#")[0]],
        "wrong, used or expired": [sound, "--pair", link + "x"],
        "not the one that the link names": [sound, "--pair", link + "&ca=00"],
        "Cannot read .*notes.txt: Invalid data": [text, "--pair", link],
    }
    for message, arguments in mistakes.items():
        with pytest.raises(CommandError, match=message):
            listen(*arguments)

    outbox = Outbox(next((tmp_path / "listener" / "outbox").iterdir()))
    outbox.add(tone(), time.time(), 0)
    api.delete(f"/api/v1/listeners/{Listener.objects.get().id}/")
    with pytest.raises(CommandError, match="was removed"):
        listen(sound)
    assert outbox.newest().path.exists()


def test_practice_is_played_on_time_and_counted(link, listen, tmp_path, api, word, monkeypatch):
    def play(wav):
        heard.append((timezone.now(), pitch_of(decode(io.BytesIO(wav)))))

    monkeypatch.setattr("buddybird.listening.client.speaker.Loudspeaker", lambda name: SimpleNamespace(play=play))
    with storing(reference := Reference(word=word), Upload(io.BytesIO(tone(hertz=1800)))):
        reference.save()
    api.patch("/api/v1/practice/quiet-hours/", {"start": "07:00"})
    now, heard = timezone.localtime(timezone=ZoneInfo("Asia/Seoul")), []
    word.household.schedules.create(word=word, at=now.time(), rounds=1, repeats=1, done_until=now - timedelta(hours=1))
    os.mkfifo(pipe := tmp_path / "sound")

    def record(output):
        with pipe.open("wb", buffering=0) as recorder:
            recorder.write(to_wav(beeps(then=5)))
            wait_for(lambda: PracticeSession.objects.filter(plays=1).exists())

    listen(pipe, "--speaker", "default", "--pair", link, meanwhile=record)

    [(at, pitch)] = heard
    assert pitch == 1800 and at >= Playback.objects.get().starts_at


WITH_CARDS = """
import numpy
from buddybird.audio.decode import to_wav
from buddybird.listening.client.sources import source_named
from buddybird.listening.client.speaker import Loudspeaker
heard = []
for block in source_named("card:cage").read():
    heard.extend(block)
    if len(heard) > 48000:
        break
Loudspeaker("shelf").play(to_wav(numpy.array(heard[:48000])))
"""


@pytest.mark.skipif(sys.platform != "linux" or not find_library("portaudio"), reason="It needs PortAudio on ALSA.")
def test_what_one_sound_card_hears_another_can_play(tmp_path):
    """They are ALSA's own, which read and write files, and PortAudio opens them at 44.1 kHz."""
    soxr.resample(beeps(600), SAMPLE_RATE, 44100).tofile(tmp_path / "room")
    (tmp_path / ".asoundrc").write_text(
        f'pcm.cage {{ type file; slave.pcm null; file /dev/null; infile "{tmp_path}/room" }}\n'
        f'pcm.shelf {{ type file; slave.pcm null; file "{tmp_path}/played" }}\n'
    )

    subprocess.run([sys.executable, "-c", WITH_CARDS], env=os.environ | {"HOME": str(tmp_path)}, check=True, timeout=60)

    played = soxr.resample(np.fromfile(tmp_path / "played", np.float32), 44100, SAMPLE_RATE)
    assert np.corrcoef(played[:48000], beeps(600)[:48000])[0, 1] > 0.99
