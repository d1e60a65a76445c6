"""A clip and a DTW pair on one core, beside the published recipe in plain transformers and librosa.

python benchmarks/speed.py ../shared/flock/test.csv
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import librosa
import numpy as np
import torch
import transformers

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import trim, with_peak
from buddybird.encoders.download import model_folder
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.features import ClipFeatures
from buddybird.encoders.runtime import use_threads
from buddybird.engine.defaults import default_engine, new_judge, shipped_gate
from buddybird.manifests import read_examples
from judging.alignment import Bank, dtw_scores
from judging.published import normalised, published_frames
from judging.shipped import DEFAULT_ENCODER
from judging.words import TaughtWord

REFERENCES = 20
ROUNDS = 7


def cpu_times(runs: dict[str, Callable[[int], object]], rounds: int) -> dict[str, float]:
    """Medians, with the contenders taking turns so that they meet the same load. Round 0 warms up."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    for number in range(rounds + 1):
        for name, run in runs.items():
            began = time.process_time()
            run(number)
            times[name].append(time.process_time() - began)
    return {name: float(np.median(each[1:])) for name, each in times.items()}


def librosa_scores(clip: np.ndarray, references: list[np.ndarray]) -> list[float]:
    paths = (librosa.sequence.dtw(X=each.T, Y=clip.T, metric="cosine", subseq=True) for each in references)
    return [-cost[-1].min() / len(path) for cost, path in paths]


def clip_contenders(references: list[Samples]) -> dict[str, Callable[[Samples], object]]:
    encoder = Encoder.named("wav2vec2-960h:8")
    model = transformers.Wav2Vec2Model.from_pretrained(model_folder(encoder.preset, encoder.revision)).eval()

    @torch.inference_mode()
    def plain_frames(samples: Samples) -> np.ndarray:
        kept = with_peak(librosa.effects.trim(samples, top_db=30, frame_length=512, hop_length=128)[0])
        states = model(torch.tensor((kept - kept.mean()) / kept.std())[None], output_hidden_states=True).hidden_states
        return normalised(states[8][0].numpy())

    def served(name: str) -> Callable[[Samples], object]:
        engine = default_engine(shipped_gate(), new_judge(name))
        words = [TaughtWord("word", {str(i): engine.judge.encode_reference(r) for i, r in enumerate(references)})]

        enrolment = engine.enrol(words)
        return lambda samples: engine.assess(samples, enrolment)

    cached = [plain_frames(reference) for reference in references]
    bank = Bank.of([published_frames(ClipFeatures(reference), encoder) for reference in references])
    return {
        "baseline": lambda samples: librosa_scores(plain_frames(samples), cached),
        "same model and scoring": lambda samples: dtw_scores(
            published_frames(ClipFeatures(samples), encoder), bank, "subsequence"
        ),
        "gate and judge, our encoder alone": served("buddybird"),
        "gate and default judge": served(DEFAULT_ENCODER),
    }


def time_clips(references: list[Samples], sounds: Samples) -> None:
    def run(contender: Callable[[Samples], object], seconds: int, number: int) -> object:
        # A new length each round, as in service.
        return contender(sounds[number * SAMPLE_RATE :][: seconds * SAMPLE_RATE + number * 97])

    contenders = clip_contenders(references)
    for seconds in (1, 3, 10):
        times = cpu_times({name: partial(run, each, seconds) for name, each in contenders.items()}, ROUNDS)
        for name, taken in times.items():
            print(f"{seconds:>2} s clip  {name:<32} {taken * 1e3:7.1f} ms  {times['baseline'] / taken:5.1f}x")


def time_pairs(clip_frames: int) -> None:
    rng = np.random.default_rng(0)
    clip, *references = (
        normalised(rng.standard_normal((length, 768), dtype=np.float32))
        for length in (clip_frames, *rng.integers(25, 50, REFERENCES))
    )
    bank = Bank.of(references)
    times = cpu_times(
        {"product": lambda _: bank.frames @ clip.T, "ours": lambda _: dtw_scores(clip, bank, "subsequence")}, 100
    )
    plain = cpu_times({"librosa": lambda _: librosa_scores(clip, references)}, ROUNDS)["librosa"]
    print(
        f"DTW pair, {clip_frames:>3} frames: {times['ours'] / REFERENCES * 1e6:5.0f} µs, "
        f"{plain / times['ours']:4.1f}x librosa, {times['ours'] / times['product']:.2f}x its matrix product"
    )


if __name__ == "__main__":
    use_threads(1)
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    examples = read_examples(Path(sys.argv[1]))
    mimics = [example.load() for example in examples if example.kind == "mimic"][:40]
    time_clips(
        [example.load() for example in examples if example.kind == "reference"][:REFERENCES],
        np.concatenate([with_peak(mimic[trim(mimic, 20)]) for mimic in mimics]),
    )
    for frames in (50, 150, 500):
        time_pairs(frames)
