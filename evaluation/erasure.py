"""Erasure overrides a frozen dataset. Deleted recordings leave by cascade; this does the rest."""

from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from buddybird.accounts.consent import research_withdrawn
from buddybird.households.models import Household
from evaluation.datasets.tidying import tidy_datasets
from evaluation.jobs.forgetting import follow_erasure
from evaluation.models import Dataset, Feature, Item, Job

FEATURES_KEPT = timedelta(days=30)


@receiver(post_delete, sender=Feature)
def delete_arrays(instance: Feature, **_: Any) -> None:
    transaction.on_commit(partial(instance.arrays.storage.delete, instance.arrays.name))


@receiver(research_withdrawn)
def forget_household(household: Household, **_: Any) -> None:
    datasets = list(household.dataset_items.order_by().values_list("dataset", flat=True).distinct())
    household.dataset_items.all().delete()
    Feature.objects.filter(clip__household=household).delete()
    Feature.objects.filter(reference__word__household=household).delete()
    follow_erasure(Job.objects.filter(dataset__in=datasets))


@transaction.atomic
def delete_dataset(*, dataset: Dataset) -> None:
    """Its reports go too, since nothing could tell any longer whose data they hold."""
    dataset.delete()
    follow_erasure(Job.objects.filter(dataset=None))


def tidy() -> None:
    """Drop items whose audio or consent is gone, features that are old or in no dataset, and what reports knew."""
    Item.objects.withdrawn().delete()
    tidy_datasets()
    unheld = Q(clip__dataset_items=None, reference__dataset_items=None)
    Feature.objects.filter(unheld | Q(created_at__lt=timezone.now() - FEATURES_KEPT)).delete()
    follow_erasure(Job.objects.all())
