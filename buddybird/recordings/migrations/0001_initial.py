import buddybird.recordings.models
import django.db.models.deletion
import django.utils.timezone
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("households", "0014_unique_utterance_ids"),
    ]

    operations = [
        migrations.CreateModel(
            name="UploadedRecording",
            fields=[
                (
                    "status",
                    models.CharField(
                        choices=[("queued", "queued"), ("running", "running"), ("done", "done"), ("failed", "failed")],
                        default="queued",
                        max_length=10,
                        verbose_name="status",
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0, verbose_name="attempts")),
                ("claim_token", models.UUIDField(editable=False, null=True)),
                ("claimed_by", models.CharField(blank=True, editable=False, max_length=200)),
                ("lease_until", models.DateTimeField(editable=False, null=True)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=255)),
                ("size", models.BigIntegerField()),
                ("part_size", models.IntegerField()),
                ("reserved", models.BigIntegerField()),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("uploaded_at", models.DateTimeField(null=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("duration", models.FloatField(null=True)),
                ("cut_seconds", models.FloatField(default=0)),
                ("problem", models.CharField(blank=True, max_length=40)),
                ("erasing", models.BooleanField(default=False)),
                (
                    "bird",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="households.bird"
                    ),
                ),
                (
                    "household",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploaded_recordings",
                        to="households.household",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Piece",
            fields=[
                (
                    "clip",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="piece",
                        serialize=False,
                        to="households.clip",
                    ),
                ),
                ("offset", models.FloatField()),
                ("began_at", models.DateTimeField()),
                (
                    "recording",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pieces",
                        to="recordings.uploadedrecording",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="UploadPart",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("audio", models.FileField(blank=True, upload_to=buddybird.recordings.models.part_path)),
                ("sha256", models.CharField(max_length=64)),
                (
                    "recording",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parts",
                        to="recordings.uploadedrecording",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddIndex(
            model_name="uploadedrecording",
            index=models.Index(fields=["status", "uploaded_at"], name="uploaded_recording_queue"),
        ),
        migrations.AddIndex(
            model_name="uploadedrecording",
            index=models.Index(
                condition=models.Q(("erasing", True)), fields=["erasing"], name="uploaded_recording_erasing"
            ),
        ),
        migrations.AddIndex(
            model_name="piece",
            index=models.Index(fields=["recording", "began_at"], name="piece_by_recording"),
        ),
        migrations.AddConstraint(
            model_name="uploadpart",
            constraint=models.UniqueConstraint(fields=("recording", "number"), name="one_upload_part"),
        ),
    ]
