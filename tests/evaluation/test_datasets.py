import io
import shutil
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command

from buddybird.accounts.consent import set_consent
from buddybird.common.refusal import Refusal
from buddybird.households.models import Clip, Household, Label, Reference
from buddybird.labelling.labels import add_label
from buddybird.manifests import COLUMNS, read_examples, write_manifest
from evaluation.datasets.freezing import left_out, snapshot
from evaluation.datasets.importing import import_manifests
from evaluation.erasure import tidy
from evaluation.models import Dataset, Feature
from tests.sounds import tone


def counts():
    return [model.objects.count() for model in (Household, Clip, Reference, Label, Dataset)]


def contents(manifest):
    """Each row with its audio in place of its file's name."""
    rows = [
        ((manifest.parent / entry.file).read_bytes(), *(getattr(entry, column) for column in COLUMNS[1:]))
        for entry in read_examples(manifest)
    ]
    return sorted(rows)


def beside(manifest, name, entries):
    manifest.with_name(name).write_bytes(write_manifest(entries))
    return manifest.with_name(name)


def test_importing_again_adds_nothing_even_from_a_copy(dataset, manifest, tmp_path):
    before = counts()
    shutil.copytree(manifest.parent, tmp_path / "copy")

    again = import_manifests(tmp_path / "copy" / manifest.name)

    assert (again.dataset, again.added, counts()) == (dataset, 0, before)


def test_imported_data_serves_nobody_and_is_split_by_household(dataset):
    sides = set(dataset.items.values_list("household", "side"))

    assert sorted(side for _, side in sides) == ["dev"] * 3 + ["test"] * 3
    assert not Reference.objects.active().exists()
    assert not Clip.objects.from_homes().exists() and not Clip.objects.filter(status="queued").exists()


def test_an_imported_pair_keeps_its_split(db, manifest):
    entries = read_examples(manifest)
    first, last = entries[0].household, entries[-1].household
    dev, test = (beside(manifest, f"{h}.csv", [e for e in entries if e.household == h]) for h in (last, first))

    dataset = import_manifests(dev, test).dataset

    assert set(dataset.items.values_list("household_name", "side")) == {(last, "dev"), (first, "test")}
    with pytest.raises(ValueError, match="both manifests name"):
        import_manifests(dev, manifest)


def test_good_rows_go_in_and_bad_ones_are_reported(db, manifest):
    first, second = read_examples(manifest)[:2]
    mixed = beside(manifest, "mixed.csv", [first, replace(second, file=manifest.name), replace(second, kind="song")])
    errors = io.StringIO()

    with pytest.raises(CommandError, match="left out: 2"):
        call_command("import", mixed, stderr=errors, stdout=io.StringIO())

    assert "line 3: flock.csv" in errors.getvalue() and "line 4: the kind 'song'" in errors.getvalue()
    assert Dataset.objects.get().size == 1


@pytest.mark.parametrize("options", [[], ["--dataset", "odd.csv"]])
def test_export_round_trips(db, manifest, tmp_path, options):
    entries = [
        replace(entry, note='=1+1, "so"', species="Conure", accurate=entry.kind != "mimic")
        for entry in read_examples(manifest)[:18]
    ]
    import_manifests(odd := beside(manifest, "odd.csv", entries))
    before = counts()

    call_command("export", tmp_path / "out", *options, stdout=io.StringIO())
    import_manifests(tmp_path / "out" / "manifest.csv")

    assert contents(tmp_path / "out" / "manifest.csv") == contents(odd)
    assert counts() == before
    with pytest.raises(CommandError, match="exists"):
        call_command("export", tmp_path / "out")


def test_a_snapshot_needs_consent_and_keeps_the_labels_of_its_day(household, make_clip, word, make_reference):
    make_reference(word)
    labelled, unsure, _unlabelled = make_clip(), make_clip(), make_clip()
    add_label(clip=labelled, kind="mimic", word=word.text)
    add_label(clip=unsure, kind="unsure")
    with pytest.raises(Refusal):
        snapshot(name="too early")
    Household.objects.update(research=True)

    dataset = snapshot(name="today")
    add_label(clip=labelled, kind="noise")

    found = dataset.items.values_list("kind", "word", "species", "picked")
    assert list(found) == [("reference", "안녕", "", False), ("mimic", "안녕", "budgerigar", True)]


def test_a_clip_whose_parts_differ_is_no_item(household, make_clip):
    Household.objects.update(research=True)
    corrected, one_word, one_person, both = (make_clip(tone(2)) for _ in range(4))
    for kind in ("noise", "human"):
        add_label(clip=corrected, kind=kind)
    for clip in (one_person, both):
        add_label(clip=clip, kind="human", start=0, end=1)
    for clip in (one_word, both):
        add_label(clip=clip, kind="mimic", word="hello", start=1, end=2)

    items = snapshot(name="today").items

    assert dict(items.values_list("clip", "kind")) == {corrected.id: "human", one_word.id: "mimic"}
    assert [set(clips) for clips in left_out(Clip.objects.all()).values()] == [{one_person, both}]


@pytest.mark.parametrize("loss", ["consent", "dataset"])
def test_a_household_never_changes_sides(dataset, loss):
    sides = dict(dataset.items.values_list("household", "side"))
    Household.objects.filter(pk=next(iter(sides))).delete()  # A fresh deal would now move the others.
    if loss == "dataset":
        dataset.delete()
    else:
        for household in Household.objects.all():
            withdraw(household)
        Household.objects.update(research=True)

    later = snapshot(name="later", with_imported=True)

    assert dict(later.items.values_list("household", "side")).items() < sides.items()


def test_an_export_cannot_bring_back_what_an_owner_deleted(household, make_clip, tmp_path):
    Household.objects.update(research=True)
    add_label(clip=(clip := make_clip()), kind="noise")
    call_command("export", tmp_path, stdout=io.StringIO())
    clip.delete()

    done = import_manifests(tmp_path / "manifest.csv")

    assert "owner's household" in done.bad[0].reason
    assert not Clip.objects.exists()


def withdraw(household):
    set_consent(household=household, research=False)


def withdraw_quietly(household):
    Household.objects.filter(pk=household.pk).update(research=False)
    tidy()


@pytest.mark.parametrize("erase", [Household.delete, withdraw, withdraw_quietly])
def test_erasure_reaches_datasets_and_features(
    dataset, mfcc_study, run_jobs, erase, django_capture_on_commit_callbacks
):
    run_jobs(mfcc_study(unsplit=True))
    files = [feature.arrays for feature in Feature.objects.all()]

    with django_capture_on_commit_callbacks(execute=True):
        erase(Household.objects.first())

    assert (len(files), dataset.erased(), dataset.items.count(), Feature.objects.count()) == (90, 15, 75, 75)
    assert sum(file.storage.exists(file.name) for file in files) == 75
