"""BuddyBird tells parrot owners whether their bird said the word.

    import buddybird

    found = buddybird.Detector("words/").detect("monday.m4a")
    found.matches, found.to_frame(), found.plot()

Nothing here needs a server, a database or Django's set-up.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from buddybird.audio.errors import AudioError
    from buddybird.corpus.reading import read_corpus
    from buddybird.corpus.tables import read_labels
    from buddybird.detection.detections import Detections
    from buddybird.detection.detector import Detector
    from buddybird.engine.results import Utterance
    from buddybird.engine.saved import load_model, save_model
    from evaluation.study.evaluate import evaluate

__all__ = [
    "AudioError",
    "Detections",
    "Detector",
    "Utterance",
    "evaluate",
    "load_model",
    "read_corpus",
    "read_labels",
    "save_model",
]

# Each is imported on first use, since every command and server process imports this package.
_MODULES = {
    "AudioError": "buddybird.audio.errors",
    "Detections": "buddybird.detection.detections",
    "Detector": "buddybird.detection.detector",
    "Utterance": "buddybird.engine.results",
    "evaluate": "evaluation.study.evaluate",
    "load_model": "buddybird.engine.saved",
    "read_corpus": "buddybird.corpus.reading",
    "read_labels": "buddybird.corpus.tables",
    "save_model": "buddybird.engine.saved",
}

if not TYPE_CHECKING:  # A type checker would otherwise accept any name.

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
