"""Learning from review: a judge fitted on a dataset's dev side, as a candidate."""

from collections.abc import Iterator

from buddybird.encoders.encoder import Encoder
from buddybird.fitting.examples import Progress
from buddybird.registry.models import Kind
from evaluation.jobs.comparing import ComparisonWork
from evaluation.jobs.stored_models import LIVE
from evaluation.jobs.work import Step
from judging.fitting import fit_judge

# Every fit also encodes the practice flock.
PRACTICE_PASSES = 2500


class Learning(ComparisonWork):
    """Params: `encoder`, `scorer`, `policy`."""

    def plan(self) -> Iterator[Step]:
        yield Step(1, "fit", PRACTICE_PASSES + len(self.dev.clips) + 3 * len(self.dev.references))
        yield from self.scoring_steps(1, LIVE)
        yield from self.candidate_steps(2)

    def fit(self, progress: Progress) -> None:
        encoder, scorer = Encoder.named(self.params["encoder"]), self.params["scorer"]
        data = f"dataset {self.job.dataset_id}"
        self.register(Kind.JUDGE, fit_judge(encoder, self.dev.entries, data=data, scorer=scorer, progress=progress))
