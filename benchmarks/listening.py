"""Listening to a home on one core, beside openWakeWord with three words; and the memory that hours of it take.

pip install --no-deps openwakeword==0.4.0
python benchmarks/listening.py ../shared/flock/test.csv [--hours 1 10]
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from buddybird.audio.decode import SAMPLE_RATE, decode, stream, to_wav
from buddybird.encoders.runtime import use_threads
from buddybird.engine.defaults import default_engine, new_judge, shipped_gate
from buddybird.engine.folders import enrol_recordings, read_words

ROUNDS = 3
WAKE_WORD_HOP = 1280


def write_home(manifest: Path, folder: Path) -> None:
    """The first household's references and its five-minute scene, as the benchmark's own script makes them."""
    sys.path.append(str(manifest.resolve().parents[1]))
    import homes

    with manifest.open() as file:
        rows = list(csv.DictReader(file))
    home = homes.Home(rows[0]["household"], rows, manifest.parent, np.random.default_rng(0))
    for word in home.taught:
        for take in range(3):
            home.reference("clean", word, take).write(folder / "references" / word / f"{take}.wav")
    home.long_scene().write(folder / "scene.wav")


def time_listening(folder: Path) -> None:
    import openwakeword

    scene, silence = folder / "scene.wav", folder / "silence.wav"
    samples = soundfile.read(scene, dtype="int16")[0]
    silence.write_bytes(to_wav(np.random.default_rng(0).normal(0, 0.001, len(samples))))
    peer = openwakeword.Model(wakeword_model_paths=openwakeword.get_pretrained_model_paths()[:3])
    engine = default_engine(shipped_gate(), new_judge())
    enrolment = enrol_recordings(engine, read_words(folder / "references", print), {}, {}, print)
    runs: dict[str, Callable[[], object]] = {
        "openWakeWord": lambda: [
            peer.predict(samples[at:][:WAKE_WORD_HOP]) for at in range(0, len(samples) - WAKE_WORD_HOP, WAKE_WORD_HOP)
        ],
        "BuddyBird": lambda: engine.listen(stream(scene), enrolment),
        "BuddyBird, on silence": lambda: engine.listen(stream(silence), enrolment),
    }
    engine.assess(decode(next((folder / "references").glob("*/*"))), enrolment)
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            began = time.process_time()
            run()
            times[name].append(time.process_time() - began)
    for name, taken in times.items():
        ratio = np.median(times["openWakeWord"]) / np.median(taken)
        print(f"{name:<24}{len(samples) / SAMPLE_RATE / np.median(taken):7.0f}x real time {ratio:6.1f}x")


def measure_memory(folder: Path, hours: float) -> None:
    scene, long = soundfile.read(folder / "scene.wav", dtype="int16")[0], folder / "long.wav"
    with soundfile.SoundFile(long, "w", SAMPLE_RATE, 1, "PCM_16") as file:
        for _ in range(round(hours * 3600 * SAMPLE_RATE / len(scene))):
            file.write(scene)
    command = [sys.executable, "-m", "buddybird", "judge", "--references", folder / "references", long]
    judge = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"})
    _, status, usage = os.wait4(judge.pid, 0)
    assert not status
    print(f"{hours:g} h: {usage.ru_utime + usage.ru_stime:.0f} s of CPU, {usage.ru_maxrss / 1024:.0f} MiB at the peak")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--hours", type=float, nargs="+", help="measure `judge` on files so long, and not the speed")
    options = parser.parse_args()
    use_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        write_home(options.manifest, Path(scratch))
        for hours in options.hours or ():
            measure_memory(Path(scratch), hours)
        if not options.hours:
            time_listening(Path(scratch))
