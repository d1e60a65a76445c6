"""A judge study at the published study's size, beside librosa pair by pair.

    OMP_NUM_THREADS=1 python benchmarks/study_size.py

It is a real job on a throwaway installation: 34,251 clips by 392 references, both DTW modes, 1,000 resamples.
Its feature cache is filled beforehand with random frames of ContentVec's width, so its figures mean nothing.
Times are the processor's, on one thread.
"""

import argparse
import os
import resource
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

ENCODER, VALUES = "wav2vec2-960h:2", 768
CLIPS, MIMICS, REFERENCES, HOUSEHOLDS = 34_251, 1332, 392, 98
WORDS = ("안녕", "안녕하세요", "사랑해", "hello")
DISTINCT_FILES = 100
TIMED_PAIRS = 400


def random_frames(mean_length: int, rng: np.random.Generator) -> list[np.ndarray]:
    from judging.published import normalised

    lengths = np.linspace(0.5, 1.5, DISTINCT_FILES) * mean_length
    return [normalised(rng.standard_normal((round(n), VALUES), np.float32)).astype(np.float16) for n in lengths]


def fill(clips: int, frames: dict[str, list[np.ndarray]]) -> Any:
    """Rows share a few files, which spares the disk five gigabytes."""
    from django.core.files.base import ContentFile
    from django.core.files.storage import default_storage

    from buddybird.encoders.encoder import Encoder
    from buddybird.fitting.fitted import pack_arrays
    from buddybird.households.models import Clip, Household, Reference
    from buddybird.practice.demo import demo_clips
    from evaluation.datasets.freezing import freeze
    from evaluation.models import Feature, Item

    audio = {"audio": default_storage.save("clip", ContentFile(demo_clips()[0].path.read_bytes())), "duration": 2}
    files = {
        name: [default_storage.save(name, ContentFile(pack_arrays({"frames": each}))) for each in arrays]
        for name, arrays in frames.items()
    }
    homes = [Household.objects.create(name=str(n), kind="imported", research=True) for n in range(HOUSEHOLDS)]
    key, items, features = f"published-{Encoder.named(ENCODER, 'float32').key}", [], []
    for n in range(REFERENCES + clips):
        home, word = homes[n % HOUSEHOLDS], WORDS[n // HOUSEHOLDS % len(WORDS)]
        if n < REFERENCES:
            kind, link = "reference", {"reference": Reference(word=home.words.create(text=word), **audio)}
        else:
            kind = "mimic" if n < REFERENCES + max(MIMICS * clips // CLIPS, REFERENCES) else "non_speech"
            link = {"clip": Clip(household=home, status="done", **audio)}
        items.append(Item(household=home, household_name=home.name, side="test", kind=kind, word=word, **link))
        features.append(Feature(key=key, arrays=files[next(iter(link))][n % DISTINCT_FILES], **link))
    Reference.objects.bulk_create(item.reference for item in items[:REFERENCES])
    Clip.objects.bulk_create(item.clip for item in items[REFERENCES:])
    Feature.objects.bulk_create(features)
    return freeze(name="The study's size", items=items)


def librosa_seconds_a_pair(frames: dict[str, list[np.ndarray]], rng: np.random.Generator) -> float:
    import librosa

    def both_modes() -> None:
        reference, clip = (frames[name][rng.integers(DISTINCT_FILES)].astype(np.float32).T for name in frames)
        for subseq in (False, True):
            librosa.sequence.dtw(reference, clip, metric="cosine", subseq=subseq)

    both_modes()
    return timed(lambda: [both_modes() for _ in range(TIMED_PAIRS)]) / TIMED_PAIRS


def timed(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def measure(clips: int, clip_frames: int) -> None:
    from django.core.management import call_command

    from evaluation.jobs.queue import start_job
    from evaluation.jobs.worker import JobWorker

    call_command("migrate", verbosity=0)
    rng = np.random.default_rng(0)
    frames = {"reference": random_frames(clip_frames // 2, rng), "clip": random_frames(clip_frames, rng)}
    params = {"encoders": [ENCODER], "precision": "float32", "with_live": False}
    job = start_job(kind="judge", title="", dataset=fill(clips, frames), unsplit=True, params=params)
    worker, seconds = JobWorker("benchmark"), Counter[str]()
    while chunk := job.chunks.filter(status="queued").order_by("stage", "id").first():
        seconds[chunk.action] += timed(worker.run_chunk)
    job.refresh_from_db()
    assert job.state == "done", job.error
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    ours, theirs = seconds["score"] / (clips * REFERENCES), librosa_seconds_a_pair(frames, rng)
    print(f"{clips} clips of about {clip_frames} frames by {REFERENCES} references, in both modes")
    print(", ".join(f"{action} {spent:.1f} s" for action, spent in seconds.items()))
    print(f"A pair: {ours * 1e6:.0f} µs, against librosa's {theirs * 1e6:.0f} µs: {theirs / ours:.1f}x")
    print(f"Peak memory, with the making of the rows: {peak:.2f} GB")


def main() -> None:
    import django

    from buddybird.common.home import models_dir

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--clips", type=int, default=CLIPS)
    parser.add_argument("--frames", type=int, default=100, help="a clip's mean length; a reference has half")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        for name in ("DATABASE_URL", "REDIS_URL", "S3_BUCKET"):
            os.environ.pop(name, None)
        os.environ["BUDDYBIRD_MODELS"] = str(models_dir())
        os.environ |= {"BUDDYBIRD_HOME": home, "DJANGO_SETTINGS_MODULE": "buddybird.settings"}
        django.setup()
        measure(options.clips, options.frames)


if __name__ == "__main__":
    main()
