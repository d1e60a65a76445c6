"""What the text of a label means. One that could mean anything is refused: a guess would spoil every figure."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from buddybird.common.spelling import word_key
from buddybird.manifests import UNSURE

LEGEND = "labels.csv"
_NAMES = {
    "mimic": ["mimic", "bird", "parrot", "모방", "새", "앵무새"],
    "human": ["human", "person", "owner", "사람", "주인"],
    "non_speech": ["non-speech", "nonspeech", "call", "squawk", "울음", "울음소리"],
    "noise": ["noise", "소음", "잡음"],
    "reference": ["reference", "기준", "기준 음성"],
    UNSURE: ["unsure", "maybe", "?", "불확실"],
}
KIND_NAMED = {word_key(name): kind for kind, names in _NAMES.items() for name in names}


@dataclass(frozen=True)
class Legend:
    """`taught` holds the keys of the words with references, and `listed` a manifest's cells by a label's key."""

    taught: Collection[str]
    listed: Mapping[str, Mapping[str, str]]

    def meaning(self, text: str) -> dict[str, str]:
        """As a manifest's cells: at least `kind`. Raises ValueError."""
        if (key := word_key(text)) in self.listed:
            return dict(self.listed[key])
        if key in self.taught:
            return {"kind": "mimic", "word": text}
        head, word = (part.strip() for part in [*re.split("[:：]", text, maxsplit=1), ""][:2])
        cells = dict(self.listed.get(word_key(head)) or {"kind": KIND_NAMED.get(word_key(head), "")})
        if not cells["kind"]:
            what = f"the label {text!r} is neither a word with references nor a kind" if text else "a label is empty"
            advice = "Write “mimic: WORD”, “person”, “call”, “noise” or “unsure”"
            raise ValueError(f"{what}. {advice}, or say what it means in {LEGEND}.")
        if cells["kind"] == "mimic" and word_key(word) not in self.taught and word_key(word) in KIND_NAMED:
            return cells | {"kind": KIND_NAMED[word_key(word)]}  # Such as "bird: squawk".
        return cells | ({"note" if cells["kind"] in ("non_speech", "noise") else "word": word} if word else {})


def label_for(word: str, *, sure: bool) -> str:
    """One that reads back as the bird's word, and that no spreadsheet takes for a formula."""
    if not sure:
        return f"maybe: {word}"
    return word if word[0].isalnum() else f"mimic: {word}"
