"""Our own encoder and the voice check, trained further on a dataset's dev side, as candidates."""

from collections.abc import Iterator

from buddybird.fitting.examples import Progress
from buddybird.registry.models import Kind
from evaluation.jobs.checkpoints import checkpoint_of
from evaluation.jobs.comparing import ComparisonWork
from evaluation.jobs.learning import PRACTICE_PASSES
from evaluation.jobs.stored_models import LIVE
from evaluation.jobs.work import Step

PASSES_A_STEP = 50
# The training, the gate's fit, and the judge's on the practice flock and on the labels. Each counts from the start.
PHASES = 4


class TuningWork(ComparisonWork):
    """Params: `steps`, `policy`. It starts from the live gate and judge, and compares the tuned judge."""

    def plan(self) -> Iterator[Step]:
        yield Step(1, "tune", PASSES_A_STEP * self.params["steps"] + PRACTICE_PASSES + 3 * len(self.dev.entries))
        yield from self.scoring_steps(1, LIVE)
        yield from self.candidate_steps(2)

    def tune(self, progress: Progress) -> None:
        from buddybird.training.tuning import tune  # It brings torch.

        live, checkpoint = self.engine_of(LIVE), checkpoint_of(self.job)
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        settings = {"data": f"dataset {self.job.dataset_id}", "checkpoint": checkpoint, "steps": self.params["steps"]}
        gate, judge = tune(live.gate, live.judge, self.dev.entries, progress=_in_phases(progress), **settings)
        self.note_findings(tuned_gate=self.stored(Kind.GATE, gate).pk)
        self.register(Kind.JUDGE, judge)


def _in_phases(progress: Progress) -> Progress:
    phase, before = 0, 0

    def overall(done: int, total: int) -> None:
        nonlocal phase, before
        phase, before = phase + (done < before), done
        progress(phase * total + done, PHASES * total)

    return overall
