"""The sounds that the encoder is trained on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import permutations
from pathlib import Path

import librosa
import numpy as np
from joblib import Memory

from buddybird.audio.decode import SAMPLE_RATE, Samples, decode
from buddybird.audio.level import spoken_part, trim, with_peak
from buddybird.encoders.encoder import HOP
from buddybird.fitting.examples import Example
from buddybird.practice.speakers import PIPER_SPEAKERS, piper
from buddybird.training.recordings import Parallel
from buddybird.training.teacher import with_targets
from judging.space import DIMENSIONS as TARGET_VALUES

# Of read sentences, made-up words, prompts, the labelled people, and words from games.
SHARES = (0.17, 0.15, 0.2, 0.12, 0.36)
IMPOSTORS = 4096
MADE_UP_WORDS = 1500
VOICES_A_WORD = 3
_ONSETS = "p b t d k ɡ f v s z ʃ tʃ dʒ h m n l ɹ w j θ ð m n k t s h pl bɹ tɹ kw st sp ɡɹ fl sn kj nj".split()  # noqa: SIM905
_VOWELS = "iː ɪ eɪ ɛ æ ɑː ɑː ɔː oʊ ʊ uː ʌ ɜː aɪ aʊ ɔɪ iː uː ɛ".split()  # noqa: SIM905
_CODAS = "p t k b d ɡ f s z ʃ tʃ m n n ŋ l ɹ nt st ks nd".split()  # noqa: SIM905


@dataclass(frozen=True)
class Corpus:
    """`speech` holds each source's share of the training pairs, and its recordings."""

    speech: list[tuple[float, list[Parallel]]]
    calls: list[Samples]
    noises: list[Samples]

    def impostors(self, rng: np.random.Generator) -> np.ndarray:
        """[frames, values] of what the teacher heard, drawn from all the speech that it heard."""
        frames = self._targets
        return frames[rng.integers(len(frames), size=IMPOSTORS)] if len(frames) else frames

    @cached_property
    def _targets(self) -> np.ndarray:
        heard = [pair.targets[0] for _, pairs in self.speech for pair in pairs if pair.targets and pair.compared]
        return np.concatenate([np.zeros((0, TARGET_VALUES), np.float16), *heard])


def build_corpus(
    *,
    parallel: Path,
    prompts: Sequence[Samples],
    words: Sequence[Samples],
    labelled: Sequence[Example],
    birds: Sequence[Samples],
    cache: Path,
) -> Corpus:
    """Half of the labelled households' people stay unheard, for setting thresholds. No labelled mimic is used."""
    remembered = Memory(cache, verbose=0).cache
    people = [
        Parallel.alone(samples[spoken_part(samples)], compared=not example.word)
        for example in split_households(labelled)[0]
        if example.kind in ("human", "reference")
        for samples in [example.load()]
    ]
    calls = [each.load() for each in labelled if each.kind == "non_speech" and each.species != "simulated"]
    sources = [
        remembered(read_sentences)(parallel),
        remembered(made_up_words)(MADE_UP_WORDS),
        [Parallel.alone(samples[trim(samples)]) for samples in prompts],
        people,
        list(map(Parallel.alone, words)),
    ]
    return Corpus(
        speech=list(zip(SHARES, remembered(with_targets)(sources), strict=True)),
        calls=[*calls, *birds],
        noises=[example.load() for example in labelled if example.kind == "noise"],
    )


def split_households(labelled: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """The examples of the households that the encoder hears, and those of the others."""
    households = sorted({example.household for example in labelled})
    heard = set(households[: (len(households) + 1) // 2])
    return [each for each in labelled if each.household in heard], [
        each for each in labelled if each.household not in heard
    ]


def read_sentences(folder: Path) -> list[Parallel]:
    """`folder` holds a folder for each speaker, where files of one name hold the same sentence."""
    speakers = sorted(path for path in folder.iterdir() if path.is_dir())
    names = sorted(set.intersection(*({file.name for file in speaker.iterdir()} for speaker in speakers)))
    return [pair for name in names for pair in aligned([decode(speaker / name) for speaker in speakers])]


def made_up_words(count: int) -> list[Parallel]:
    """Words said alone, as owners record them. Made-up ones cover the sounds evenly, and are in no benchmark."""
    rng = np.random.default_rng(0)
    pairs: list[Parallel] = []
    for _ in range(count):
        syllables = rng.choice([1, 2, 3], p=[0.35, 0.45, 0.2])
        stressed = rng.integers(syllables)
        sounds = "".join(
            str(rng.choice(_ONSETS)) * (index > 0 or rng.random() < 0.85)
            + "ˈ" * int(index == stressed)
            + str(rng.choice(_VOWELS))
            + str(rng.choice(_CODAS)) * (rng.random() < (0.6 if index == syllables - 1 else 0.2))
            for index in range(syllables)
        )
        speakers = rng.permutation(PIPER_SPEAKERS)[:VOICES_A_WORD]
        said = [piper(str(speaker), sounds, rng.uniform(0.85, 1.35)) for speaker in speakers]
        pairs += aligned(said)
    return pairs


def aligned(renditions: Sequence[Samples]) -> Iterator[Parallel]:
    """Every ordered pair. Piper now and then rambles on after a word, which shows in the lengths."""
    spoken = [with_peak(samples[trim(samples, 35)]) for samples in renditions]
    cepstra = list(map(_cepstra, spoken))
    for first, second in permutations(range(len(spoken)), 2):
        if 0.6 < len(spoken[first]) / len(spoken[second]) < 1 / 0.6 and len(spoken[first]) > SAMPLE_RATE // 5:
            cost = 1 - cepstra[first].T @ cepstra[second]
            steps = librosa.sequence.dtw(C=cost, weights_add=np.array([0, 0.1, 0.1]))[1]
            path = np.bincount(steps[:, 0], steps[:, 1]) / np.bincount(steps[:, 0])
            yield Parallel(spoken[first], spoken[second], path[::2] * HOP // 2)


def _cepstra(samples: Samples) -> np.ndarray:
    power = _mel() @ np.abs(librosa.stft(samples, n_fft=400, hop_length=HOP // 2)) ** 2
    cepstra = librosa.feature.mfcc(S=librosa.power_to_db(power, top_db=55), n_mfcc=10)
    stacked = np.concatenate([cepstra, 2 * np.gradient(cepstra, axis=1)])
    centred = stacked - stacked.mean(axis=1, keepdims=True)
    return librosa.util.normalize(centred / np.sqrt(centred.std(axis=1, keepdims=True) + 1e-6), norm=2)


_mel = cache(partial(librosa.filters.mel, sr=SAMPLE_RATE, n_fft=400, n_mels=32))
