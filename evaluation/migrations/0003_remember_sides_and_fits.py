from django.db import migrations
from django.db.models import Count, Q

WITHDRAWN = Q(household__research=False) | Q(clip__audio="") | Q(reference__audio="")


def place_households(apps, schema_editor):
    Item, Placement = (apps.get_model("evaluation", name) for name in ("Item", "Placement"))
    newest_first = Item.objects.order_by("-dataset").values_list("household", "side", "dataset").distinct()
    first_sides = {household: side for household, side, _dataset in newest_first}
    Placement.objects.bulk_create(Placement(household_id=key, side=side) for key, side in first_sides.items())


def note_fits(apps, schema_editor):
    """Where a dataset has lost rows, a fit may have seen any household of its day that was not on the test side."""
    Item, Job, FittedOn = (apps.get_model("evaluation", name) for name in ("Item", "Job", "FittedOn"))
    households = apps.get_model("households", "Household").objects
    for job in Job.objects.filter(kind__in=["learn", "gate", "perch"], candidate__isnull=False).defer("report"):
        items = Item.objects.filter(dataset=job.dataset_id)
        if job.dataset and items.count() == job.dataset.size:
            seen = households.filter(id__in=items.filter(side="dev").values("household"))
        else:
            tested = items.filter(side="test").values("household")
            seen = households.filter(created_at__lte=job.created_at).exclude(id__in=tested)
        rows = [FittedOn(version_id=job.candidate.version_id, household=household) for household in seen]
        FittedOn.objects.bulk_create(rows, ignore_conflicts=True)


def count_household_words(apps, schema_editor):
    """A job whose dataset has shrunk since gets no count, and so loses its report."""
    for dataset in apps.get_model("evaluation", "Dataset").objects.all():
        counts = dataset.items.exclude(WITHDRAWN).order_by().values_list("household", "word").annotate(Count("id"))
        dataset.jobs.filter(size=sum(row[-1] for row in counts)).update(household_words=len(counts))


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0002_sides_and_fits")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (place_households, note_fits, count_household_words)
    ]
