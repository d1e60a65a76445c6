"""The paper's evaluation: error rate and speaker similarity, beside real recordings through the same vocoder."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.common.spelling import language_of
from buddybird.voices.assessment.error_rate import character_error_rate
from buddybird.voices.assessment.hearing import Hearing, VoiceTrial
from buddybird.voices.assessment.recogniser import Recogniser
from buddybird.voices.assessment.recordings import Recorded
from buddybird.voices.assessment.voiceprints import SpeakerEncoder, installed_weights, unit
from buddybird.voices.contract import Delivery, Synthesiser
from buddybird.voices.errors import VoiceError
from buddybird.voices.mel import griffin_lim, mel_spectrogram
from buddybird.voices.own import OwnVoice
from buddybird.voices.text.phrases import PHRASES
from buddybird.voices.text.pronounce import pronounce_all

PHRASE, HELD_OUT, VOCODED = "phrase", "held_out", "vocoded"


class Sample(NamedTuple):
    kind: str
    text: str
    heard: str
    samples: Samples


class Study:
    def __init__(self, voice: Synthesiser, recordings: Sequence[Recorded], recogniser: Recogniser) -> None:
        """A published voice has no vocoder to put recordings through, so it is tested on the phrases alone."""
        self._voice = voice
        self._recordings = recordings if isinstance(voice, OwnVoice) else []
        self._recogniser = recogniser
        self._vocoded = cache(self._vocode)
        weights = installed_weights()
        self._voiceprints = SpeakerEncoder(weights) if weights else None

    def hear(self, trial: VoiceTrial) -> tuple[Hearing, list[Sample]]:
        language, delivery = trial.language, Delivery(trial.speaker, trial.accent)
        texts, real = PHRASES[language], self._held_out(language)
        phrases = self._say(PHRASE, texts, pronounce_all(texts, language), language, delivery)
        figures, samples = {"phrases_cer": _error_rate(phrases, language)}, list(phrases)
        if real:
            texts = [each.text for each in real]
            held_out = self._say(HELD_OUT, texts, [each.pronunciation for each in real], language, delivery)
            vocoded = self._vocoded(language)
            figures |= {"held_out_cer": _error_rate(held_out, language), "vocoded_cer": _error_rate(vocoded, language)}
            if trial.speaker in self._speakers:
                theirs = [sample for sample, each in zip(vocoded, real, strict=True) if each.speaker == trial.speaker]
                figures |= self._similarities(trial.speaker, held_out, theirs)
            samples += held_out + vocoded
        own_language = language_of(self._voice.speakers[trial.speaker]) == language
        rounded = {name: round(value, 3) for name, value in figures.items()}
        return Hearing(trial.speaker, language, trial.accent, own_language, **rounded), samples

    def _held_out(self, language: str) -> list[Recorded]:
        return [each for each in self._recordings if each.held_out and each.language == language]

    def _say(self, kind: str, texts: list[str], sounds: list[str], language: str, delivery: Delivery) -> list[Sample]:
        clips = []
        for pronunciation in sounds:
            try:
                clips.append(self._voice.speak(pronunciation, delivery))
            except VoiceError:  # A text that the voice cannot say counts against it, as silence.
                clips.append(np.zeros(SAMPLE_RATE // 2, np.float32))
        return self._listen(kind, texts, clips, language)

    def _vocode(self, language: str) -> list[Sample]:
        real = self._held_out(language)
        clips = [griffin_lim(mel_spectrogram(each.samples)) for each in real]
        return self._listen(VOCODED, [each.text for each in real], clips, language)

    def _listen(self, kind: str, texts: list[str], clips: list[Samples], language: str) -> list[Sample]:
        heard = self._recogniser.transcribe(clips, language)
        return [Sample(kind, *row) for row in zip(texts, heard, clips, strict=True)]

    @cached_property
    def _speakers(self) -> dict[str, np.ndarray]:
        """Each speaker's mean embedding, over recordings that the model was trained on."""
        embeddings: dict[str, list[np.ndarray]] = {}
        for each in self._recordings:
            if self._voiceprints and not each.held_out:
                embeddings.setdefault(each.speaker, []).append(self._voiceprints.embed(each.samples))
        return {speaker: unit(np.mean(rows, axis=0)) for speaker, rows in embeddings.items()}

    def _similarities(self, speaker: str, made: list[Sample], vocoded: list[Sample]) -> dict[str, float]:
        """Mean cosines of single utterances with speakers' mean embeddings."""

        def mean_embedding(samples: list[Sample]) -> np.ndarray:
            assert self._voiceprints
            return np.mean([self._voiceprints.embed(sample.samples) for sample in samples], axis=0)

        ours = mean_embedding(made)
        cosines = {name: float(ours @ embedding) for name, embedding in self._speakers.items()}
        figures = {"similarity": cosines.pop(speaker)}
        if cosines:
            figures["similarity_to_others"] = float(np.mean(list(cosines.values())))
        if vocoded:
            figures["vocoded_similarity"] = float(mean_embedding(vocoded) @ self._speakers[speaker])
        return figures


def _error_rate(samples: list[Sample], language: str) -> float:
    return character_error_rate([sample.text for sample in samples], [sample.heard for sample in samples], language)
