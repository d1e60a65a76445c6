import csv
import html
import io
import re

import pytest
from django.urls import reverse

from buddybird.registry.models import ThresholdPolicy
from evaluation.demo import start_demo_job
from evaluation.jobs.kinds import KINDS
from evaluation.jobs.queue import close_job
from evaluation.models import Item, Job


def url(name, *args):
    return reverse(f"admin:evaluation_{name}", args=args)


@pytest.fixture
def researcher(client, member):
    client.force_login(member("Researchers"))
    return client


def test_a_researcher_starts_a_study_and_follows_every_link_of_its_report(researcher, dataset, run_jobs):
    Item.objects.filter(word="pretty bird").update(word="=<b>$x$")
    form = {"dataset": dataset.pk, "encoders": "MFCC", "unsplit": "on"}

    address = researcher.post(url("job_start", "judge"), form).url
    assert researcher.get(address.replace("change/", "progress/")).json() == {
        "open": True,
        "percent": 0,
        "text": "waiting",
    }
    run_jobs()

    page = researcher.get(address).text
    assert re.search(r'"finding">Adopt mfcc:0, whose pooled 4b is 0\.\d+ \[', page)
    assert "Adopt mfcc:0." in page and "=&lt;b&gt;$x$" in page and "<b>" not in page
    links = set(re.findall(r'"(/admin/evaluation/job/\d+/(?:chart|clips|report)[^"]*)"', page))
    answers = {link.split("/", 5)[5]: researcher.get(link) for link in links}
    assert {answer.status_code for answer in answers.values()} == {200}
    assert sum(b"<svg" in answer.content for name, answer in answers.items() if "chart" in name) == 4
    assert all("<audio" in answer.text for name, answer in answers.items() if "clips" in name)
    rows = list(csv.DictReader(io.StringIO(answers["report.csv"].content.decode("utf-8-sig"))))
    pooled = next(block for block in answers["report.json"].json()["report"] if block.get("name") == "pooled")
    assert next(float(row["value"]) for row in rows if row["table"] == "pooled") == pooled["rows"][0][1]["value"]
    assert "'=<b>$x$" in {row["row"] for row in rows}
    assert researcher.get(url("job_chart", Job.objects.get().pk, 0)).status_code == 404


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"encoders": "whisper"}, "Unknown encoder"),
        ({"encoders": "whisper-base:2-9"}, "has layers 0 to 6"),
        ({"encoders": "mfcc", "without_species": "dodo"}, "species are: simulated"),
    ],
)
def test_a_mistyped_study_is_not_started(researcher, dataset, form, message):
    assert message in researcher.post(url("job_start", "judge"), {"dataset": dataset.pk, **form}).text
    assert not Job.objects.exists()


def test_every_kind_has_its_form_and_one_action_asks_for_the_studys_gate(researcher, dataset, live):
    assert {researcher.get(url("job_start", name)).status_code for name, kind in KINDS.items() if kind.form} == {200}
    assert researcher.post(url("job_start", "promote")).status_code == 404

    researcher.post(url("job_start", "perch"), {"dataset": dataset.pk})

    r2 = ThresholdPolicy.objects.get(name="R2").pk
    assert Job.objects.get().params == {"embedder": "perch-onnx", "recipe": "published", "policy": r2}


@pytest.mark.parametrize(
    ("group", "allowed"),
    [
        ("Researchers", {"read": 200, "start": 200, "cancel": 302, "freeze": 200}),
        ("Promoters", {"read": 200, "promote": 302, "shadow": 302, "roll back": 302, "judge again": 302}),
        ("Reviewers", {}),
    ],
)
def test_each_group_may_do_its_own_part_alone(client, member, live, group, allowed):
    client.force_login(member(group))
    job = Job.objects.create(kind="compare", candidate=live.judge_point)
    answers = {
        "read": client.get(url("job_change", job.pk)),
        "start": client.post(url("job_start", "judge")),
        "cancel": client.post(url("job_cancel", job.pk)),
        "freeze": client.post(url("dataset_add")),
        "promote": client.post(url("job_promote", job.pk)),
        "shadow": client.post(url("job_shadow", job.pk)),
        "roll back": client.post(url("livemodel_roll_back", live.judge_point.pk)),
        "judge again": client.post(url("livemodel_judge_again")),
    }

    assert {action: answer.status_code for action, answer in answers.items()} == dict.fromkeys(answers, 403) | allowed


