"""Fill in what clips and feedback now say, and leave to ops/upgrade.py the households that count differently."""

from django.db import migrations

from buddybird.common.spelling import word_key


def count_utterances(apps, schema_editor):
    Clip, Feedback, Mimic = (apps.get_model("households", name) for name in ("Clip", "Feedback", "Mimic"))
    Clip.objects.filter(outcome="mimic").update(utterances=1)
    Mimic.objects.filter(clip__reviewed=True).update(reviewed=True)
    for key in list(Feedback.objects.values_list("id", flat=True)):
        feedback = Feedback.objects.select_related("clip").get(id=key)
        feedback.outcome = feedback.outcome or feedback.clip.outcome
        feedback.words = sorted(set(map(word_key, words_shown(feedback)))) if feedback.outcome == "mimic" else []
        feedback.save()

    stale = {*Feedback.objects.values_list("clip__household", flat=True).distinct()}
    stale.update(
        Clip.objects.filter(reviewed=True, household__kind="home").values_list("household", flat=True).distinct()
    )
    tallied = apps.get_model("households", "WordTally").objects.filter(period="ever")
    stale.update(
        home for home, key, text in tallied.values_list("bird__household", "key", "text") if key != word_key(text)
    )
    for home in stale:
        apps.get_model("households", "ChangeCounter").objects.update_or_create(
            household_id=home, defaults={"stale": True}
        )


def words_shown(feedback):
    """The words of the mimic that the owner saw: a label's, or else those of the result nearest in time."""
    clip, when = feedback.clip, feedback.created_at
    labels = clip.labels.filter(kind="mimic", undo=None).order_by("id")
    results = clip.results.filter(outcome="mimic").exclude(state="shadow").order_by("id")
    result = results.filter(created_at__lte=when).last() or results.first()
    if label := labels.filter(created_at__lte=when).last() or (None if result else labels.first()):
        return [label.word_text]
    return [match["word"] for match in result.judgement.candidates if match["accepted"]] if result else []


class Migration(migrations.Migration):
    dependencies = [("pipeline", "0005_merge_spellings")]

    operations = [migrations.RunPython(count_utterances, migrations.RunPython.noop)]
