import math
import uuid
from typing import ClassVar

from django.db import models
from django.db.models import Q
from django.utils import timezone

from buddybird.common.leases import Leased
from buddybird.households.models import Bird, Clip, Household

MAX_RECORDING_BYTES = 2 * 2**30
MAX_HOURS = 12
PART_BYTES = 4_000_000


class UploadedRecording(Leased):
    """Its lease is on the cutting. Each of its clips is then judged under a lease of its own."""

    STATES: ClassVar[tuple[str, ...]] = ("uploading", "listening", "done", "failed")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    household = models.ForeignKey(Household, models.CASCADE, related_name="uploaded_recordings")
    bird = models.ForeignKey(Bird, models.CASCADE, null=True, related_name="+")
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    part_size = models.IntegerField()
    reserved = models.BigIntegerField()  # Of the quota: its size, until its parts are deleted.
    digest = models.CharField(max_length=64, blank=True)  # Of its parts' checksums.
    created_at = models.DateTimeField(default=timezone.now)
    uploaded_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    duration = models.FloatField(null=True)  # What the file claims, until all of it has been read.
    cut_seconds = models.FloatField(default=0)  # Each piece that begins before this is stored.
    problem = models.CharField(max_length=40, blank=True)  # See recordings/problems.py.
    erasing = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(fields=["status", "uploaded_at"], name="uploaded_recording_queue"),
            models.Index(fields=["erasing"], condition=Q(erasing=True), name="uploaded_recording_erasing"),
        ]

    def __str__(self) -> str:
        return f"recording {str(self.id)[:8]}"

    @property
    def part_count(self) -> int:
        return math.ceil(self.size / self.part_size)


def part_path(part: "UploadPart", filename: str) -> str:
    return f"recordings/{part.id.hex[:2]}/{part.id.hex}"


class UploadPart(models.Model):
    """Some bytes of the uploaded file. They are never joined, so no machine needs room for the whole."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    recording = models.ForeignKey(UploadedRecording, models.CASCADE, related_name="parts", db_index=False)
    number = models.PositiveIntegerField()
    audio = models.FileField(upload_to=part_path, blank=True)
    sha256 = models.CharField(max_length=64)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["recording", "number"], name="one_upload_part")]

    def __str__(self) -> str:
        return f"part {self.number}"


class Piece(models.Model):
    """Where in a long recording a clip was cut."""

    clip = models.OneToOneField(Clip, models.CASCADE, primary_key=True, related_name="piece")
    recording = models.ForeignKey(UploadedRecording, models.CASCADE, related_name="pieces", db_index=False)
    offset = models.FloatField()
    began_at = models.DateTimeField()  # The offset as a time, by which lists are paged.

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["recording", "began_at"], name="piece_by_recording")]

    def __str__(self) -> str:
        return f"from {self.offset} s"
