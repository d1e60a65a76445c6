"""From a word's checks to its score, and from that to a match, a maybe or a miss."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from buddybird.engine.results import MATCH_SCORE, Check, Decision, Utterance

MAYBE_SCORE = 0.35


def score_of(checks: Mapping[str, Check], spread: float) -> float:
    """The two calibrated tests grade a match. The others only veto it, so they count little once passed."""
    slack = {name: check.value - check.threshold for name, check in checks.items()}
    least = min(
        value * (1 if name in ("non_speech", "competitors") or value < 0 else 4) for name, value in slack.items()
    )
    return MATCH_SCORE + 0.5 * math.tanh(least / (4 * spread))


def slack_at(score: float, spread: float) -> float:
    """How far from its threshold the weakest check is, at that score."""
    return 4 * spread * math.atanh(2 * (score - MATCH_SCORE))


def decided(score: float, checks: Mapping[str, Check]) -> tuple[Decision, str]:
    if score >= MATCH_SCORE:
        return "match", ""
    failed = {name for name, check in checks.items() if not check.passed}
    if score >= MAYBE_SCORE and "closest_word" not in failed:
        return "maybe", "unclear_word"
    if "non_speech" in failed:
        return "miss", "unlike_word"
    return "miss", "part_of_word" if "whole_word" in failed and "closest_word" not in failed else "other_word"


def with_longer(utterance: Utterance, longer: Sequence[Utterance]) -> Utterance:
    """A bird that says 안녕하세요 has said 안녕, even if that part alone sounds unlike its recordings."""
    best = max(longer, key=lambda other: other.score, default=utterance)
    if utterance.decision == "match" or best.decision != "match":
        return utterance
    return replace(best, word=utterance.word)
