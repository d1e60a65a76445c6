"""A training batch: short scenes of a home, in which each stretch of speech is heard twice, in two voices."""

from dataclasses import dataclass, field

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import loudness_dbfs, sped_up, trim
from buddybird.encoders.encoder import HOP
from buddybird.encoders.voice_classes import VoiceClass
from buddybird.practice.calls import call, tune, whistled
from buddybird.practice.channels import reverberated, transmitted
from buddybird.practice.grains import STEP
from buddybird.practice.rooms import hiss
from buddybird.practice.talkers import Rendition, clear_bird, large_bird, person, small_bird
from buddybird.training.corpus import Corpus
from buddybird.training.recordings import Parallel
from judging.space import DIMENSIONS as TARGET_VALUES

FRAMES = 112
# The first are as quiet as references are. Each pair has one side in the first half of the scenes.
SCENES, QUIET_SCENES = 12, 3
SHORTEST = 12
UNLABELLED = -1
WHISTLED_SHARE = 0.03


@dataclass(frozen=True)
class PairSide(Rendition):
    """One of a pair. `targets` has the teacher's frame for each entry of `source`, or is None."""

    targets: np.ndarray | None = None


@dataclass
class TrainingScene:
    """For each frame: its voice, its pair, the moment of that pair's speech, and its distance from either edge.

    `target` is what the teacher heard at that moment, or zeros.
    """

    sound: np.ndarray = field(default_factory=lambda: np.zeros(FRAMES * HOP))
    voice: np.ndarray = field(default_factory=lambda: np.full(FRAMES, VoiceClass.NOBODY))
    pair: np.ndarray = field(default_factory=lambda: np.full(FRAMES, UNLABELLED))
    moment: np.ndarray = field(default_factory=lambda: np.full(FRAMES, np.nan))
    place: np.ndarray = field(default_factory=lambda: np.full((FRAMES, 2), -FRAMES, np.int16))
    target: np.ndarray = field(default_factory=lambda: np.zeros((FRAMES, TARGET_VALUES), np.float32))
    filled: int = 0

    def add(self, samples: np.ndarray, voice: VoiceClass, rng: np.random.Generator) -> slice:
        """After what is there, and cut at the scene's end. Gives its frames."""
        frames = slice(self.filled, min(FRAMES, self.filled + len(samples) // HOP))
        samples = samples[: (frames.stop - frames.start) * HOP]
        edge = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
        self.sound[frames.start * HOP : frames.stop * HOP] = _at(samples, rng.uniform(-6, 6)) * (edge / 200).clip(max=1)
        self.voice[frames.start : frames.stop + 5] = UNLABELLED  # The echo is nobody's fault.
        self.voice[frames] = voice
        self.filled = frames.stop + int(rng.choice([0, 2, 5, 9, 16]))
        return frames

    def say(self, said: PairSide, pair: int, compared: bool, rng: np.random.Generator) -> None:
        frames = self.add(said.samples, said.voice, rng)
        count = frames.stop - frames.start
        power = np.square(said.samples[: count * HOP]).reshape(count, HOP).mean(axis=1)
        steps = np.arange(count) * HOP / STEP
        moments = np.interp(steps, np.arange(len(said.source)), said.source) / HOP
        self.pair[frames] = pair
        self.place[frames] = np.column_stack([np.arange(count), np.arange(count)[::-1]])
        audible = np.convolve(power > power.max() / 10**3.5, np.ones(3), "same") > 0
        self.moment[frames] = np.where(audible & compared, moments, np.nan)
        if compared and said.targets is not None:
            self.target[frames] = said.targets.take(steps.round().astype(int), axis=0, mode="clip") * audible[:, None]

    def rotate(self, frames: int) -> None:
        """Scenes fill from the left, so without this a pair's two sides would lie equally far from the edge."""
        self.sound = np.roll(self.sound, frames * HOP)
        for labels in (self.voice, self.pair, self.moment, self.place, self.target):
            labels[:] = np.roll(labels, frames, axis=0)

    def fits(self, said: Rendition) -> bool:
        return self.filled + 0.7 * len(said.samples) / HOP < FRAMES - 3


def draw_scenes(corpus: Corpus, rng: np.random.Generator) -> list[TrainingScene]:
    scenes = [TrainingScene(filled=int(rng.integers(8))) for _ in range(SCENES)]
    for pair in range(4 * SCENES):
        one, other = (
            min(half, key=lambda scene: scene.filled) for half in (scenes[: SCENES // 2], scenes[SCENES // 2 :])
        )
        if max(one.filled, other.filled) > FRAMES - 2 * SHORTEST:
            break
        taught, heard, compared = _pair(corpus, rng)
        quiet = any(one is scene for scene in scenes[:QUIET_SCENES])
        if rng.random() < (0.1 if quiet else 0.45):
            taught, heard = heard, taught
        if one.fits(taught) and other.fits(heard):
            one.say(taught, pair, compared, rng)
            other.say(heard, pair, compared, rng)
        for scene in (other,) if quiet else (one, other):
            if scene.filled < FRAMES - SHORTEST and rng.random() < 0.3:
                is_call = rng.random() < 0.65
                sound = _call(corpus, rng) if is_call else _any(corpus.noises, rng)
                scene.add(
                    _excerpt(sound, rng.uniform(0.2, 0.6), rng), VoiceClass.CALL if is_call else VoiceClass.NOBODY, rng
                )
    for index, scene in enumerate(scenes):
        scene.rotate(int(rng.integers(FRAMES)))
        _record(scene, corpus, rng, quiet=index < QUIET_SCENES)
    return scenes


def _pair(corpus: Corpus, rng: np.random.Generator) -> tuple[PairSide, PairSide, bool]:
    """A person, and most often a bird. The `source` of both counts in samples of the first recording."""
    if rng.random() < WHISTLED_SHARE:
        octaves = tune(rng)
        steps = np.arange(len(octaves) // STEP + 1) * STEP
        one, other = (PairSide(whistled(octaves, rng), steps, VoiceClass.CALL) for _ in range(2))
        return one, other, True
    parallel = _speech(corpus, rng)
    path, last = parallel.path, len(parallel.path) - 1
    frames = min(last, int(rng.uniform(18, 40)))
    start = int(rng.integers(last - frames + 1))
    # Each side is cut elsewhere, or a frame's distance from the edges would give it away.
    before, after = rng.integers(-8, 9, 2)
    begins, ends = (
        start - np.clip([before, -before], 0, start),
        (start + frames + np.maximum([after, -after], 0)).clip(max=last),
    )
    first, second = (
        parallel.first[begins[0] * HOP : ends[0] * HOP],
        parallel.second[int(path[begins[1]]) : int(path[ends[1]])],
    )
    if min(len(first), len(second)) < 0.6 * SHORTEST * HOP or loudness_dbfs(first) < loudness_dbfs(parallel.first) - 20:
        return _pair(corpus, rng)
    if parallel.bird is None:
        heard = (person, small_bird, clear_bird, large_bird)[rng.choice(4, p=[0.1, 0.47, 0.15, 0.28])](second, rng)
    else:
        speed = rng.uniform(0.9, 1.1)
        heard = Rendition(sped_up(second, speed), np.arange(0, len(second) + 1, STEP * speed), parallel.bird)
    taught, in_second = person(first, rng), heard.source + path[begins[1]]
    source = np.interp(in_second, path, (np.arange(len(path)) - begins[0]) * HOP)
    targets = [
        frames.take((samples / HOP).round().astype(int), axis=0, mode="clip")
        for frames, samples in zip(parallel.targets, (taught.source + begins[0] * HOP, in_second), strict=False)
    ] or [None, None]
    return (
        PairSide(taught.samples, taught.source, taught.voice, targets[0]),
        PairSide(heard.samples, source, heard.voice, targets[1]),
        parallel.compared,
    )


def _record(scene: TrainingScene, corpus: Corpus, rng: np.random.Generator, *, quiet: bool) -> None:
    """Puts talk, chatter or noise beneath the scene, and sends it through a room and a phone."""
    beneath = (
        "" if quiet and rng.random() < 0.8 else rng.choice(["talk", "calls", "noise", ""], p=[0.25, 0.2, 0.4, 0.15])
    )
    if beneath:
        source, (low, high) = {
            "talk": (lambda: _speech(corpus, rng).first, (-22, -9)),
            "calls": (lambda: _call(corpus, rng), (-18, -8 if quiet else 1)),
            "noise": (lambda: _any(corpus.noises, rng), (-32, -18 if quiet else -7)),
        }[beneath]
        bed = np.concatenate([_at(_excerpt(source(), 1.5, rng), 0) for _ in range(4)])
        scene.sound += np.resize(bed, len(scene.sound)) * 10 ** (rng.uniform(low, high) / 20)
        if beneath != "noise":
            scene.voice[scene.voice == VoiceClass.NOBODY] = UNLABELLED
    sound = reverberated(scene.sound, rng, near=quiet or rng.random() < 0.1)
    floor = _at(hiss(len(sound), rng), loudness_dbfs(sound) - rng.uniform(*((35, 80) if quiet else (15, 55))))
    scene.sound = transmitted(sound + floor, rng)


def _speech(corpus: Corpus, rng: np.random.Generator) -> Parallel:
    recordings = corpus.speech[rng.choice(len(corpus.speech), p=[share for share, _ in corpus.speech])][1]
    return recordings[rng.integers(len(recordings))]


def _call(corpus: Corpus, rng: np.random.Generator) -> Samples:
    return call(rng) if rng.random() < 0.12 or not corpus.calls else _any(corpus.calls, rng)


def _any(sounds: list[Samples], rng: np.random.Generator) -> Samples:
    sound = sounds[rng.integers(len(sounds))]
    return sped_up(sound[trim(sound, 15)], rng.uniform(0.65, 1.3))


def _excerpt(sound: Samples, seconds: float, rng: np.random.Generator) -> Samples:
    length = int(seconds * SAMPLE_RATE)
    excerpt = sound[rng.integers(max(1, len(sound) - length)) :][:length]
    return np.pad(excerpt, (0, max(0, 4 * HOP - len(excerpt))))


def _at(samples: np.ndarray, dbfs: float) -> np.ndarray:
    return samples * 10 ** ((dbfs - loudness_dbfs(samples)) / 20)
