"""The jobs' feature cache, which lives in the storage so that workers share it."""

from collections.abc import Callable
from contextlib import suppress

from django.core.files.base import ContentFile
from django.db import IntegrityError, transaction

from buddybird.common.outages import read_stored, using_storage
from buddybird.fitting.fitted import Arrays, pack_arrays, unpack_arrays
from buddybird.households.models import Household
from buddybird.manifests import Entry
from evaluation.datasets.freezing import StoredEntry
from evaluation.models import Feature, Item


def stored_features(entry: Entry, key: str, compute: Callable[[], Arrays]) -> Arrays:
    assert isinstance(entry, StoredEntry)
    owner = {"clip_id": entry.item.clip_id} if entry.item.clip_id else {"reference_id": entry.item.reference_id}
    if known := Feature.objects.filter(key=key, **owner).first():
        with suppress(FileNotFoundError):
            return unpack_arrays(read_stored(known.arrays))
        known.delete()
    arrays, feature = compute(), Feature(key=key, **owner)
    with using_storage():
        feature.arrays.save("", ContentFile(pack_arrays(arrays)), save=False)
    if not _saved(feature, entry.item):
        with using_storage():
            feature.arrays.delete(save=False)
    return arrays


def _saved(feature: Feature, item: Item) -> bool:
    try:
        with transaction.atomic():
            # With the household's row locked, a withdrawal either is seen here or finds this feature to delete.
            Household.objects.select_for_update(no_key=True).filter(pk=item.household_id).first()
            if held := Item.objects.held().filter(pk=item.pk).exists():
                feature.save()
    except IntegrityError:  # Another worker was first, or the recording has been erased.
        return False
    return held
