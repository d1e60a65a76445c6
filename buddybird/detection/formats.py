"""What `buddybird judge` writes. Each format gives lines, as soon as each recording is done."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from buddybird.common.spreadsheets import write_rows
from buddybird.corpus.meanings import label_for
from buddybird.corpus.tables import write_audacity, write_raven
from buddybird.detection.detections import FIELDS, Detections
from buddybird.manifests import UNSURE

# After the recording's stem, as each program names its own.
TABLE_ENDINGS = {"raven": ".Table.1.selections.txt", "audacity": ".txt"}


def _csv(results: Iterable[Detections]) -> Iterator[str]:
    """The last two columns make it a manifest."""
    yield write_rows([["file", *FIELDS, "kind", "household"]]).rstrip()
    for found in results:
        for each in found.utterances:
            cells = [vars(each)[name] for name in FIELDS]
            kind = "mimic" if each.decision == "match" else UNSURE
            rounded = (round(float(cell), 3) if isinstance(cell, float) else cell for cell in cells)
            yield write_rows([[found.file, *rounded, kind, "home"]]).rstrip()


def _labels(found: Detections) -> list[tuple[float, float, str, float]]:
    return [(u.start, u.end, label_for(u.word, sure=u.decision == "match"), u.score) for u in found.utterances]


FORMATS: dict[str, Callable[[Iterable[Detections]], Iterable[str]]] = {
    "text": lambda results: map(repr, results),
    "json": lambda results: (json.dumps(found.to_dict(), ensure_ascii=False) for found in results),
    "csv": _csv,
    "raven": lambda results: write_raven((Path(found.file), found.seconds, _labels(found)) for found in results),
    "audacity": lambda results: write_audacity(label for found in results for label in _labels(found)),
}
