import uuid

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("households", "0013_utterance_ids")]

    operations = [
        migrations.AlterField(model_name=name, name="uid", field=models.UUIDField(default=uuid.uuid4, unique=True))
        for name in ("mimic", "maybe")
    ]
