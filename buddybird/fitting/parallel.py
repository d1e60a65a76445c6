"""Spreads work over the machine's cores, for a caller that has the machine to itself."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from buddybird.fitting.examples import Progress, quietly

Given = TypeVar("Given")
Made = TypeVar("Made")

# `work` travels to a process once for each batch, so batches are few; but enough that none waits long for the last.
BATCHES_A_PROCESS = 8


@contextmanager
def using_cores(processes: int | None = None) -> Iterator[None]:
    """Inside it, `in_parallel` uses that many processes of one thread each; by default, one for each core."""
    from joblib import parallel_config

    with parallel_config("loky", n_jobs=processes or -1, inner_max_num_threads=1):
        yield


def in_parallel(work: Callable[[Given], Made], items: Sequence[Given], progress: Progress = quietly) -> Iterator[Made]:
    """`map`, in order. It stays in this process unless called under `using_cores`; there, all of it must pickle."""
    from joblib import Parallel, delayed, effective_n_jobs

    processes = effective_n_jobs(None)
    if processes == 1 or len(items) < 2:
        results: Iterator[Made] = map(work, items)
    else:
        size = -(-len(items) // (BATCHES_A_PROCESS * processes))
        tasks = (delayed(_each)(work, items[first : first + size]) for first in range(0, len(items), size))
        batches = Parallel(return_as="generator", batch_size=1, max_nbytes=None)(tasks)
        results = (result for batch in batches for result in batch)
    for done, result in enumerate(results, 1):
        progress(done, len(items))
        yield result


def _each(work: Callable[[Given], Made], items: Sequence[Given]) -> list[Made]:
    return [work(item) for item in items]
