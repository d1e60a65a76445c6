import buddybird.listening.models
import datetime
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("households", "0011_pruning"),
        ("voices", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="QuietHours",
            fields=[
                (
                    "household",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="households.household",
                    ),
                ),
                ("start", models.TimeField(default=datetime.time(21, 0))),
                ("end", models.TimeField(default=datetime.time(7, 0))),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Listener",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=100)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("pairing_ends_at", models.DateTimeField(editable=False, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "reported",
                    models.CharField(
                        choices=[
                            ("unpaired", "Unpaired"),
                            ("listening", "Listening"),
                            ("silent", "Silent"),
                            ("offline", "Offline"),
                            ("stopped", "Stopped"),
                        ],
                        default="stopped",
                        max_length=10,
                    ),
                ),
                ("reported_since", models.DateTimeField(default=django.utils.timezone.now)),
                ("seen_at", models.DateTimeField(null=True)),
                ("waiting", models.PositiveIntegerField(default=0)),
                ("can_play", models.BooleanField(default=False)),
                ("strikes", models.PositiveSmallIntegerField(default=0)),
                ("trouble_since", models.DateTimeField(null=True)),
                (
                    "bird",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="households.bird",
                    ),
                ),
                (
                    "household",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="listeners", to="households.household"
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="households.membership"
                    ),
                ),
            ],
            options={
                "ordering": ["created_at", "id"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Schedule",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "sounds",
                    models.CharField(
                        choices=[("all", "All"), ("recordings", "Recordings"), ("prompts", "Prompts")],
                        default="all",
                        max_length=10,
                    ),
                ),
                (
                    "rounds",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="Each round plays the next of the word's sounds.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(20),
                        ],
                    ),
                ),
                (
                    "repeats",
                    models.PositiveSmallIntegerField(
                        default=10,
                        help_text="Plays in a round.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(30),
                        ],
                    ),
                ),
                (
                    "pause",
                    models.PositiveSmallIntegerField(
                        default=4,
                        help_text="Seconds after each play, for the bird to answer.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(60),
                        ],
                    ),
                ),
                (
                    "rest",
                    models.PositiveSmallIntegerField(
                        default=60,
                        help_text="Seconds between rounds.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1800),
                        ],
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("at", models.TimeField(help_text="In the household's time zone.")),
                ("weekdays", models.JSONField(default=buddybird.listening.models.every_weekday)),
                ("enabled", models.BooleanField(default=True)),
                ("done_until", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "household",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="households.household",
                    ),
                ),
                (
                    "listener",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="%(class)ss",
                        to="listening.listener",
                    ),
                ),
                (
                    "word",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="households.word"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="PracticeSession",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "sounds",
                    models.CharField(
                        choices=[("all", "All"), ("recordings", "Recordings"), ("prompts", "Prompts")],
                        default="all",
                        max_length=10,
                    ),
                ),
                (
                    "rounds",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="Each round plays the next of the word's sounds.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(20),
                        ],
                    ),
                ),
                (
                    "repeats",
                    models.PositiveSmallIntegerField(
                        default=10,
                        help_text="Plays in a round.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(30),
                        ],
                    ),
                ),
                (
                    "pause",
                    models.PositiveSmallIntegerField(
                        default=4,
                        help_text="Seconds after each play, for the bird to answer.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(60),
                        ],
                    ),
                ),
                (
                    "rest",
                    models.PositiveSmallIntegerField(
                        default=60,
                        help_text="Seconds between rounds.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1800),
                        ],
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("started_at", models.DateTimeField(null=True)),
                ("next_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("cued", models.PositiveSmallIntegerField(default=0)),
                (
                    "plays",
                    models.PositiveSmallIntegerField(default=0, help_text="Those that its listener has reported."),
                ),
                (
                    "bird",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="households.bird"
                    ),
                ),
                (
                    "household",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="households.household",
                    ),
                ),
                (
                    "listener",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="%(class)ss",
                        to="listening.listener",
                    ),
                ),
                (
                    "word",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="households.word"
                    ),
                ),
                (
                    "schedule",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="listening.schedule",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="ListeningSpell",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("began_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField()),
                (
                    "household",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listening_spells",
                        to="households.household",
                    ),
                ),
                (
                    "listener",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="spells",
                        to="listening.listener",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    models.Index(fields=["household", "ended_at"], name="spell_by_household"),
                    models.Index(fields=["listener", "ended_at"], name="spell_by_listener"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Playback",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("starts_at", models.DateTimeField(db_index=True)),
                ("start", models.FloatField(default=0)),
                ("end", models.FloatField()),
                ("reported", models.BooleanField(default=False)),
                (
                    "household",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="playbacks",
                        to="households.household",
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="voices.prompt"
                    ),
                ),
                (
                    "reference",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="households.reference",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="cues",
                        to="listening.practicesession",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "indexes": [models.Index(fields=["household", "starts_at"], name="playback_by_household")],
            },
        ),
        migrations.AddIndex(
            model_name="practicesession",
            index=models.Index(fields=["household", "created_at", "id"], name="session_by_household"),
        ),
        migrations.AddIndex(
            model_name="practicesession",
            index=models.Index(fields=["household", "next_at"], name="session_by_next_play"),
        ),
        migrations.AddConstraint(
            model_name="practicesession",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("household",), name="one_session_at_a_time"
            ),
        ),
    ]
