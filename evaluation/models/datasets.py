import uuid
from typing import NamedTuple, Self

from django.conf import settings
from django.db import models
from django.db.models import Count, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from buddybird.common.immutable import WrittenOnce
from buddybird.households.models import Clip, Household, Label, Recording, Reference
from buddybird.registry.models import ModelVersion


class Side(models.TextChoices):
    DEV = "dev", _("dev")
    TEST = "test", _("test")


class Placement(models.Model):
    """The side that a household was first given. It outlasts datasets and consent, and goes with the household."""

    household = models.OneToOneField(Household, models.CASCADE, primary_key=True, related_name="+")
    side = models.CharField(max_length=4, choices=Side)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.side


class FittedOn(models.Model):
    """A household whose recordings a version was fitted on, and which therefore cannot test it."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+", db_index=False)
    household = models.ForeignKey(Household, models.CASCADE, related_name="+")

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["version", "household"], name="fitted_on_a_household_once")]

    def __str__(self) -> str:
        return f"{self.version}, {self.household}"


class Extent(NamedTuple):
    """What a dataset still holds. `household_words` falls when a household goes, or all it had of one word."""

    recordings: int
    household_words: int


class Dataset(WrittenOnce):
    """Labelled recordings as they stood at one moment. Only erasure changes it."""

    name = models.CharField(_("name"), max_length=200)
    size = models.PositiveIntegerField(_("recordings when frozen"), editable=False)
    simulated = models.BooleanField(_("simulated"), editable=False)
    digest = models.CharField(max_length=64, db_index=True, editable=False)  # Makes a repeated import find it.
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, editable=False, related_name="+", verbose_name=_("by")
    )
    created_at = models.DateTimeField(_("frozen"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("dataset")
        verbose_name_plural = _("datasets")
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.name} (#{self.pk})"

    def erased(self) -> int:
        return self.size - self.items.held().count()

    def extent(self) -> Extent:
        counts = self.items.held().order_by().values_list("household", "word").annotate(Count("id"))
        return Extent(sum(count for _household, _word, count in counts), len(counts))


class LongRecording(Recording):
    """An imported recording of any length, labelled throughout, in which false matches an hour can be counted.

    `annotations` are the last import's. Each has a `TimedLabel`'s fields, and `cut`: the id of the clip or
    reference that was made of that stretch, if any.
    """

    household = models.ForeignKey(Household, models.CASCADE, related_name="long_recordings")
    name = models.TextField()
    species = models.CharField(max_length=100, blank=True)
    individual = models.CharField(max_length=100, blank=True)
    annotations = models.JSONField(default=list)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.name} ({self.id.hex[:8]})"


class DatasetRecordingQuerySet(models.QuerySet["DatasetRecording"]):
    def held(self) -> Self:
        return self.filter(recording__household__research=True).exclude(recording__audio="")


class DatasetRecording(models.Model):
    """A long recording in a dataset, with a copy of what was known about it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="recordings")
    recording = models.ForeignKey(LongRecording, models.CASCADE, related_name="frozen")
    side = models.CharField(max_length=4, choices=Side)
    household_name = models.CharField(max_length=200)
    species = models.CharField(max_length=100, blank=True)
    individual = models.CharField(max_length=100, blank=True)
    annotations = models.JSONField(default=list)

    objects = DatasetRecordingQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        ordering = ["id"]

    def __str__(self) -> str:
        return str(self.recording)

    @property
    def household_id(self) -> uuid.UUID:
        return self.recording.household_id


class ItemQuerySet(models.QuerySet["Item"]):
    WITHDRAWN = Q(household__research=False) | Q(clip__audio="") | Q(reference__audio="")

    def held(self) -> Self:
        return self.exclude(self.WITHDRAWN)

    def withdrawn(self) -> Self:
        return self.filter(self.WITHDRAWN)


class Item(models.Model):
    """A clip or a reference in a dataset, with a copy of what was known about it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="items")
    household = models.ForeignKey(Household, models.CASCADE, related_name="dataset_items")
    clip = models.ForeignKey(Clip, models.CASCADE, null=True, related_name="dataset_items")
    reference = models.ForeignKey(Reference, models.CASCADE, null=True, related_name="dataset_items")
    side = models.CharField(max_length=4, choices=Side)
    household_name = models.CharField(max_length=200)
    kind = models.CharField(max_length=10)
    word = models.CharField(max_length=100, blank=True)
    species = models.CharField(max_length=100, blank=True)
    individual = models.CharField(max_length=100, blank=True)
    accurate = models.BooleanField(default=True)
    # Reviewed because it was hard, and so no fair sample for a rate.
    picked = models.BooleanField(default=False)
    cut_from = models.ForeignKey(LongRecording, models.CASCADE, null=True, related_name="+")
    start = models.FloatField(null=True)
    end = models.FloatField(null=True)

    objects = ItemQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                condition=Q(kind="reference", clip=None, reference__isnull=False)
                | (~Q(kind="reference") & Q(reference=None, clip__isnull=False)),
                name="item_is_clip_or_reference",
            )
        ]

    def __str__(self) -> str:
        return f"{dict(Label.Kind.choices).get(self.kind, self.kind)} {self.word}".strip()

    @property
    def recording(self) -> Clip | Reference:
        recording = self.clip or self.reference
        assert recording
        return recording


def piece_path(piece: "ArchivePiece", filename: str) -> str:
    return f"uploads/{uuid.uuid4().hex}"


class ArchivePiece(models.Model):
    """A part of a zip file on its way to an import. It is in the storage, where any worker finds it."""

    upload = models.UUIDField()
    offset = models.PositiveBigIntegerField()
    size = models.PositiveBigIntegerField()
    content = models.FileField(upload_to=piece_path)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        ordering = ["offset"]
        constraints = [models.UniqueConstraint(fields=["upload", "offset"], name="one_piece_per_offset")]

    def __str__(self) -> str:
        return f"{self.upload} at {self.offset}"


def feature_path(feature: "Feature", filename: str) -> str:
    name = uuid.uuid4().hex
    return f"features/{name[:2]}/{name}.npz"


class Feature(models.Model):
    """What a model made of a recording. `key` names all that it depends on."""

    clip = models.ForeignKey(Clip, models.CASCADE, null=True, related_name="+", db_index=False)
    reference = models.ForeignKey(Reference, models.CASCADE, null=True, related_name="+", db_index=False)
    key = models.CharField(max_length=200)
    arrays = models.FileField(upload_to=feature_path)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["clip", "key"], name="one_feature_per_clip"),
            models.UniqueConstraint(fields=["reference", "key"], name="one_feature_per_reference"),
        ]

    def __str__(self) -> str:
        return self.key
