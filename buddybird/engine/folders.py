"""A household kept as files: folders of references, of confirmed mimics and of its people."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from buddybird.audio.decode import Samples, decode
from buddybird.audio.errors import AudioError
from buddybird.common.spelling import word_key
from buddybird.engine.engine import Engine, Enrolment
from buddybird.engine.takes import find_takes, talk_in
from gating.voices import VoiceSample
from judging.reference_checks import check_reference
from judging.words import TaughtWord

Warn = Callable[[str], None]
# By word, and by the recording's name.
Recordings = Mapping[str, Mapping[str, Samples]]


def read_words(root: Path, warn: Warn) -> Recordings:
    """`root` holds a folder for each word. Two spellings of one word are one."""
    if not root.is_dir():
        raise ValueError(f"{root} is not a folder.")
    recordings: dict[str, dict[str, Samples]] = {}
    spellings: dict[str, str] = {}
    for folder in filter(Path.is_dir, _visible(root)):
        word = spellings.setdefault(word_key(folder.name), unicodedata.normalize("NFC", folder.name).strip())
        recordings.setdefault(word, {}).update(read_recordings(folder, warn))
    if not recordings:
        raise ValueError(f"{root} must hold a folder of recordings for each word, such as {root / 'hello' / '1.wav'}.")
    return recordings


def read_recordings(folder: Path, warn: Warn) -> dict[str, Samples]:
    """A file that cannot be used is left out, with the reason."""
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder.")
    recordings = {}
    for file in files_in(folder):
        try:
            check_reference(samples := decode(file))
            recordings[str(file)] = samples
        except AudioError as error:
            warn(f"{file} is left out. {error}")
    return recordings


def files_in(folder: Path) -> Iterator[Path]:
    """At any depth, without hidden ones. A linked folder is not followed, as it may lead back."""
    for path in _visible(folder):
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from files_in(path)


def enrol_recordings(
    engine: Engine, references: Recordings, confirmed: Recordings, people: Mapping[str, Samples], warn: Warn
) -> Enrolment:
    takes = {word: dict(_takes(recordings, warn)) for word, recordings in references.items()}
    encode = engine.judge.encode_reference
    taught = {
        word_key(word): TaughtWord(word, {name: encode(take) for name, take in each.items()})
        for word, each in takes.items()
    }
    plain, words = engine.enrol(list(taught.values())), dict(taught)
    bird: list[VoiceSample] = []
    for word, clips in confirmed.items():
        said = {name: engine.locate(clip, plain, word).cut(clip) for name, clip in clips.items()}
        bird += map(engine.gate.encode_voice, said.values())
        if known := taught.get(word_key(word)):
            words[word_key(word)] = TaughtWord(
                known.text, known.references, {name: engine.judge.encode_mimic(each) for name, each in said.items()}
            )
    talk = [take for each in takes.values() for take in each.values()]
    talk += [stretch.cut(recording) for recording in people.values() for stretch in talk_in(recording)]
    return engine.enrol(list(words.values()), list(map(engine.gate.encode_voice, talk)), bird)


def _takes(recordings: Mapping[str, Samples], warn: Warn) -> Iterator[tuple[str, Samples]]:
    for (name, samples), takes in zip(recordings.items(), find_takes(list(recordings.values())), strict=True):
        if not takes.segments:
            warn(f"{name} is left out. No word was found in it: say the word clearly, with a pause before and after.")
        elif not takes.agrees:
            warn(f"{name} does not sound like the word's other recordings.")
        for segment in takes.segments:
            yield f"{name}#t={segment.start},{segment.end}", segment.cut(samples)


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
