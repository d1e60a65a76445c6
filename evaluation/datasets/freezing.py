"""Making datasets, and reading them back as the entries that the study takes."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.common.spelling import word_key
from buddybird.fitting.examples import KINDS
from buddybird.households.models import Clip, Household, Label, Reference, User
from buddybird.households.recordings import samples_of
from buddybird.manifests import Entry
from buddybird.pipeline.annotation import labels_in_force
from evaluation.datasets.long_recordings import labelled_recordings
from evaluation.models import Dataset, DatasetRecording, Item, Placement, Side

PRACTICE_DATASET = "The practice flock"
FROZEN_FIELDS = ("clip_id", "reference_id", "side", "kind", "word", "species", "individual", "accurate")
_USABLE_LABEL = Q(label__kind__in=KINDS) & ~Q(label__kind=Label.Kind.MIMIC, label__word_text="")


@dataclass(frozen=True)
class StoredEntry(Entry):
    """Its `file` is the item's id."""

    item: Item = field(kw_only=True)


def entries_of(items: Iterable[Item]) -> list[StoredEntry]:
    return [
        StoredEntry(
            load=partial(samples_of, item.recording),
            file=str(item.id),
            household=item.household_name,
            item=item,
            recording=str(item.cut_from or ""),
            start=item.start,
            end=item.end,
            **{name: getattr(item, name) for name in ("kind", "word", "species", "individual", "accurate")},
            **{name: getattr(item.recording, name) for name in ("simulated", "source", "note")},
        )
        for item in items
    ]


def held_items(dataset: Dataset) -> QuerySet[Item]:
    """With no more of each recording than is needed, since a study has tens of thousands."""
    needed = ("audio", "media_type", "simulated", "source", "note")
    own = [column.name for column in Item._meta.concrete_fields]
    related = [f"{recording}__{name}" for recording in ("clip", "reference") for name in needed]
    return dataset.items.held().select_related("clip", "reference", "cut_from").only(*own, *related, "cut_from__name")


def labelled_items(clips: QuerySet[Clip], households: QuerySet[Household]) -> list[Item]:
    """Unsaved items for those households' recorded references and labelled clips, where research is allowed."""
    consenting = households.filter(research=True)
    names = distinct_names(consenting)
    references = Reference.objects.filter(word__household__in=consenting, origin=Reference.Origin.RECORDED)
    # A manifest may give a reference a species, which only its items remember.
    described = Item.objects.filter(kind="reference", household__in=consenting)
    birds = {key: bird for key, *bird in described.values_list("reference", "species", "individual")}
    items = []
    for reference in references.exclude(audio="").select_related("word"):
        home, (species, individual) = reference.word.household_id, birds.get(reference.id, ("", ""))
        item = Item(kind="reference", reference=reference, word=reference.word.text, household_id=home)
        item.species, item.individual = species, individual
        items.append(item)
    labelled = clips.filter(_USABLE_LABEL, household__in=consenting).exclude(audio="")
    labelled = labelled.exclude(_labelled_in_parts(labelled))
    labelled = labelled.annotate(drawn=F("queue_item__drawn_at"))
    items += map(_clip_item, labelled.select_related("label", "bird", "household").order_by("created_at", "id"))
    for item in items:
        item.household_name = names[item.household_id]
    return items


def left_out(clips: QuerySet[Clip]) -> dict[str, QuerySet[Clip]]:
    """Those that `labelled_items` passes over, each under the first reason that holds for it."""
    reasons = {
        _("the household has not opted in to research"): Q(household__research=False),
        _("the audio is no longer kept"): Q(audio=""),
        _("not labelled"): Q(label=None),
        _("labelled unsure, or as a mimic of no word"): ~_USABLE_LABEL,
        _("only a part is labelled, or the parts differ"): _labelled_in_parts(clips),
    }
    found = {}
    for reason, condition in reasons.items():
        found[reason], clips = clips.filter(condition), clips.exclude(condition)
    return {reason: rows for reason, rows in found.items() if rows.exists()}


def snapshot(*, name: str, with_imported: bool = False, by: User | None = None) -> Dataset:
    """Freeze today's staff labels. The same labels under the same name are one dataset."""
    households = Household.objects.all() if with_imported else Household.objects.filter(kind=Household.Kind.HOME)
    items = labelled_items(Clip.objects.all(), households)
    if not any(item.clip_id for item in items):
        raise Refusal("no_labels", _("No household that allows research has a labelled clip yet."))
    recordings = labelled_recordings(distinct_names(households.filter(research=True)), items)
    split_by_household(items, recordings)
    return freeze(name=name, items=items, recordings=recordings, by=by, unless=Q(name=name))


