import csv
import io
import zipfile

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from buddybird.households.models import Clip, Household, Label
from buddybird.labelling.labels import add_label
from buddybird.manifests import read_examples
from evaluation.models import Item

CLIPS = "/admin/households/clip/"


def listed(staff_client, **query):
    return set(staff_client.get(CLIPS, query).context["cl"].result_list)


def act(staff_client, action, clips, **fields):
    return staff_client.post(
        CLIPS, {"action": action, "_selected_action": [clip.pk for clip in clips], **fields}, follow=True
    )


def test_search_finds_a_word_bird_household_email_or_id(staff_client, judged, judge_as, make_clip, outsider):
    ours = judged(0.9, word="Pretty Bird")
    theirs = make_clip(bird=outsider.membership.household.birds.create(name="Mango"))

    for term in ("pretty bird ", "kiwi", "the perch", "Owner@example.com", str(ours), str(ours.id)):
        assert listed(staff_client, q=term) == {ours}, term
    assert listed(staff_client, q="mango") == {theirs}
    assert listed(staff_client, q="100%") == set()


def test_filters(staff_client, judged, make_clip):
    labelled, failed, waiting = judged(), make_clip(status="failed"), make_clip(submitted=True)
    add_label(clip=labelled, kind="noise")

    shown = {
        show: listed(staff_client, show=show) for show in ("labelled", "unlabelled", "audible", "waiting", "failed")
    }

    assert shown == {
        "labelled": {labelled},
        "unlabelled": {failed, waiting},
        "audible": {waiting},
        "waiting": {waiting},
        "failed": {failed},
    }


def test_a_long_list_is_never_counted_to_its_end(staff_client, bird):
    Clip.objects.bulk_create(Clip(household=bird.household, duration=1) for _ in range(620))

    with CaptureQueriesContext(connection) as queries:
        first = staff_client.get(CLIPS).text
        staff_client.get("/admin/")

    logged = [query["sql"] for query in queries]
    counts = [sql for sql in logged if "COUNT(" in sql and "households_clip" in sql]
    assert counts and all("LIMIT" in sql for sql in counts)
    assert "500+ results" in first and "Select all 500+ clips" in first
    assert len(listed(staff_client, p=13)) == 20


def test_a_bulk_label_asks_first_and_leaves_out_withheld_clips(staff_client, reviewer, make_clip):
    clips = [make_clip(submitted=True), make_clip(submitted=True), make_clip()]

    assert "Give one label to 2 clips" in act(staff_client, "label_all", clips).text
    assert "Say which word" in act(staff_client, "label_all", clips, kind="mimic").text
    done = act(staff_client, "label_all", clips, kind="noise").text

    assert "2 clips were labelled." in done and "1 clip was left out" in done
    assert set(Label.objects.values_list("clip", "reviewer", "queue_reason")) == {
        (clip.id, reviewer.id, "chosen") for clip in clips[:2]
    }


@pytest.mark.parametrize("action", ["label_all", "export"])
def test_too_many_clips_at_once_are_refused(staff_client, bird, action):
    clips = Clip.objects.bulk_create(Clip(household=bird.household, duration=1) for _ in range(1001))

    assert "at most 1000 clips" in act(staff_client, action, clips[:1], select_across=1).text


def test_an_export_is_a_manifest_that_is_safe_in_a_spreadsheet(staff_client, research, make_clip, outsider, tmp_path):
    private = make_clip(bird=outsider.membership.household.birds.create(name="Mango"), submitted=True)
    clips = [make_clip(), private, make_clip()]
    for clip in clips[:2]:
        add_label(clip=clip, kind="mimic", word="=1+1 안녕")

    zipfile.ZipFile(io.BytesIO(act(staff_client, "export", clips, confirmed=1).getvalue())).extractall(tmp_path)

    assert ",'=1+1 안녕," in (tmp_path / "manifest.csv").read_text("utf-8-sig")
    assert [entry.word for entry in read_examples(tmp_path / "manifest.csv", listen=True)] == ["=1+1 안녕"]
    assert [listen.clip for listen in research.listens.all()] == clips[:1]
    assert "None of these clips" in act(staff_client, "export", clips[1:], confirmed=1).text


def test_an_export_says_what_it_leaves_out(staff_client, research, make_clip, outsider, tmp_path):
    private = make_clip(bird=outsider.membership.household.birds.create(name="Mango"))
    good, unsure, expired, unlabelled = (make_clip() for _ in range(4))
    for clip in (good, unsure, expired, private):
        add_label(clip=clip, kind="unsure" if clip == unsure else "noise")
    Clip.objects.filter(id=expired.id).update(audio="")
    reasons = {
        private: "the household has not opted in to research",
        expired: "the audio is no longer kept",
        unlabelled: "not labelled",
        unsure: "labelled unsure, or as a mimic of no word",
    }

    asked = act(staff_client, "export", [good, *reasons]).text
    archive = zipfile.ZipFile(io.BytesIO(act(staff_client, "export", [good, *reasons], confirmed=1).getvalue()))
    call_command("export", tmp_path, stdout=(printed := io.StringIO()))

    assert "1 clip can be exported" in asked
    assert all(reason in asked and f"Left out 1: {reason}" in printed.getvalue() for reason in reasons.values())
    rows = csv.DictReader(io.StringIO(archive.read("left-out.csv").decode("utf-8-sig")))
    assert {row["clip"]: row["reason"] for row in rows} == {str(clip.id): text for clip, text in reasons.items()}


@pytest.mark.parametrize("where", ["here", "another installation"])
def test_import_takes_an_exports_zip(staff_client, research, make_clip, word, make_reference, tmp_path, where):
    make_reference(word)
    add_label(clip=(clip := make_clip()), kind="human")
    (tmp_path / "clips.zip").write_bytes(act(staff_client, "export", [clip]).getvalue())
    if where != "here":
        Household.objects.all().delete()

    call_command("import", tmp_path / "clips.zip", stdout=io.StringIO())

    found = list(Item.objects.values_list("dataset__name", "kind"))
    assert found == [("clips.zip", "reference"), ("clips.zip", "human")] and Clip.objects.count() == 1


def test_import_names_what_is_wrong_with_a_zip(db, tmp_path):
    (tmp_path / "cut.zip").write_bytes(b"PK and no more")
    zipfile.ZipFile(tmp_path / "other.zip", "w").close()

    for name, cause in [("cut.zip", "not a zip file"), ("other.zip", "holds no manifest"), ("no.zip", "No such file")]:
        with pytest.raises(CommandError, match=cause):
            call_command("import", tmp_path / name)


def test_a_reviewer_retries_a_failed_clip(staff_client, make_clip, work):
    clip = make_clip(status="failed", attempts=3, outcome="failed")

    act(staff_client, "judge_again", [clip])
    work()

    clip.refresh_from_db()
    assert (clip.status, clip.outcome != "failed") == ("done", True)


def test_owners_text_stays_text(research, staff_client, judged, bird):
    bird.name = "<b>Kiwi</b>"
    bird.save()
    clip = judged(0.9, word='"><b>hi</b>')
    add_label(clip=clip, kind="mimic", word='"><b>hi</b>')

    for address in (CLIPS, "/admin/", reverse("review:clip", args=[clip.id]), reverse("review:try")):
        page = staff_client.get(address, follow=True).text
        assert "&lt;b&gt;hi" in page and "<b>hi" not in page and "<b>Kiwi" not in page, address
