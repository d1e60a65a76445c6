"""Caps on the share of a bird's non-speech, and of its other words, that is praised."""

JUDGE_POLICIES: dict[str, dict[str, float]] = {
    "strict": {"non_speech": 0.005, "wrong_word": 0.015},
    "standard": {"non_speech": 0.01, "wrong_word": 0.03},
    "generous": {"non_speech": 0.01, "wrong_word": 0.05},
}
DEFAULT_JUDGE_POLICY = "standard"
# A version fitted on labels counts on its non-speech test to stop wrong words too, so that stays this strict.
LOOSEST_NON_SPEECH = 0.01
# Of the cap on wrong words, for a named word. At the full cap it has more false matches an hour than unnamed ones.
NAMED_SHARE = 2 / 3
