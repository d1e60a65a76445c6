"""A household's words and voices, ready to be listened for."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from buddybird.audio.decode import MAX_SECONDS, SAMPLE_RATE, Samples, decode
from buddybird.audio.errors import AudioError
from buddybird.common.spelling import tidy, word_key
from buddybird.detection.detections import Detections
from buddybird.detection.sounds import Sound, blocks_of, path_of
from buddybird.engine.defaults import default_engine, new_judge, shipped_gate
from buddybird.engine.folders import Recordings, Warn, enrol_recordings, read_recordings, read_words
from buddybird.engine.saved import SavedModel, load_model
from judging.reference_checks import check_reference

Folder = str | os.PathLike[str]
Words = Folder | Mapping[str, Iterable[Sound]]


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


class Detector:
    """Finds a bird's taught words in recordings of any length, as the server does.

    Args:
        references: A folder with a folder for each word, of a person saying it. Or a mapping from each word to
            its recordings, as files or as arrays at 16 kHz.
        confirmed: The same, of clips in which the bird said each word, taught or not.
        people: A folder or a list of recordings of the household's people.
        model: What `evaluate` fitted, or its file. By default, a new installation's models.
        encoder: `PRESET[:LAYER]`, in place of `BUDDYBIRD_ENCODER` or the default. A `model` has its own.
        warn: Is told of each recording that is left out.
    """

    def __init__(
        self,
        references: Words,
        confirmed: Words | None = None,
        *,
        people: Folder | Iterable[Sound] | None = None,
        model: Folder | SavedModel | None = None,
        encoder: str | None = None,
        warn: Warn = _warn,
    ) -> None:
        if model and encoder:
            raise ValueError("A saved model has its own encoder: give a model or an encoder, not both.")
        taught, said = _words(references, warn), {} if confirmed is None else _words(confirmed, warn)
        if not taught:
            raise ValueError("Give the references of at least one word.")
        if isinstance(people, str | os.PathLike):
            voices = read_recordings(Path(people), warn)
        else:
            voices = _recordings("people", () if people is None else people, warn)
        if model:
            self._engine = (model if isinstance(model, SavedModel) else load_model(model)).engine
        else:
            judge = new_judge(encoder or os.environ.get("BUDDYBIRD_ENCODER", "").strip(), warn)
            self._engine = default_engine(shipped_gate(), judge)
        self._enrolment = enrol_recordings(self._engine, taught, said, voices, warn)

    @property
    def words(self) -> list[str]:
        return [word.text for word in self._enrolment.words]

    def detect(self, file_or_samples: Sound, sample_rate: int = SAMPLE_RATE, *, word: str | None = None) -> Detections:
        """Listens to an audio or video file, or to an array at `sample_rate`, with its channels on either axis.

        With `word`, only that one is reported, but the others still compete with it.
        Raises AudioError, a ValueError, for audio that cannot be read in full.
        """
        found = self._listen(file_or_samples, sample_rate, word, lambda seconds: None)
        if found.error:
            raise found.error
        return found

    def detect_each(
        self, files: Iterable[Folder], *, word: str | None = None, heard: Callable[[float], object] = lambda _: None
    ) -> Iterator[Detections]:
        """`detect`, going on past a bad file: its result has an `error`, and what was found before the damage.

        `heard` is called with the seconds of each block, for a progress bar.
        """
        return (self._listen(file, SAMPLE_RATE, word, heard) for file in files)

    def require(self, word: str | None) -> None:
        """Raises ValueError if that word is not taught."""
        if word is not None and word_key(word) not in map(word_key, self.words):
            raise ValueError(f"The references have no folder for {word!r}, only: {', '.join(self.words)}.")

    def _listen(self, sound: Sound, rate: int, word: str | None, heard: Callable[[float], object]) -> Detections:
        self.require(word)
        samples, faults = 0, []

        def blocks() -> Iterator[Samples]:
            nonlocal samples
            try:
                for block in blocks_of(sound, rate):
                    yield block
                    samples += len(block)
                    heard(len(block) / SAMPLE_RATE)
            except AudioError as error:
                faults.append(error)

        verdict = self._engine.listen(blocks(), self._enrolment, word)
        file = os.fspath(sound) if isinstance(sound, str | os.PathLike) else ""
        return Detections(file, samples / SAMPLE_RATE, verdict, partial(blocks_of, sound, rate), *faults)


def _words(given: Words, warn: Warn) -> Recordings:
    if not isinstance(given, Mapping):
        return read_words(Path(given), warn)
    words: dict[str, dict[str, Samples]] = {}
    spellings: dict[str, str] = {}
    for text, sounds in given.items():
        if not tidy(text):
            raise ValueError("A word cannot be empty.")
        words.setdefault(spellings.setdefault(word_key(text), tidy(text)), {}).update(_recordings(text, sounds, warn))
    return words


def _recordings(name: str, sounds: Iterable[Sound], warn: Warn) -> dict[str, Samples]:
    recordings = {}
    for index, sound in enumerate([sounds] if isinstance(sounds, str | os.PathLike | np.ndarray) else sounds):
        path = path_of(sound)
        title = str(path or f"{name}[{index}]")
        try:
            samples = decode(path) if path else np.concatenate(list(blocks_of(sound)))
            if not path and len(samples) > MAX_SECONDS * SAMPLE_RATE:
                raise AudioError("too_long", f"The audio is too long: the limit is {MAX_SECONDS} s.")
            check_reference(samples)
            recordings[title] = samples
        except AudioError as error:
            warn(f"{title} is left out. {error}")
    return recordings
