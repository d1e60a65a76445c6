from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from buddybird.households.models import Clip
from buddybird.labelling.labels import add_label
from buddybird.pipeline.models import Heartbeat
from buddybird.registry.models import Deployment
from buddybird.review.models import Comparison, QueueItem
from buddybird.staff.agreement import Share


@pytest.fixture
def overview(staff_client):
    Heartbeat.objects.create(worker="test", seen_at=timezone.now())
    return lambda: staff_client.get("/admin/").context


@pytest.fixture
def arrive(bird):
    def add(count, outcome, hours_ago=0.0):
        when = timezone.now() - timedelta(hours=hours_ago)
        fields = {"household": bird.household, "bird": bird, "duration": 1, "status": "done", "created_at": when}
        Clip.objects.bulk_create(Clip(outcome=outcome, **fields) for _ in range(count))

    return add


def rates(context):
    return {rate.name: (rate.share.count, rate.share.total) for rate in context["rates"] if rate.share.total}


def test_rates_use_the_random_share_and_agreement_uses_both(overview, judged):
    add_label(clip=judged(0.9), kind="mimic", word="안녕")
    add_label(clip=judged(0.9), kind="mimic", word="안녕하세요")  # It has said 안녕 too.
    add_label(clip=judged(0.1), kind="mimic", word="안녕")
    add_label(clip=judged(0.1), kind="mimic", word="never taught")
    add_label(clip=judged(0.9), kind="non_speech")
    add_label(clip=judged(gate=0.1), kind="human")
    add_label(clip=judged(0.9), kind="unsure")
    QueueItem.objects.update(drawn_at=timezone.now())
    add_label(clip=judged(0.9), kind="human")

    context = overview()

    assert rates(context) == {
        "Praise that is right": (2, 3),
        "Mimics recognised": (2, 3),
        "People who are praised": (0, 1),
        "Parrots that pass the gate": (5, 5),
        "People who pass the gate": (0, 1),
        "Non-speech that is praised": (1, 1),
        "Mimics praised as another word": (0, 4),
    }
    tables = {heading: rows[0][1:] for heading, rows in context["tables"]}
    assert tables == {
        "By word": (Share(1, 3), Share(1, 4)),
        "By species": (Share(4, 6), Share(4, 7)),
        "By gate version": (Share(6, 6), Share(6, 7)),
        "By judge version": (Share(3, 5), Share(3, 6)),
    }
    assert context["flags"] == ["Non-speech that is praised: 100.0%, above the cap of 1.0%."]


def test_a_new_version_does_not_answer_for_the_old_ones_clips(overview, judged):
    add_label(clip=judged(0.9), kind="human")
    QueueItem.objects.update(drawn_at=timezone.now())

    Deployment.objects.filter(kind="gate").update(since=timezone.now())

    assert rates(overview()) == {}


@pytest.mark.parametrize(
    ("history", "warning"),
    [
        ([(30, "no_mimic", 5), (30, "not_parrot", 1)], "No parrot has been heard for 5\xa0hours"),
        ([(1, "not_parrot", 4), (30, "not_parrot", 0)], "No parrot has been heard for 4\xa0hours"),
        ([(30, "no_mimic", 13)], "No clip has arrived for 13\xa0hours"),
        ([(1, "pending", 0.5)], "A clip has waited 30\xa0minutes"),
        ([(500, "no_mimic", 1), (400, "no_mimic", 0), (100, "mimic", 0)], "“mimic” went from 0% to 20%"),
        ([(30, "no_mimic", 5), (3, "not_parrot", 1)], None),
        ([(3, "mimic", 1), (250, "mimic", 0), (250, "no_mimic", 0)], None),
        ([], None),
    ],
)
def test_drift_is_flagged_and_a_quiet_night_is_not(overview, arrive, history, warning):
    for batch in history:
        arrive(*batch)

    flags = overview()["flags"]

    assert warning in " ".join(flags) if warning else flags == []


def test_it_says_when_no_worker_is_alive(staff_client):
    assert "No worker is judging clips." in staff_client.get("/admin/").text


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 500), st.integers(1, 500))
def test_intervals_are_wilsons(count, others):
    expected = binomtest(count, count + others).proportion_ci(method="wilson")

    assert Share(count, count + others).interval == pytest.approx([100 * end for end in expected], abs=0.01)


def test_a_label_of_one_utterance_faults_only_the_praise_that_it_denies(conversation):
    add_label(clip=conversation, kind="human", start=0.2, end=0.8)
    add_label(clip=conversation, kind="mimic", word="안녕하세요", start=2.0, end=2.9)
    assert Comparison.objects.values_list("kind", "recognised", "wrongly_praised").get() == ("mimic", True, False)

    add_label(clip=conversation, kind="human", start=1.1, end=1.7)
    assert Comparison.objects.values_list("kind", "recognised", "wrongly_praised").get() == ("mimic", True, True)
