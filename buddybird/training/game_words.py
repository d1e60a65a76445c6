"""Words that volunteers recorded for children's games: one at a time, as owners do, and in many languages."""

from pathlib import Path

from buddybird.audio.decode import SAMPLE_RATE, Samples, decode
from buddybird.audio.level import trim

# By Debian package: its recordings, and the step through them. Tux Paint's few speakers would drown the others.
PACKAGES = {
    "klettres-data": ("klettres/*/*/*.ogg", 1),
    "ktuberling-data": ("ktuberling/sounds/??/*", 1),
    "tuxpaint-stamps-default": ("tuxpaint/stamps/**/*_desc*.ogg", 2),
}
SHORTEST_SECONDS, LONGEST_SECONDS = 0.35, 3


def game_words(share: Path = Path("/usr/share")) -> list[Samples]:
    words = []
    for package, (pattern, step) in PACKAGES.items():
        if not (files := sorted(share.glob(pattern))):
            raise FileNotFoundError(f"Training needs Debian's {package}: nothing is at {share / pattern}.")
        words += [samples[trim(samples, 35)] for samples in map(decode, files[::step])]
    return [word for word in words if SHORTEST_SECONDS < len(word) / SAMPLE_RATE < LONGEST_SECONDS]
