"""Spellings that a person reads as one word become one word, with the recordings, prompts and clips of them all."""

from collections import defaultdict

from django.db import migrations
from django.db.models import F

from buddybird.common.spelling import guess_language, language_of, tidy, word_key


def merge_spellings(apps, schema_editor):
    Word = apps.get_model("households", "Word")
    for household in list(Word.objects.order_by().values_list("household", flat=True).distinct()):
        by_key = defaultdict(list)
        for word in Word.objects.filter(household=household).order_by("created_at", "id"):
            by_key[word_key(word.text)].append(word)
        for oldest, *others in by_key.values():
            for other in others:
                absorb(apps, oldest, other)
        for key, (word, *_others) in by_key.items():
            word.text, word.key = tidy(word.text), key
            word.spoken_in = language_of(word.language) or guess_language(word.text)
            word.save()
            word.references.exclude(pool_key="").update(pool_key=key)


def absorb(apps, word, other):
    Clip, ChangeCounter = (apps.get_model("households", name) for name in ("Clip", "ChangeCounter"))
    changed = {*other.mimics.values_list("clip", flat=True)}
    for field in ("word", "named_word"):
        clips = Clip.objects.filter(**{field: other})
        changed.update(clips.values_list("id", flat=True))
        clips.update(**{field: word})
    for rows in (other.references, other.prompts, other.mimics, other.labels):
        rows.update(word=word)
    if changed:  # Phones must hear that these clips' word has another id.
        counter, _ = ChangeCounter.objects.get_or_create(household_id=word.household_id)
        numbered = [Clip(id=key, change=change) for change, key in enumerate(changed, counter.value + 1)]
        Clip.objects.bulk_update(numbered, ["change"], batch_size=300)
        ChangeCounter.objects.filter(pk=counter.pk).update(value=F("value") + len(changed))
    word.language = word.language or other.language
    word.pronunciation = word.pronunciation or other.pronunciation
    other.delete()
    if word.references.filter(origin="recorded").exists():
        apps.get_model("voices", "ReferenceOrder").objects.filter(word=word).delete()


class Migration(migrations.Migration):
    dependencies = [
        ("households", "0009_utterances"),
        ("pipeline", "0004_clock_reading"),
        ("voices", "0001_initial"),
    ]

    operations = [migrations.RunPython(merge_spellings, migrations.RunPython.noop)]
