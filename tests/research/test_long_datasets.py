import io
import shutil
import zipfile
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest
from django.contrib.auth.models import Group
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from buddybird import read_corpus
from buddybird.accounts.consent import set_consent
from buddybird.common.refusal import Refusal
from buddybird.households.models import Clip, Household
from buddybird.labelling.labels import add_label
from evaluation.datasets import archives
from evaluation.datasets.freezing import entries_of, held_items, snapshot
from evaluation.datasets.importing import import_manifests
from evaluation.datasets.long_recordings import recordings_of
from evaluation.datasets.species import species_named
from evaluation.jobs.worker import JobWorker
from evaluation.models import ArchivePiece, Dataset, Job, LongRecording
from tests.app.browsing import choose_file

UPLOAD = "/admin/evaluation/dataset/upload/"


@pytest.fixture
def dataset(db, homes):
    return import_manifests(homes).dataset


@pytest.fixture
def researcher(db, django_user_model, monkeypatch):
    monkeypatch.setattr("evaluation.jobs.worker.PULSE_SECONDS", 3600)
    user = django_user_model.objects.create_user("researcher@example.com", is_staff=True)
    user.groups.add(Group.objects.get(name="Researchers"))
    return user


def described(recordings):
    return sorted((r.household, r.seconds, r.species, r.simulated, r.annotations) for r in recordings)


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def run_jobs():
    worker = JobWorker("test")
    while worker.run_chunk():
        pass
    return Job.objects.first()


def test_a_dataset_keeps_long_recordings_whole_and_exports_them(dataset, homes, tmp_path):
    files, stored = read_corpus(homes).recordings, recordings_of(dataset)
    call_command("export", tmp_path / "out", "--dataset", "homes", stdout=io.StringIO())

    assert described(stored) == described(files) == described(read_corpus(tmp_path / "out").recordings)
    [monday] = (each for each in stored if each.seconds == 70)
    assert np.array_equal(np.concatenate(list(monday.blocks())), np.concatenate(list(files[-1].blocks())))
    assert [e.start for e in entries_of(held_items(dataset)) if e.recording == monday.name] == [1, 10, 20, 65]
    assert len({(each.household, each.side) for each in stored}) == len({each.side for each in stored}) == 2
    for again in (homes, tmp_path / "out"):
        done = import_manifests(again)
        assert (done.dataset, done.added, done.bad, LongRecording.objects.count()) == (dataset, 0, [], 3)


def test_a_correction_reaches_the_next_snapshot_and_not_the_frozen_one(dataset):
    add_label(clip=dataset.items.get(word="bye").clip, kind="noise")
    add_label(clip=dataset.items.get(kind="human").clip, kind="unsure")

    later = snapshot(name="later", with_imported=True)

    before, after = ([each.kind for each in recordings_of(d)[0].annotations] for d in (dataset, later))
    assert before == ["mimic", "human", "non_speech", "unsure", "mimic"]
    assert after == ["mimic", "unsure", "non_speech", "unsure", "noise"]


def test_withdrawal_and_erasure_reach_long_recordings(dataset, django_capture_on_commit_callbacks):
    audio = LongRecording.objects.get(duration=70).audio

    with django_capture_on_commit_callbacks(execute=True):
        set_consent(household=Household.objects.get(name="lee"), research=False)
        assert [each.recording.duration for each in dataset.recordings.all()] == [70]
        Household.objects.get(name="김씨네").delete()

    assert not recordings_of(dataset) and not audio.storage.exists(audio.name)


def test_a_species_goes_by_any_of_its_names(dataset):
    for name in ("African grey", "회색앵무", "african_grey"):
        assert species_named(dataset, [name]) == ["african_grey"]
    with pytest.raises(Refusal, match="species are: African grey"):
        species_named(dataset, ["Macaw"])


def test_a_double_click_on_freeze_makes_one_dataset(dataset, client, researcher):
    client.force_login(researcher)
    form = {"name": "today", "with_imported": "on"}

    first, second = (client.post(reverse("admin:evaluation_dataset_add"), form).url for _ in range(2))

    assert first == second and Dataset.objects.filter(name="today").count() == 1
    assert "long recordings" in client.get(first).text