def split_by_household(items: Sequence[Item], recordings: Sequence[DatasetRecording] = ()) -> None:
    """A household stays on the side where it first was, so that nothing is tested on a household it was fitted on.

    The others go, those with the most mimics first, to whichever side has fewer.
    """
    sizes: dict[UUID, float] = {}
    for item in items:
        sizes[item.household_id] = sizes.get(item.household_id, 0) + (1 if item.kind == "mimic" else 0.001)
    sizes |= {each.household_id: 0.001 for each in recordings if each.household_id not in sizes}
    earlier = Placement.objects.values_list("household", "side")
    sides = {household: side for household, side in earlier if household in sizes}
    totals = {side: sum(sizes[home] for home in sides if sides[home] == side) for side in Side.values}
    for household in sorted(sizes, key=lambda home: -sizes[home]):
        if household not in sides:
            sides[household] = min(totals, key=totals.__getitem__)
            totals[sides[household]] += sizes[household]
    for each in _together(items, recordings):
        each.side = sides[each.household_id]


@transaction.atomic
def freeze(
    *,
    name: str,
    items: Sequence[Item],
    recordings: Sequence[DatasetRecording] = (),
    by: User | None = None,
    unless: Q | None = None,
) -> Dataset:
    """A dataset with the same contents is given back instead, if there is one, and it meets `unless`."""
    both, digest = _together(items, recordings), digest_of(items, recordings)
    sides = {each.household_id: each.side for each in both}
    # Two requests for the same contents wait for the same row, so the second finds the first's dataset.
    Household.objects.select_for_update(no_key=True).filter(pk=min(sides)).first()
    if same := next((each for each in Dataset.objects.filter(unless or Q(), digest=digest) if not each.erased()), None):
        return same
    simulated = any(each.recording.simulated for each in both)
    dataset = Dataset.objects.create(name=name, size=len(items), simulated=simulated, digest=digest, created_by=by)
    for each in both:
        each.dataset = dataset
    Item.objects.bulk_create(items, batch_size=2000)
    DatasetRecording.objects.bulk_create(recordings, batch_size=100)
    placements = [Placement(household_id=household, side=side) for household, side in sides.items()]
    Placement.objects.bulk_create(placements, batch_size=2000, ignore_conflicts=True)
    return dataset


def digest_of(items: Sequence[Item], recordings: Sequence[DatasetRecording]) -> str:
    rows = sorted(repr([str(getattr(item, name)) for name in FROZEN_FIELDS]) for item in items)
    rows += sorted(
        json.dumps([str(each.recording_id), each.side, each.species, each.individual, each.annotations], sort_keys=True)
        for each in recordings
    )
    return hashlib.sha256("".join(rows).encode()).hexdigest()


def _together(items: Sequence[Item], recordings: Sequence[DatasetRecording]) -> list[Item | DatasetRecording]:
    return [*items, *recordings]


def _labelled_in_parts(clips: QuerySet[Clip]) -> Q:
    """An item is a whole clip of one kind and word. A person in one stretch does not make it a clip of a person."""
    earlier = Label.objects.filter(clip=OuterRef("pk"), id__lt=OuterRef("label")).standing()
    mixed = [
        clip.pk
        for clip in clips.filter(Exists(earlier))
        if len({(label.kind, word_key(label.word_text)) for label in labels_in_force(clip)}) > 1
    ]
    return Q(pk__in=mixed) | (Q(label__start__isnull=False) & ~Q(label__kind=Label.Kind.MIMIC))


def _clip_item(clip: Any) -> Item:
    """`drawn` is when the clip fell into the review queue's random share, whatever else queued it."""
    item = Item(
        kind=clip.label.kind,
        clip=clip,
        household_id=clip.household_id,
        word=clip.label.word_text,
        accurate=not clip.label.inaccurate,
        picked=not clip.drawn and clip.label.queue_reason not in (Label.QueueReason.RANDOM, Label.QueueReason.IMPORTED),
    )
    is_imported = clip.household.kind == Household.Kind.IMPORTED
    # A phone names its bird on every clip, even that of a door.
    if clip.bird and (is_imported or item.kind in ("mimic", "non_speech")):
        item.species, item.individual = clip.bird.species, clip.bird.name if is_imported else str(clip.bird.id)
    return item


def distinct_names(households: QuerySet[Household]) -> dict[UUID, str]:
    """A home is known by its id alone. Two manifests may each have a household of one name."""
    names: dict[str, UUID] = {}
    for key, kind, name in households.order_by("created_at").values_list("id", "kind", "name"):
        names[name if kind == Household.Kind.IMPORTED and name and name not in names else str(key)] = key
    return {key: name for name, key in names.items()}
