from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("households", "0014_unique_utterance_ids")]

    operations = [
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(fields=["bird", "word", "outcome", "score", "id"], name="clip_by_bird_word_score"),
        )
    ]
