"""Long recordings in the storage, and as the event figures take them."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.fields.files import FieldFile

from buddybird.audio.decode import Samples, stream_file
from buddybird.common.outages import using_storage
from buddybird.corpus.recordings import AnnotatedRecording, TimedLabel
from buddybird.manifests import UNSURE
from evaluation.models import Dataset, DatasetRecording, Item, LongRecording


@dataclass(frozen=True, kw_only=True)
class StoredRecording(AnnotatedRecording):
    side: str
    household_id: UUID


def held_recordings(dataset: Dataset) -> QuerySet[DatasetRecording]:
    return dataset.recordings.held().select_related("recording").defer("recording__annotations")


def recordings_of(dataset: Dataset) -> list[StoredRecording]:
    return [
        StoredRecording(
            name=str(each.recording),
            household=each.household_name,
            seconds=each.recording.duration,
            annotations=labels_in(each.annotations),
            blocks=partial(_blocks, each.recording.audio),
            simulated=each.recording.simulated,
            **{name: getattr(each, name) for name in ("species", "individual", "side", "household_id")},
        )
        for each in held_recordings(dataset)
    ]


def labels_in(annotations: Sequence[Mapping[str, Any]]) -> tuple[TimedLabel, ...]:
    names = [field.name for field in fields(TimedLabel)]
    return tuple(TimedLabel(**{name: each[name] for name in names}) for each in annotations)


def labelled_recordings(households: Mapping[UUID, str], items: Sequence[Item]) -> list[DatasetRecording]:
    """Those households' long recordings, unsaved, under today's labels. It ties `items` to their stretches.

    A stretch follows staff's corrections to the clip that was cut from it, and is unsure if that is no item any more.
    """
    by_id = {str(item.recording.id): item for item in items}
    frozen = []
    kept = LongRecording.objects.exclude(audio="")
    wanted = households.keys() & set(kept.values_list("household", flat=True))
    for recording in kept.filter(household__in=wanted).order_by("created_at", "id"):
        for label in recording.annotations:
            if item := by_id.get(label["cut"]):
                label |= {"kind": item.kind, "word": item.word, "accurate": item.accurate}
                item.cut_from, item.start, item.end = recording, label["start"], label["end"]
            elif label["cut"]:
                label["kind"] = UNSURE
        frozen.append(as_frozen(recording, households[recording.household_id]))
    return frozen


def as_frozen(recording: LongRecording, household_name: str) -> DatasetRecording:
    copied = {name: getattr(recording, name) for name in ("species", "individual", "annotations")}
    return DatasetRecording(recording=recording, household_name=household_name, **copied)


def _blocks(audio: FieldFile) -> Iterator[Samples]:
    with using_storage():
        stored = audio.storage.open(audio.name or "")
    with stored:
        yield from stream_file(io.BufferedReader(stored.file))  # type: ignore[arg-type]
