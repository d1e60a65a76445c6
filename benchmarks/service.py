"""What the service adds to the bare pipeline: throughput, delay, and a worker's memory. Linux only.

    python benchmarks/service.py speed --stack production
    python benchmarks/service.py memory --clips 10000

The whole installation, its servers included, shares one core, and so does the bare pipeline. The phone has the rest.
"""

import argparse
import io
import itertools
import os
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from tabulate import tabulate

from buddybird.audio.decode import SAMPLE_RATE, decode, to_wav
from buddybird.ops.drill.installations import STACKS, Installation, scratch_installation
from buddybird.ops.drill.phones import Phone
from buddybird.ops.drill.servers import wait_for
from buddybird.practice.demo import demo_clips

LENGTHS = (1, 3, 10)
ROUNDS = 3
# Each with what its command line holds.
PARTS = {"web": "buddybird.ops.web", "worker": "clips@", "PostgreSQL": "postgres", "S3": "weed", "other": ""}
CORES = sorted(os.sched_getaffinity(0))
client_ids = map(str, itertools.count())


def mimic_of(seconds: float, folder: Path) -> Path:
    """A mimic repeated to that length, so that the gate passes it and all of it is judged."""
    path = folder / f"{seconds}.wav"
    path.write_bytes(to_wav(np.resize(decode(demo_clips()[0].path), int(seconds * SAMPLE_RATE))))
    return path


def cpu_seconds(site: Installation) -> np.ndarray:
    """So far, of each of PARTS."""
    spent = dict.fromkeys(PARTS, 0.0)
    for member in (member for process in (*site.processes, *site.servers) for member in process.family()):
        with suppress(psutil.NoSuchProcess):
            command = " ".join(member.cmdline())
            spent[next(part for part, sign in PARTS.items() if sign in command)] += sum(member.cpu_times()[:4])
    return np.array(list(spent.values()))


def drain(pause: float = 0.05) -> None:
    from buddybird.ops.drill.audit import in_flight

    wait_for(lambda: not in_flight(), "the queue to drain", seconds=3600, pause=pause)


def bare(sound: Path, count: int) -> tuple[float, float]:
    """Wall and CPU seconds a clip, to decode and judge it against references that are already in memory."""
    from buddybird.enrolment.vocabulary import enrol, vocabulary_for
    from buddybird.households.models import Clip
    from buddybird.registry.loading import limit_threads, live_models

    limit_threads()
    loaded, content = live_models(), sound.read_bytes()
    words = enrol(vocabulary_for(Clip.objects.first()), loaded)
    os.sched_setaffinity(0, CORES[:1])
    assert loaded.engine.assess(decode(io.BytesIO(content)), words).utterances, "The clip did not reach the judge."
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(count):
        loaded.engine.assess(decode(io.BytesIO(content)), words)
    spent = (time.perf_counter() - wall) / count, (time.process_time() - cpu) / count
    os.sched_setaffinity(0, CORES[1:] or CORES)
    return spent


def served(site: Installation, phone: Phone, sound: Path, count: int) -> np.ndarray:
    """Wall seconds a clip, from the first upload to the last result, then the CPU seconds of each part."""
    wall, cpu = time.perf_counter(), cpu_seconds(site)
    with ThreadPoolExecutor(2) as senders:
        list(senders.map(lambda _: phone.upload(sound, next(client_ids)), range(count)))
    drain()
    return np.array([time.perf_counter() - wall, *(cpu_seconds(site) - cpu)]) / count


def delays(phone: Phone, sound: Path, count: int) -> Iterator[float]:
    """From the start of an upload until the phone has read the outcome, less the worker's time in the models."""
    from buddybird.pipeline.models import Result

    for _ in range(count):
        time.sleep(0.3)
        began = time.perf_counter()
        clip = phone.upload(sound, next(client_ids))
        phone.outcome(clip, pause=0.05)
        yield time.perf_counter() - began - Result.objects.get(clip=clip).seconds


def speed(site: Installation, phone: Phone, clips: int) -> None:
    rows = []
    for seconds in LENGTHS:
        sound, count = mimic_of(seconds, site.folder), max(5, clips // seconds // ROUNDS)
        served(site, phone, sound, 4)
        rounds = [(*bare(sound, count), *served(site, phone, sound, count)) for _ in range(ROUNDS)]
        bare_wall, bare_cpu, wall, *parts = 1000 * np.median(rounds, axis=0)
        late = list(delays(phone, sound, 10))
        shares = f"{bare_wall / wall:.0%}", f"{bare_cpu / sum(parts):.0%}"
        rows.append(
            [seconds, *shares, f"{statistics.median(late):.2f}", f"{max(late):.2f}", bare_cpu, sum(parts), *parts]
        )
    headers = ["clip, s", "rate by clock", "by CPU", "median delay, s", "worst, s", "bare, ms", "served, ms", *PARTS]
    print(tabulate(rows, headers, floatfmt=".1f", disable_numparse=[3, 4]))


def speak_in_every_voice(phone: Phone) -> None:
    """A long phrase, at another pitch, which loads the most."""
    word = phone.call("POST", "words/", json={"text": "good morning my pretty bird, and how are you today"})["id"]
    prompts = f"words/{word}/prompts/"
    for voice in phone.call("GET", "voices/?language=en")["results"]:
        phone.call("POST", prompts, json={"voice": voice["id"], "pitch": 2})
    wait_for(lambda: all(each["state"] == "ready" for each in phone.call("GET", prompts)["results"]), "the prompts")


def memory(site: Installation, phone: Phone, clips: int) -> None:
    """A tenth of the clips are uploaded, and judged ten times. Most are short, and the longest is at the limit."""
    from buddybird.households.models import Clip
    from buddybird.pipeline.queue import judge_again

    [worker], rng = site.running("clips"), np.random.default_rng(0)
    speak_in_every_voice(phone)
    # No two are of one length, since a runtime may keep a plan for each.
    for seconds in (60, *rng.uniform(1, 10, 5), *rng.uniform(0.3, 0.8, clips // 10 - 6)):
        phone.upload(mimic_of(seconds, site.folder), next(client_ids))
    print(" clips  resident, MiB  peak, MiB")
    for tenth in range(1, 11):
        drain(pause=1)
        status = dict(line.split(":", 1) for line in Path(f"/proc/{worker.pid}/status").read_text().splitlines())
        resident, peak = (int(status[key].split()[0]) // 1024 for key in ("VmRSS", "VmHWM"))
        print(f"{tenth * (clips // 10):>6}{resident:>15}{peak:>11}", flush=True)
        judge_again(Clip.objects.all())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["speed", "memory"])
    parser.add_argument("--stack", choices=STACKS, default="embedded")
    parser.add_argument("--encoder", default="", help="default: that of a new installation")
    parser.add_argument("--clips", type=int, default=150, help="for speed, the seconds of audio at each length")
    options = parser.parse_args()
    if options.measure == "speed":
        os.sched_setaffinity(0, CORES[:1])  # Inherited by all that is started.
    with scratch_installation(options.stack, BUDDYBIRD_ENCODER=options.encoder, BUDDYBIRD_CLIP_WORKERS="1") as site:
        site.start()
        site.join()
        phone = Phone(site.url, "owner")
        phone.teach()
        {"speed": speed, "memory": memory}[options.measure](site, phone, options.clips)
    judge = options.encoder or "the default judge"
    print(f"{options.stack}, {judge}; load average {os.getloadavg()[0]:.1f} on {len(CORES)} cores")


if __name__ == "__main__":
    main()
