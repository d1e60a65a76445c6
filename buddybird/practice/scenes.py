"""More training sounds for the gate, simulated from labelled ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import rms, sped_up, trim, with_peak
from buddybird.fitting.examples import Example
from buddybird.practice.calls import call
from buddybird.practice.parrots import spliced_parrot, syrinx_parrot
from buddybird.practice.rooms import as_uploaded, echoed, hiss, mixed, through_loudspeaker

LOUD_PART_DB = 18
OTHER_BIRD = "not a parrot"
# Several kinds of parrot sound let a linear probe draw a boundary that one kind could not.
# Each has a log-odds bonus: a missed word costs most, and simulated parrots are the most like people.
PARROT_SOUNDS = {"talk": 3.0, "call": 0.0, "bird": 0.0, "simulated": -1.0}


@dataclass(frozen=True)
class Scene:
    """`sound` is the whole clip's class, and `speaker` that of whoever talks in `stretch`. Either may be unknown."""

    samples: Samples
    sound: str | None
    speaker: str | None = None
    stretch: slice | None = None


def as_labelled(example: Example) -> Scene:
    samples, sound = example.load(), _sound(example)
    return _talk(samples, sound) if sound in ("human", "talk") else Scene(samples, sound)


def variations(example: Example, calls: Sequence[Example], rng: np.random.Generator) -> Iterator[Scene]:
    """Scenes made from one example. Backgrounds are synthetic, so that no held-out noise is among them."""

    def squawked(scene: Scene) -> Scene:
        return with_squawk(
            scene, calls[int(rng.integers(len(calls)))].load() if calls and rng.random() < 0.8 else call(rng), rng
        )

    def shifted(spread: float) -> Samples:
        return sped_up(samples, float(np.exp(rng.uniform(-spread, spread))))

    samples = example.load()
    if example.kind == "reference":
        plain, played = (
            _talk(as_uploaded(shifted(0.1), rng), "human"),
            _talk(as_uploaded(through_loudspeaker(samples, rng), rng), "human"),
        )
        yield from (plain, played, squawked(plain if rng.random() < 0.5 else played))
        # Raised any less, a man's voice is a woman's on a loudspeaker.
        voice = syrinx_parrot(samples, rng) if rng.random() < 0.5 else spliced_parrot(samples, rng, (1.4, 1.9))
        parrot = _talk(as_uploaded(voice, rng), "simulated")
        yield parrot if rng.random() < 0.8 else squawked(parrot)
    elif example.kind == "human":
        yield _talk(through_loudspeaker(shifted(0.08), rng), "human")
        yield squawked(_talk(samples, "human"))
    elif example.kind == "mimic":
        yield _talk(mixed(shifted(0.15), hiss(len(samples), rng), rng.uniform(12, 40)), "talk")
        yield squawked(_talk(shifted(0.1), "talk"))
    else:
        for _ in range(2):
            sound = shifted(0.3 if example.kind == "noise" else 0.25)
            length = int(rng.uniform(0.5, 1) * len(sound))
            sound = sound[np.clip(np.abs(sound).argmax() - rng.integers(length), 0, len(sound) - length) :][:length]
            heard = (
                as_uploaded(sound, rng) if rng.random() < 0.5 else mixed(sound, echoed(sound, rng), rng.uniform(0, 20))
            )
            yield Scene(heard, _sound(example))


def with_squawk(scene: Scene, squawk: Samples, rng: np.random.Generator) -> Scene:
    """A call before, over or after the talk. The clip now holds a parrot, whoever is talking."""
    assert scene.stretch
    squawk = squawk[trim(squawk, LOUD_PART_DB)][: 3 * SAMPLE_RATE // 2]
    margin = len(squawk) + SAMPLE_RATE // 4
    first, last = scene.stretch.start + margin, scene.stretch.stop + margin
    at = int(rng.integers(first - margin, last + SAMPLE_RATE // 4))
    mix = np.pad(scene.samples, margin)
    mix[at : at + len(squawk)] += squawk * rms(mix[first:last]) / rms(squawk) * 10 ** (rng.uniform(-10, 6) / 20)
    mix = mixed(mix, hiss(len(mix), rng), rng.uniform(25, 45))
    return Scene(mix, None, scene.speaker, slice(first, last))


def _sound(example: Example) -> str:
    if example.kind == "non_speech":
        return {"simulated": "talk", OTHER_BIRD: "bird"}.get(example.species, "call")
    return {"reference": "human", "mimic": "talk"}.get(example.kind, example.kind)


def _talk(samples: Samples, speaker: str) -> Scene:
    return Scene(with_peak(samples), speaker, speaker, trim(samples, LOUD_PART_DB))