def test_an_upload_in_pieces_becomes_a_dataset(homes, client, researcher, django_capture_on_commit_callbacks):
    content = Path(shutil.make_archive(homes, "zip", homes.parent, "homes")).read_bytes()
    form, size = {"upload": uuid4(), "total": len(content)}, 1_000_000
    client.force_login(researcher)

    def send(offset):
        piece = SimpleUploadedFile("May.zip", content[offset : offset + size])
        return client.post(UPLOAD, form | {"piece": piece, "offset": offset}, HTTP_ACCEPT="application/json").json()

    assert "did not arrive" in send(size)["error"]
    *early, last, repeated = (send(offset)["next"] for offset in (0, 0, size, 2 * size, 2 * size))
    stored = ArchivePiece.objects.first().content
    with django_capture_on_commit_callbacks(execute=True):
        job = run_jobs()

    assert (early, repeated, Job.objects.count()) == ([None] * 3, last, 1)
    made = Dataset.objects.get(pk=job.findings["dataset"])
    assert (made.name, made.created_by) == ("May", researcher)
    assert described(recordings_of(made)) == described(read_corpus(homes).recordings)
    assert "added: 7" in client.get(last).text and not stored.storage.exists(stored.name)


@pytest.mark.parametrize(
    ("content", "total", "cause"), [(b"RIFF....", 8, "not a zip file"), (b"PK....", 10**11, "limit is 10 GB")]
)
def test_a_wrong_upload_is_refused_at_its_first_piece(client, researcher, content, total, cause):
    client.force_login(researcher)
    form = {"upload": uuid4(), "offset": 0, "total": total, "piece": SimpleUploadedFile("a.zip", content)}

    assert cause in client.post(UPLOAD, form).text
    assert not ArchivePiece.objects.exists()


def test_an_uploaded_manifest_reaches_no_file_outside_it(client, researcher, write):
    content = zipped({"manifest.csv": f"file,household,kind\n{write('private.wav', 1)},h,noise\n"})
    client.force_login(researcher)

    client.post(UPLOAD, {"upload": uuid4(), "offset": 0, "total": 0, "piece": SimpleUploadedFile("a.zip", content)})

    assert "\nmanifest.csv, line 2: there is no file" in run_jobs().error
    assert not Clip.objects.exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"../up.txt": "x"}), "leads out of its folder"),
        (zipped({"a/" * 30 + "b": "x"}), "folders deep"),
        (zipped({"zeros": bytes(2000)}), "the limits are"),
        (zipped({"a.txt": "x"})[:-10], "not a zip file"),
    ],
    ids=["up", "deep", "large", "cut"],
)
def test_an_unsafe_archive_is_refused(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    (tmp_path / "a.zip").write_bytes(content)

    with pytest.raises(ValueError, match=cause), archives.unpacked(tmp_path / "a.zip"):
        pass


@pytest.mark.parametrize("encoding", ["cp949", "utf-8"])
def test_korean_names_survive_a_zip_that_states_no_encoding(tmp_path, encoding):
    name = "안녕".encode(encoding)
    content = zipped({f"data/{'x' * len(name)}.txt": "", "__MACOSX/data/._x": ""}).replace(b"x" * len(name), name)
    (tmp_path / "a.zip").write_bytes(content)

    with archives.unpacked(tmp_path / "a.zip") as root:
        assert [(root.name, path.name) for path in root.iterdir()] == [("data", "안녕.txt")]


@pytest.mark.browser
def test_the_upload_page_goes_on_after_the_network_is_cut(open_page, researcher, homes, monkeypatch):
    monkeypatch.setattr("evaluation.jobs.uploading.PIECE_BYTES", 1_000_000)
    page, posts = open_page(researcher), []

    def cut_once(route):
        posts.append(route.request.method)
        route.abort() if len(posts) == 3 else route.continue_()

    page.goto("/admin/evaluation/dataset/")
    page.get_by_role("link", name="Upload a dataset").click()
    page.route("**/upload/", cut_once)
    choose_file(page, "Zip file", homes / "README.txt")
    page.get_by_role("button", name="Upload").click()
    page.get_by_text("This is not a zip file").wait_for()
    page.get_by_label("Zip file").set_input_files(shutil.make_archive(homes, "zip", homes))
    page.get_by_role("button", name="Upload").click()
    page.get_by_text("The upload stopped").wait_for()
    page.get_by_role("button", name="Upload").click()
    page.wait_for_url("**/job/**")

    assert (len(posts), ArchivePiece.objects.count()) == (5, 3)
    assert Dataset.objects.get(pk=run_jobs().findings["dataset"]).recordings.count() == 3
    page.reload()
    page.get_by_role("link", name="Open the dataset").click()
    page.get_by_text("long recordings").wait_for()
