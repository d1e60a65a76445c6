"""A first job for a newcomer to look at."""

from buddybird.corpus.recordings import LabelledCorpus
from buddybird.manifests import read_examples
from buddybird.practice import MANIFEST
from buddybird.registry.loading import deployed_points, load_judge
from buddybird.registry.models import Kind
from evaluation.datasets.freezing import PRACTICE_DATASET, freeze, split_by_household
from evaluation.datasets.importing import Imported, import_corpus
from evaluation.jobs.queue import start_job
from evaluation.models import Dataset, Job


def practice_dataset() -> Dataset:
    """The flock's clips, and the references of the words that all its birds say."""
    if known := Dataset.objects.filter(name=PRACTICE_DATASET).first():
        return known
    entries = read_examples(MANIFEST)
    common = {entry.word for entry in entries if entry.kind == "mimic"}
    wanted = [entry for entry in entries if entry.kind != "reference" or entry.word in common]
    items, _ = import_corpus(LabelledCorpus(wanted), Imported())
    split_by_household(items)
    return freeze(name=PRACTICE_DATASET, items=items)


def start_demo_job() -> Job:
    """With the live encoder at its served precision, so that nothing is downloaded or compiled."""
    dataset = practice_dataset()
    if known := dataset.jobs.last():
        return known
    live = load_judge(deployed_points()[Kind.JUDGE].version).model.encoder.frozen
    encoders = list(dict.fromkeys([live.title, "mfcc:0"]))
    params = {"encoders": encoders, "precision": live.precision, "with_live": True}
    return start_job(kind="judge", title=", ".join(encoders), dataset=dataset, unsplit=True, params=params)
