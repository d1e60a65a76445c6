"""What the shipped encoder tells apart in each frame."""

from enum import IntEnum


class VoiceClass(IntEnum):
    """Where sounds overlap, a frame belongs to whoever talks the loudest, however loud a call beside them is."""

    NOBODY = 0
    PERSON = 1
    SMALL_BIRD = 2
    LARGE_BIRD = 3
    CALL = 4


TALKERS = [VoiceClass.PERSON, VoiceClass.SMALL_BIRD, VoiceClass.LARGE_BIRD]
