"""The encoders that a judge can be built on."""

from dataclasses import dataclass
from typing import Literal

# "transformers" is any other speech encoder of that library. It runs in torch, as does any model with no graph.
Family = Literal["buddybird", "wav2vec", "whisper", "transformers", "mfcc"]


@dataclass(frozen=True)
class Preset:
    """`revision` is None where it is pinned at first use."""

    family: Family
    repository: str
    layer: int
    layers: int
    licence: str
    revision: str | None = None

    @property
    def servable(self) -> bool:
        return allows_serving(self.licence)


def allows_serving(licence: str) -> bool:
    return "-NC" not in licence


SHIPPED = "buddybird"
# After any other preset, this sets our own encoder beside it.
PAIRED = f"+{SHIPPED}"

PRESETS: dict[str, Preset] = {
    SHIPPED: Preset("buddybird", "", 4, 4, "Apache-2.0"),
    "contentvec": Preset(
        "wav2vec", "lengyue233/content-vec-best", 8, 12, "MIT", "ab04aa7067b99ee05cc82499bc64916b980a1967"
    ),
    "hubert": Preset("wav2vec", "facebook/hubert-base-ls960", 2, 12, "Apache-2.0"),
    "wav2vec2": Preset("wav2vec", "facebook/wav2vec2-base", 4, 12, "Apache-2.0"),
    "whisper-small": Preset(
        "whisper", "openai/whisper-small", 11, 12, "Apache-2.0", "973afd24965f72e36ca33b3055d56a652f456b4d"
    ),
    "mfcc": Preset("mfcc", "", 0, 0, "ISC", "librosa"),
    "hubert-korean": Preset("wav2vec", "team-lucid/hubert-base-korean", 8, 12, "Apache-2.0"),
    "mhubert-147": Preset("wav2vec", "utter-project/mHuBERT-147", 10, 12, "CC-BY-NC-SA-4.0"),
    "w2v-bert": Preset("transformers", "facebook/w2v-bert-2.0", 4, 24, "MIT"),
    "whisper-large-v3": Preset("whisper", "openai/whisper-large-v3", 24, 32, "Apache-2.0"),
    "whisper-tiny": Preset(
        "whisper", "openai/whisper-tiny", 3, 4, "Apache-2.0", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
    ),
    "whisper-base": Preset(
        "whisper", "openai/whisper-base", 4, 6, "Apache-2.0", "e37978b90ca9030d5170a5c07aadb050351a65bb"
    ),
    "wav2vec2-960h": Preset(
        "wav2vec", "facebook/wav2vec2-base-960h", 2, 12, "Apache-2.0", "22aad52d435eb6dbaf354bdad9b0da84ce7d6156"
    ),
}


def parse_encoder(text: str) -> tuple[str, int]:
    """`PRESET[:LAYER]` as a preset's name and a layer. Raises ValueError with a message for people."""
    name, _, layer = (part.strip() for part in text.lower().partition(":"))
    if name not in PRESETS:
        raise ValueError(f"Unknown encoder {name!r}. Choose from: {', '.join(PRESETS)}.")
    preset = PRESETS[name]
    if not layer:
        return name, preset.layer
    if not layer.isdecimal() or int(layer) > preset.layers:
        raise ValueError(f"{name} has layers 0 to {preset.layers}, not {layer!r}.")
    return name, int(layer)
