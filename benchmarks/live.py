"""Many homes at once: each listener sends 5 s of sound every 30 s, and each home has Today open.

    python benchmarks/live.py test.csv --homes 200

A delay runs from the start of the upload until the page has the verdict, and for a match or a maybe, until it has
fetched Today again. The homes share the machine with the server.
"""

import argparse
import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from flock_homes import MODELS, Home, Sounds, copy_of, delays, taught_member
from tabulate import tabulate

from buddybird.audio.decode import to_wav
from buddybird.ops.drill.installations import STACKS, Installation, scratch_installation

BEAT_SECONDS, BEATS_A_CLIP = 10, 3
IDLE_SECONDS, DRAIN_SECONDS = 5, 15
ORIGINALS, SCENES = 3, 40
PARTS = {"web": "buddybird.ops.web", "clip workers": "clips@", "the rest": ""}


def cpu_seconds(site: Installation) -> np.ndarray:
    """So far: of each of PARTS, then of this process."""
    spent = dict.fromkeys(PARTS, 0.0)
    for member in (member for process in (*site.processes, *site.servers) for member in process.family()):
        with suppress(psutil.NoSuchProcess):
            command = " ".join(member.cmdline())
            spent[next(part for part, sign in PARTS.items() if sign in command)] += sum(member.cpu_times()[:2])
    return np.array([*spent.values(), time.process_time()])


def idle_share(site: Installation) -> np.ndarray:
    before = cpu_seconds(site)
    time.sleep(IDLE_SECONDS)
    return (cpu_seconds(site) - before) / IDLE_SECONDS


def listen(home: Home, scenes: list[bytes], began: float, seconds: float, rng: np.random.Generator) -> None:
    """Each home keeps a time of its own, so clips arrive in the clumps that chance gives."""
    turn = rng.integers(BEATS_A_CLIP)
    for beat, due in enumerate(np.arange(rng.uniform(0, BEAT_SECONDS), seconds, BEAT_SECONDS)):
        time.sleep(max(0, began + due - time.monotonic()))
        if beat % BEATS_A_CLIP == turn:
            home.send(scenes[rng.integers(len(scenes))])
        home.beat()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--homes", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--words", type=int, default=3, help="taught in each home")
    parser.add_argument("--stack", choices=STACKS, default="embedded")
    parser.add_argument("--encoder", default="", help="default: that of a new installation")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    sounds = [Sounds(options.manifest, number, options.words) for number in range(ORIGINALS)]
    scenes = [list(map(to_wav, each.scenes(SCENES, rng))) for each in sounds]

    settings = MODELS | {"BUDDYBIRD_ENCODER": options.encoder, "BUDDYBIRD_RATE_LIMITS": "true"}
    with scratch_installation(options.stack, **settings) as site:
        site.start()
        site.join()
        from buddybird.pipeline.models import Heartbeat, Result

        originals = list(map(taught_member, sounds))
        homes = [Home(site, copy_of(originals[number % ORIGINALS])) for number in range(options.homes)]
        without_pages = idle_share(site)
        for home in homes:
            home.open_page()
        with_pages = idle_share(site)

        before, began = cpu_seconds(site), time.monotonic()
        with ThreadPoolExecutor(len(homes)) as threads:
            jobs = [
                threads.submit(listen, home, scenes[number % ORIGINALS], began, options.seconds, own_rng)
                for number, (home, own_rng) in enumerate(zip(homes, rng.spawn(len(homes)), strict=True))
            ]
        for job in jobs:
            job.result()
        sent = [each for home in homes for each in home.sent.values()]
        while not all(each.outcome for each in sent) and time.monotonic() < began + options.seconds + DRAIN_SECONDS:
            time.sleep(0.1)
        spent, wall = cpu_seconds(site) - before, time.monotonic() - began
        in_models, workers = np.mean(Result.objects.values_list("seconds", flat=True)), len(Heartbeat.alive())

    shown = [each for each in sent if each.outcome in ("mimic", "maybe")]
    rows = [["every verdict", *delays(sent)], ["matches and maybes", *delays(shown)]]
    print(tabulate(rows, ["delay", "clips", "median, s", "95th percentile, s", "worst, s"], floatfmt=".2f"), "\n")
    rows = zip([*PARTS, "the homes"], 1000 * spent / len(sent), spent / wall, without_pages, with_pages, strict=True)
    headers = ["CPU", "ms a clip", "cores", "idle", "idle, pages open"]
    print(tabulate(rows, headers, floatfmt=("", ".0f", ".2f", ".3f", ".3f")), "\n")
    print(f"The models took {1000 * in_models:.0f} ms a clip, by the clock. Outcomes:", end=" ")
    print(dict(Counter(each.outcome or "none yet" for each in sent)))
    print(f"{options.homes} homes, {workers} clip workers, {options.stack}; load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
