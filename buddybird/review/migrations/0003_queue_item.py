from django.db import migrations, models


class Migration(migrations.Migration):
    """The table keeps its name."""

    dependencies = [("review", "0002_utterances")]

    operations = [
        migrations.AlterModelTable("ticket", "review_ticket"),
        migrations.RenameModel("Ticket", "QueueItem"),
        migrations.AlterField(
            "queueitem",
            "clip",
            models.OneToOneField(
                "households.clip", models.CASCADE, primary_key=True, related_name="queue_item", serialize=False
            ),
        ),
    ]
