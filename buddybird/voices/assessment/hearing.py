"""What a listening test found, and the rule by which a voice passes it. Imports nothing heavy."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from buddybird.common.spelling import language_of
from buddybird.voices.contract import Synthesiser
from buddybird.voices.errors import VoiceError
from buddybird.voices.text.phrases import PHRASES

DEFAULT_RECOGNISER = "whisper-small"
ALLOWED_POINTS = 15.0
# Where the recogniser is poor even on recordings, that must not let mush through.
MOST_FORGIVEN = 10.0


class VoiceTrial(NamedTuple):
    speaker: str
    language: str
    accent: str


@dataclass(frozen=True)
class Hearing:
    """Error rates are in percent. All but the first figure need recordings, and similarities a speaker encoder."""

    speaker: str
    language: str
    accent: str
    own_language: bool
    phrases_cer: float
    held_out_cer: float | None = None
    vocoded_cer: float | None = None
    similarity: float | None = None
    vocoded_similarity: float | None = None
    similarity_to_others: float | None = None

    @property
    def passed(self) -> bool:
        limit = ALLOWED_POINTS + min(self.vocoded_cer or 0, MOST_FORGIVEN)
        return self.phrases_cer <= limit and (self.held_out_cer or 0) <= limit


def plan_trials(
    voice: Synthesiser, speakers: Collection[str] = (), languages: Collection[str] = (), foreign_accents: bool = False
) -> list[VoiceTrial]:
    """Each speaker in each language as natives speak it, and if asked in the speaker's own accent too."""
    trials = []
    for speaker, own_accent in sorted(voice.speakers.items()):
        for accent in voice.accents:
            language = language_of(accent)
            if language in PHRASES and speaker in (speakers or [speaker]) and language in (languages or [language]):
                trials.append(VoiceTrial(speaker, language, accent))
                if foreign_accents:
                    trials.append(VoiceTrial(speaker, language, own_accent))
    if not trials:
        offers = f"{', '.join(sorted(voice.speakers))} in {', '.join(voice.accents)}"
        raise VoiceError("nothing_to_test", f"Nothing to test: it has {offers}, and the test has {', '.join(PHRASES)}.")
    return list(dict.fromkeys(trials))
