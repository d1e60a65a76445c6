"""Each reference is encoded once for each judge version."""

import logging
from collections import OrderedDict
from collections.abc import Callable, Collection
from contextlib import suppress
from uuid import UUID

from django.db import IntegrityError

from buddybird.audio.decode import AudioError
from buddybird.households.models import Reference
from buddybird.households.recordings import samples_of
from buddybird.pipeline.versions import LoadedJudge
from judging.models import ReferenceEncoding
from judging.words import EncodedReference

logger = logging.getLogger(__name__)

KEPT_IN_MEMORY = 500
_recent: OrderedDict[tuple[str, UUID], EncodedReference] = OrderedDict()


def encoded_references(reference_ids: Collection[UUID], judge: LoadedJudge) -> dict[UUID, EncodedReference]:
    """From memory, else from the database, else encoded now. A reference whose audio is lost is left out."""
    digest = judge.version.digest
    found = {key: _recent.pop((digest, key)) for key in reference_ids if (digest, key) in _recent}
    if lacking := set(reference_ids) - found.keys():
        found |= _stored_or_encoded(lacking, judge)
    _recent.update({(digest, key): encoded for key, encoded in found.items()})
    while len(_recent) > KEPT_IN_MEMORY:
        _recent.popitem(last=False)
    return found


def encode_active_references(judge: LoadedJudge, progress: Callable[[int, int], None] | None = None) -> None:
    """`progress(done, total)` is called after each reference, and may raise to stop."""
    lacking = list(Reference.objects.active().exclude(encodings__version=judge.version).values_list("id", flat=True))
    for done, reference_id in enumerate(lacking, 1):
        if reference := Reference.objects.filter(id=reference_id).first():
            _encode(reference, judge)
        if progress:
            progress(done, len(lacking))


def _stored_or_encoded(reference_ids: set[UUID], judge: LoadedJudge) -> dict[UUID, EncodedReference]:
    stored = ReferenceEncoding.objects.filter(version=judge.version, reference__in=reference_ids)
    found = {key: EncodedReference.from_bytes(bytes(data)) for key, data in stored.values_list("reference", "data")}
    for reference in Reference.objects.filter(id__in=reference_ids - found.keys()):
        if (encoded := _encode(reference, judge)) is not None:
            found[reference.id] = encoded
    return found


def _encode(reference: Reference, judge: LoadedJudge) -> EncodedReference | None:
    try:
        samples = samples_of(reference)
    except (FileNotFoundError, AudioError) as error:
        logger.error("Reference %s cannot be used: %s", reference.id, error)
        return None
    data = judge.model.encode_reference(samples).to_bytes()
    with suppress(IntegrityError):  # The reference was deleted meanwhile.
        row = ReferenceEncoding(reference=reference, version=judge.version, data=data)
        ReferenceEncoding.objects.bulk_create([row], ignore_conflicts=True)
    # Read back, so that the first clip is scored against exactly what later ones are.
    return EncodedReference.from_bytes(data)
