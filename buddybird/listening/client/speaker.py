"""Playing practice through a sound card."""

import io

import soxr

from buddybird.audio.decode import SAMPLE_RATE, decode
from buddybird.listening.client.errors import SourceFault
from buddybird.listening.client.sources import card_named, rate_of_card, sound_cards


class Loudspeaker:
    def __init__(self, name: str) -> None:
        self._cards, self._card, self._rate = sound_cards(), card_named(name), rate_of_card(name, "output")

    def play(self, wav: bytes) -> None:
        """It returns when the sound has ended."""
        samples = soxr.resample(decode(io.BytesIO(wav)), SAMPLE_RATE, self._rate)
        try:
            with self._cards.OutputStream(self._rate, device=self._card, channels=1) as stream:
                stream.write(samples)
        except (self._cards.PortAudioError, ValueError) as error:
            raise SourceFault(str(error)) from error
