from django.db import migrations


def rename_action(apps, schema_editor):
    """A chunk names the method that runs it, and that method's arguments."""
    chunks = apps.get_model("evaluation", "Chunk").objects.filter(action="score_lineup")
    for key, arguments in list(chunks.values_list("pk", "arguments")):
        arguments["role"] = arguments.pop("lineup")
        chunks.filter(pk=key).update(action="score_models", arguments=arguments)


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0003_remember_sides_and_fits")]

    operations = [migrations.RunPython(rename_action, migrations.RunPython.noop)]
