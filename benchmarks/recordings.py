"""A long recording from its upload to its timeline: the time, the memory, and the delay of live clips meanwhile.

    python benchmarks/recordings.py test.csv --hours 1 10

It is AAC, with 5 s of simulated home life in every 30 s. Another home sends a live clip every 2 s.
"""

import argparse
import io
import itertools
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
import requests
from flock_homes import MODELS, SCENE_SECONDS, Home, Sounds, copy_of, delays, room, taught_member
from tabulate import tabulate

from buddybird.audio.decode import SAMPLE_RATE, to_wav
from buddybird.ops.drill.installations import STACKS, Installation, scratch_installation
from buddybird.ops.drill.servers import wait_for

LOOP_SECONDS, SCENE_EVERY = 300, 30
LIVE_EVERY, CLIPS_BEFORE = 2, 10


def loop_of(sounds: Sounds, rng: np.random.Generator) -> bytes:
    """ADTS, which can be joined end to end."""
    scenes = sounds.scenes(LOOP_SECONDS // SCENE_EVERY, rng)
    samples = np.concatenate([part for scene in scenes for part in (room(SCENE_EVERY - SCENE_SECONDS, rng), scene)])
    file, frame = io.BytesIO(), av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.sample_rate = SAMPLE_RATE
    with av.open(file, "w", "adts") as output:
        stream = output.add_stream("aac", SAMPLE_RATE, layout="mono", bit_rate=64_000)
        output.mux([*stream.encode(frame), *stream.encode()])
    return file.getvalue()


def bring(home: Home, content: bytes) -> tuple[float, float, int]:
    """The seconds of its upload, those until it is done, and the matches on its timeline."""
    api, session = f"{home.site.url}/api/v1/recordings/", requests.Session()
    session.trust_env, session.headers["Authorization"] = False, f"Bearer {home.token}"
    began = time.monotonic()
    recording = session.post(api, json={"name": "a day", "size": len(content)}).json()
    url, size = f"{api}{recording['id']}/", recording["part_size"]
    for number in recording["missing_parts"]:
        part = content[number * size : (number + 1) * size]
        session.put(f"{url}parts/{number}/", files={"data": part}).raise_for_status()
    uploaded = time.monotonic()
    wait_for(lambda: session.get(url).json()["state"] != "listening", "the recording", seconds=7200, pause=1)
    assert session.get(url).json()["problem"] is None
    done, matches, page = time.monotonic(), 0, {"next": f"{url}timeline/"}
    while page["next"]:
        page = session.get(page["next"]).json()
        matches += sum(len(moment["clip"]["matches"]) for moment in page["results"])
    return uploaded - began, done - uploaded, matches


def live_delays(home: Home, scenes: Iterator[bytes], until: Callable[[], bool]) -> list:
    home.sent.clear()
    while not until():
        home.send(next(scenes))
        time.sleep(LIVE_EVERY)
    wait_for(lambda: all(each.outcome for each in home.sent.values()), "the live verdicts")
    return delays(list(home.sent.values()))


def peak_mib(site: Installation, word: str) -> int:
    """Linux only."""
    statuses = (Path(f"/proc/{each.pid}/status").read_text() for each in site.running(word))
    return max(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--hours", type=float, nargs="+", default=[1, 10])
    parser.add_argument("--stack", choices=STACKS, default="embedded")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    sounds = Sounds(options.manifest, 0, words=3)
    loop, scenes = loop_of(sounds, rng), itertools.cycle(map(to_wav, sounds.scenes(CLIPS_BEFORE, rng)))

    with scratch_installation(options.stack, **MODELS) as site, ThreadPoolExecutor(1) as thread:
        site.start()
        site.join()
        member = taught_member(sounds)
        neighbour = Home(site, member)
        neighbour.open_page()
        rows = [["none", *[None] * 7, *live_delays(neighbour, scenes, lambda: len(neighbour.sent) == CLIPS_BEFORE)]]
        for hours in options.hours:
            content = loop * round(hours * 3600 / LOOP_SECONDS)
            bringing = thread.submit(bring, Home(site, copy_of(member)), content)
            live = live_delays(neighbour, scenes, bringing.done)
            peaks = [peak_mib(site, word) for word in ("buddybird.ops.web", "evaluation", "clips")]
            rows.append([hours, len(content) / 1e6, *bringing.result(), *peaks, *live])

    headers = ["hours", "MB", "upload, s", "heard in, s", "matches", "web, MiB", "cutter", "judge", "live clips"]
    print(tabulate(rows, [*headers, "median, s", "95th", "worst"], floatfmt=".2f"))
    print(f"Memory is each process's peak so far. {options.stack}; load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
