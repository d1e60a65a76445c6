"""The judge that ships, on our own encoder."""

from functools import cache
from pathlib import Path

from buddybird.fitting.fitted import load_fitted
from judging.judge import Judge

SHIPPED_JUDGE = Path(__file__).with_name("shipped.npz")


@cache
def shipped_judge() -> Judge:
    return Judge(*load_fitted(SHIPPED_JUDGE))
