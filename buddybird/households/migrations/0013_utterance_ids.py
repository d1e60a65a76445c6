"""Give each utterance an id and each cut its bird, and leave to ops/upgrade.py the storing of learning states."""

from django.db import migrations, models
from django.db.models import OuterRef, Subquery, Value
from django.db.models.functions import MD5, Cast, Concat


def fill_in(apps, schema_editor):
    for name in ("Mimic", "Maybe"):
        text = Concat(Value(name), Cast("clip", models.TextField()), Cast("id", models.TextField()), output_field=models.TextField())
        apps.get_model("households", name).objects.update(uid=Cast(MD5(text), models.UUIDField()))

    bird = apps.get_model("households", "Clip").objects.filter(id=OuterRef("cut_from")).values("bird")
    apps.get_model("households", "Reference").objects.filter(origin="mimic").update(bird=Subquery(bird))

    tallied = apps.get_model("households", "WordTally").objects.filter(period="ever")
    for home in set(tallied.values_list("bird__household", flat=True)):
        apps.get_model("households", "ChangeCounter").objects.update_or_create(household_id=home, defaults={"stale": True})


class Migration(migrations.Migration):
    dependencies = [("households", "0012_answers")]

    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
