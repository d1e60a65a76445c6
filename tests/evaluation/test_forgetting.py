"""Withdrawal and erasure reach jobs, their reports and their features."""

import json

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.urls import reverse

from buddybird.accounts.consent import set_consent
from buddybird.accounts.erasure import erase_household
from buddybird.households.models import Household
from buddybird.registry.models import ModelVersion, ThresholdPolicy
from evaluation.datasets.features import stored_features
from evaluation.datasets.freezing import entries_of, held_items
from evaluation.erasure import tidy
from evaluation.jobs.queue import claim_chunk
from evaluation.jobs.worker import JobWorker
from evaluation.models import Feature, FittedOn, Job, Placement
from evaluation.study.report import find_table

PRIVATE = "grandma's nickname"


def withdraw(household):
    set_consent(household=household, research=False)


@pytest.fixture
def private(dataset):
    """A household with a word of its own."""
    household = Household.objects.first()
    dataset.items.filter(household=household, word="pretty bird").update(word=PRIVATE)
    return household


@pytest.fixture
def finished(private, mfcc_study, run_jobs):
    run_jobs(job := mfcc_study(unsplit=True))
    assert PRIVATE in stored(job)
    return job


@pytest.fixture
def read(client, staff):
    """All that a job's page, CSV and JSON say."""
    client.force_login(staff)

    def everything(job):
        addresses = [reverse("admin:evaluation_job_download", args=[job.pk, form]) for form in ("csv", "json")]
        addresses += [reverse("admin:evaluation_job_change", args=[job.pk])]
        addresses += [reverse("admin:evaluation_job_compare", query={"job": job.pk})]
        return " ".join(client.get(address).text for address in addresses)

    return everything


def stored(job):
    return json.dumps(Job.objects.get(pk=job.pk).report)


def scored_items(job):
    cells = [cell for block in json.loads(stored(job)) for row in block.get("rows", []) for cell in row]
    return {int(item) for cell in cells if isinstance(cell, dict) for item, _score in cell.get("clips", [])}


@pytest.mark.parametrize("leave", [withdraw, erase_household])
def test_a_report_goes_at_once_with_a_household_and_can_be_made_again(finished, private, leave, read, client, run_jobs):
    leave(private)

    assert "grandma" not in stored(finished) + read(finished) and not scored_items(finished)
    assert "This report has been deleted" in read(finished)
    client.post(reverse("admin:evaluation_job_run_again", args=[finished.pk]))
    run_jobs()
    again = read(Job.objects.latest("id"))
    assert "5 households" in again and "grandma" not in again


@pytest.mark.parametrize("noticed_by", ["a reader", "the sweep"])
def test_a_report_goes_with_a_households_word(finished, dataset, read, noticed_by):
    for item in dataset.items.filter(word=PRIVATE):
        item.recording.delete()

    shown = read(finished) if noticed_by == "a reader" else tidy()

    assert "grandma" not in f"{shown} {stored(finished)}"


def test_a_deleted_clip_takes_its_own_score_and_leaves_the_report(finished, dataset):
    before = scored_items(finished)
    item = dataset.items.filter(pk__in=before, kind="mimic").first()

    item.clip.delete()
    tidy()

    assert scored_items(finished) == before - {item.pk}
    assert find_table(json.loads(stored(finished)), "pooled") == find_table(finished.report, "pooled")


def test_a_deleted_dataset_takes_its_reports(finished, dataset, client, staff):
    client.force_login(staff)
    address = reverse("admin:evaluation_dataset_delete", args=[dataset.pk])

    assert "The reports of its jobs" in client.get(address).text
    client.post(address, {"post": "yes"})

    assert "grandma" not in stored(finished)


def test_withdrawal_stops_the_chunk_that_is_running(private, mfcc_study):
    mfcc_study(unsplit=True)
    JobWorker("planner").run_chunk()
    running = claim_chunk("busy")

    withdraw(private)

    assert not running.while_claimed().exists()
    assert claim_chunk("next").action == "plan"


def test_features_computed_during_a_withdrawal_are_not_kept(dataset, private, settings, tmp_path):
    entry = entries_of(held_items(dataset).filter(household=private))[0]
    settings.MEDIA_ROOT = tmp_path

    stored_features(entry, "key", lambda: withdraw(private) or {})

    assert not Feature.objects.exists() and not list(tmp_path.rglob("*.npz"))


def test_an_upgrade_remembers_sides_and_fits_and_keeps_sound_reports(transactional_db, dataset, finished, read):
    version = ModelVersion.objects.create(kind="judge", servable=True, calibrated=True, spec={}, digest="seen")
    policy = ThresholdPolicy.objects.create(kind="judge", name="any", caps={})
    point = version.points.create(policy=policy, values={}, plain={}, proven=True)
    Job.objects.create(kind="learn", state="done", dataset=dataset, candidate=point)
    outdated = Job.objects.create(kind="judge", state="done", dataset=dataset, size=91, report=finished.report)
    newest = MigrationExecutor(connection).loader.graph.leaf_nodes()

    MigrationExecutor(connection).migrate([("evaluation", "0001_initial")])
    MigrationExecutor(connection).migrate(newest)

    sides = dict(dataset.items.values_list("household", "side"))
    assert dict(Placement.objects.values_list("household", "side")) == sides
    assert {row.household_id for row in FittedOn.objects.all()} == {key for key in sides if sides[key] == "dev"}
    assert "grandma" in read(finished) and "grandma" not in read(outdated)
