"""Debian's asterisk-core-sounds packages: telephone prompts, with transcripts, at 16 kHz."""

import gzip
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from buddybird.audio.decode import Samples
from buddybird.common.spelling import language_of
from buddybird.voices.corpus.manifest import TEST, Line, split_for
from buddybird.voices.errors import VoiceError
from buddybird.voices.text.pronounce import split_words

SHARE = Path("/usr/share")
# Remarks in brackets, tones and silences are not speech. The names of letters are not spelled out.
_NOT_A_TRANSCRIPT = re.compile(r"[][()<>*]|\b[^\W\d]\.|\b[A-Z]{2,}\b|^h-\d")
_LETTER_NAME = re.compile(r"letters/.$")


@dataclass(frozen=True)
class Package:
    folder: str
    speaker: str
    accent: str
    credit: str
    held_out: bool = False


PACKAGES = (
    Package("en_US_f_Allison", "allison", "en-US", "Allison Smith, CC BY-SA 3.0"),
    # Never trained on, so that her Spanish tests transfer from one language to another.
    Package("es_MX_f_Allison", "allison", "es", "Allison Smith, CC BY-SA 3.0", held_out=True),
    Package("fr_CA_f_June", "june", "fr-CA", "June Wallack, CC BY-SA 3.0"),
    Package("it_IT_m_Carlo", "carlo", "it-IT", "Carlo Flora, CC BY 3.0"),
    Package("ru_RU_f_IvrvoiceRU", "ivrvoice", "ru-RU", "Maxim Topal (IVRvoice.ru), CC BY 3.0"),
)


def recordings(package: Package, share: Path = SHARE) -> Iterator[tuple[Line, Samples]]:
    language = language_of(package.accent)
    debian_name = f"asterisk-core-sounds-{language}"
    transcripts = share / "doc" / debian_name / f"core-sounds-{language}.txt.gz"
    sounds = share / "asterisk" / "sounds" / package.folder
    if not transcripts.is_file() or not any(sounds.glob("*.g722")):
        raise VoiceError("no_corpus", f"Install Debian's {debian_name} and {debian_name}-g722 first.")
    listing = gzip.decompress(transcripts.read_bytes()).decode("utf-8-sig")
    for name, text in dict(re.findall(r"^([\w/-]+): *(.+?)\s*$", listing, re.MULTILINE)).items():
        source = sounds / f"{name}.g722"
        if _NOT_A_TRANSCRIPT.search(text) or _LETTER_NAME.match(name) or not source.is_file():
            continue
        try:
            split_words(text, language)
        except VoiceError:
            continue
        line = Line(
            file=Path(package.folder) / f"{name.replace('/', '-')}.wav",
            text=text,
            speaker=package.speaker,
            accent=package.accent,
            split=TEST if package.held_out else split_for(text),
            credit=f"Asterisk core sounds: {package.credit}",
        )
        yield line, _decode_g722(source)


def _decode_g722(path: Path) -> Samples:
    """Raw G.722 has no header to be told by, so the decoder of uploads refuses it."""
    with av.open(str(path), format="g722") as container:
        blocks = [frame.to_ndarray().ravel() for frame in container.decode(audio=0)]
    return np.divide(np.concatenate(blocks), 32768, dtype=np.float32)