def test_staff_add_a_policy_in_percent(researcher):
    add = reverse("admin:registry_thresholdpolicy_add")

    assert "other kind" in researcher.post(add, {"kind": "gate", "name": "x", "human": 1, "wrong_word": 1}).text
    researcher.post(add, {"kind": "gate", "name": "careful", "human": 0.7})

    assert list(ThresholdPolicy.objects.values_list("name", "caps")) == [("careful", {"human": 0.007})]
    assert "already exists" in researcher.post(add, {"kind": "gate", "name": "careful", "human": 1}).text


def test_no_cap_is_taken_or_shown_that_a_judge_would_not_keep(researcher):
    form = {"kind": "judge", "name": "loose", "non_speech": 5, "wrong_word": 3}

    assert "At most 1:" in researcher.post(reverse("admin:registry_thresholdpolicy_add"), form).text
    earlier = ThresholdPolicy.objects.create(kind="judge", name="loose", caps={"non_speech": 0.05})

    for page in (
        reverse("admin:registry_thresholdpolicy_changelist"),
        reverse("admin:registry_thresholdpolicy_change", args=[earlier.pk]),
    ):
        assert "non-speech 5% (a fitted judge holds it to 1%)" in researcher.get(page).text


def test_the_forms_offer_the_live_encoder_and_take_it(researcher, dataset, live):
    encoder = live.engine.judge.encoder
    study, learning = (researcher.get(url("job_start", kind)).context["form"] for kind in ("judge", "learn"))

    researcher.post(
        url("job_start", "learn"), {f.name: f.value() for f in learning} | {"dataset": dataset.pk, "scorer": "dtw"}
    )

    assert (study["encoders"].value(), Job.objects.get().params["encoder"]) == (encoder.frozen.title, encoder.title)


def test_a_cap_an_hour_is_not_tried_on_clips(researcher, dataset):
    policy = ThresholdPolicy.objects.create(kind="judge", name="quiet", caps={"false_matches_an_hour": 1})
    form = {"dataset": dataset.pk, "encoder": "mfcc", "scorer": "dtw", "policy": policy.pk}

    assert "takes long recordings" in researcher.post(url("job_start", "learn"), form).text


@pytest.mark.parametrize("state", ["failed", "cancelled"])
def test_a_job_that_ended_badly_runs_again_and_a_double_click_starts_one(researcher, dataset, state):
    form = {"dataset": dataset.pk, "encoders": "mfcc", "unsplit": "on"}
    [address] = {researcher.post(url("job_start", "judge"), form).url for _ in range(2)}
    again = url("job_run_again", (first := Job.objects.get()).pk)
    assert again not in researcher.get(address).text and researcher.post(again).url == address
    close_job(first, state)

    page = researcher.get(address).text
    researcher.post(again), researcher.post(again)

    second = Job.objects.exclude(pk=first.pk).get()
    assert again in page and (second.state, second.params, second.unsplit) == ("waiting", first.params, True)
    settings = researcher.get(html.unescape(re.search(r'href="([^"]+)">Change its settings', page)[1])).context["form"]
    assert [settings[name].value() for name in ("encoders", "with_live", "unsplit")] == ["mfcc:0", "", "True"]


def test_a_report_names_what_was_live_wherever_it_is_read(researcher, live):
    points = {"live_gate": live.gate_point, "live_judge": live.judge_point}
    job = Job.objects.create(kind="judge", state="done", params={"with_live": True}, **points)
    pages = [url("job_change", job.pk), f"{url('job_compare')}?job={job.pk}"]

    for address in (*pages, url("job_download", job.pk, "csv"), url("job_download", job.pk, "json")):
        assert f"was {live.gate_point}, with {live.judge_point}." in researcher.get(address).text


def test_the_demo_has_one_job_however_often_it_starts(live, manifest, monkeypatch):
    monkeypatch.setattr("evaluation.demo.MANIFEST", manifest)

    assert start_demo_job() == start_demo_job() == Job.objects.get()
