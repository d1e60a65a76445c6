"""What a kind of job implements."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from buddybird.common.leases import Status
from buddybird.corpus.recordings import AnnotatedRecording
from buddybird.fitting.examples import Progress
from buddybird.fitting.fitted import Arrays, unpack_arrays
from evaluation.datasets.freezing import PRACTICE_DATASET, StoredEntry, entries_of, held_items
from evaluation.datasets.long_recordings import StoredRecording, recordings_of
from evaluation.models import Job, Side
from evaluation.study.report import Block, Report, note
from evaluation.study.report import phrase as _
from evaluation.study.trials import Trials, recordings_without_species, without_species

CLIPS_A_CHUNK = 250


@dataclass(frozen=True)
class Step:
    """A call of the method `action`, with `progress` and the JSON `arguments`. It may return arrays to keep.

    Stages count from 1, and the steps of one stage may run at the same time on different workers.
    """

    stage: int
    action: str
    weight: float
    arguments: dict[str, Any] = field(default_factory=dict)


class Work:
    """Raise ValueError, Refusal or ModelError to fail the job with that message. Any step may run twice."""

    def __init__(self, job: Job) -> None:
        self.job, self.params = job, job.params

    def plan(self) -> Iterable[Step]:
        raise NotImplementedError

    def report(self, progress: Progress) -> Report:
        """Runs last. It may also fill `job.findings`."""
        raise NotImplementedError

    def note_findings(self, **findings: Any) -> None:
        """For later steps. Only one step of a stage may call it."""
        self.job.findings |= findings
        Job.objects.filter(pk=self.job.pk, state__in=Job.OPEN).update(findings=self.job.findings)

    def outputs(self, action: str, **arguments: Any) -> Arrays:
        """What the finished steps of that action and those arguments returned, joined in the plan's order."""
        chunks = self.job.chunks.filter(action=action, status=Status.DONE).order_by("id")
        wanted = chunks.filter(**{f"arguments__{name}": value for name, value in arguments.items()})
        parts = [unpack_arrays(bytes(output)) for output in wanted.values_list("output", flat=True)]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} if parts else {}


class DatasetWork(Work):
    """In an unsplit job, both sides are the whole dataset."""

    @cached_property
    def entries(self) -> list[StoredEntry]:
        if not self.job.dataset:
            raise ValueError("The dataset has been deleted.")
        return entries_of(held_items(self.job.dataset))

    @cached_property
    def dev(self) -> Trials:
        return self.test if self.job.unsplit else self._trials(Side.DEV)

    @cached_property
    def test(self) -> Trials:
        return self._trials(None if self.job.unsplit else Side.TEST)

    def recordings(self, side: str) -> list[AnnotatedRecording]:
        """The long ones."""
        own = [recording for recording in self._recordings if self.job.unsplit or recording.side == side]
        return recordings_without_species(own, self.params.get("without_species", ()))

    def in_chunks(self, stage: int, action: str, trials: Trials, weight: float = 1, **arguments: Any) -> Iterator[Step]:
        """The action also gets the `first` and `last` of its clips, as a slice takes them."""
        for first in range(0, len(trials.clips), CLIPS_A_CHUNK):
            last = min(first + CLIPS_A_CHUNK, len(trials.clips))
            references = 0 if first else len(trials.references)
            yield Step(stage, action, weight * (last - first + references), {"first": first, "last": last, **arguments})

    def about_split(self) -> Block:
        sentences = [
            _("All data was used unsplit, so this is no ground for promotion.")
            if self.job.unsplit
            else _("Layers, fits and thresholds come from the dev side. Figures come from the test side, unless said.")
        ]
        if self.job.dataset and self.job.dataset.name == PRACTICE_DATASET:
            sentences.append(_("Every gate and judge is fitted on this flock's voices, so their figures here flatter."))
        if species := self.params.get("without_species"):
            sentences.append(_("Left out, with their households' references: %(names)s.", names=", ".join(species)))
        return note(*sentences)

    @cached_property
    def _recordings(self) -> list[StoredRecording]:
        return recordings_of(self.job.dataset) if self.job.dataset else []

    def _trials(self, side: str | None) -> Trials:
        entries = [entry for entry in self.entries if side in (None, entry.item.side)]
        trials = Trials(without_species(entries, self.params.get("without_species", ())))
        if not (trials.clips or self.recordings(side or Side.TEST)):
            raise ValueError(
                f"There is no clip on the dataset's {side} side." if side else "There is no clip to judge."
            )
        return trials
