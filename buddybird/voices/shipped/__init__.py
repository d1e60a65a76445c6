"""The voices of a new installation, each with what `buddybird voices test --json` measured of it."""

import json
from functools import cache
from pathlib import Path

from buddybird.audio.decode import Samples
from buddybird.common.spelling import guess_language
from buddybird.voices.assessment.hearing import Hearing
from buddybird.voices.bundle import Bundle
from buddybird.voices.contract import Synthesiser
from buddybird.voices.speaking import no_voice, plan_references, pronunciation_for, say

FOLDER = Path(__file__).parent
PIPER_LICENCES = {
    "en_US-john-medium": "Public domain (LibriVox recordings)",
    "en_US-ljspeech-medium": "Public domain (LJ Speech)",
}
# Ours is a folder here, as `buddybird voices train --export` wrote it.
NAMES = (*PIPER_LICENCES, "rad-mmm-small")


def shipped_bundle(name: str) -> Bundle:
    """A Piper voice is downloaded the first time. Raises ModelError."""
    if name in PIPER_LICENCES:
        return Bundle.of_piper(name, PIPER_LICENCES[name])
    own = Bundle.read(FOLDER / name)
    return Bundle(own.spec | {"name": name}, own.arrays)


def shipped_hearings(name: str) -> list[Hearing]:
    return [Hearing(**row) for row in json.loads((FOLDER / f"{name}.json").read_bytes())]


def offers_in(language: str) -> dict[Hearing, str]:
    """The voices that passed there, each with its bundle's name."""
    hearings = ((hearing, name) for name in NAMES for hearing in shipped_hearings(name))
    return {hearing: name for hearing, name in hearings if hearing.passed and hearing.language == language}


@cache
def loaded(name: str) -> tuple[dict, Synthesiser]:
    bundle = shipped_bundle(name)
    return bundle.spec, bundle.synthesiser()


def synthetic_references(text: str) -> list[Samples]:
    """The references that a new installation gives a word with no recording. Raises VoiceError if it gives none."""
    language = guess_language(text)
    if not (offers := offers_in(language)):
        raise no_voice(language)
    plans = plan_references(list(offers), lambda offer: pronunciation_for(text, language, "", loaded(offers[offer])[0]))
    return [say(loaded(offers[offer])[1], sounds, delivery) for offer, sounds, delivery in plans]
