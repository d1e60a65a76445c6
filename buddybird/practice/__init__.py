"""Every simulator, and the practice flock that they make for calibration, the demo and the tests."""

from pathlib import Path

FLOCK = Path(__file__).parent / "flock"
MANIFEST = FLOCK / "manifest.csv"
QUIET_CLIP = FLOCK / "quiet.ogg"
# The household whose words compete with every real one.
COHORT = "cohort"
# More of the cohort: words of one syllable, each in a file named after it.
SYLLABLE_FOLDER = FLOCK.with_name("syllables")
