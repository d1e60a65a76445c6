"""The real engine on long recordings: the command's figures, the dashboard's, and a cap on false matches an hour."""

import csv
import io
import json
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from buddybird.corpus.reading import read_corpus
from buddybird.engine.folders import enrol_recordings
from buddybird.fitting.parallel import using_cores
from buddybird.registry.models import ThresholdPolicy
from evaluation.datasets.importing import import_manifests
from evaluation.models import Job
from evaluation.study.evaluate import evaluate, evaluate_engine
from evaluation.study.report import as_json, find_table


@pytest.fixture(scope="module")
def measured(scenes):
    return evaluate(scenes / "test.csv")


@pytest.mark.parametrize("confirmed", [0, 1])
def test_the_detections_are_those_of_judge(scenes, measured, engine, confirmed):
    corpus = read_corpus(scenes / "test.csv")
    folders = {"reference": {}, "mimic": {}}
    for entry in (entry for entry in corpus.entries if entry.kind in folders):
        if len(known := folders[entry.kind].setdefault(entry.word, {})) < confirmed or entry.kind == "reference":
            known[entry.file] = entry.load()

    verdict = engine.listen(corpus.recordings[0].blocks(), enrol_recordings(engine, *folders.values(), {}, print))

    ours = measured.runs[0].scores["detections"]
    ours = ours[ours["confirmed"] == confirmed]
    theirs = [*verdict.matches, *verdict.maybes]
    assert theirs and [(measured.trials.words[each["word"]], each["start"], each["end"]) for each in ours] == [
        (each.word, each.start, each.end) for each in theirs
    ]
    assert ours["score"] == pytest.approx([each.score for each in theirs])


def test_python_gets_frames_of_what_is_printed(measured):
    recall = measured.summary()["recall"]

    assert str(measured).startswith(f"The engine finds {recall:.1%} [")
    assert measured.to_frame().loc["Words found"].iloc[0][["value", "cases"]].tolist() == [recall, 4]
    assert measured.to_frame("detections").query("decision == 'match'")["right"].sum() == 4 * recall
    with pytest.raises(ValueError, match="events/learning"):
        measured.to_frame("learning")


def test_other_processes_give_the_same_figures(scenes, measured, engine):
    corpus = read_corpus(scenes / "test.csv")
    twice = [*corpus.recordings, replace(corpus.recordings[0], name="again")]

    with using_cores(2):
        spread = evaluate_engine(corpus.entries, engine, recordings=twice, learning_curve=False)

    assert spread.summary() == pytest.approx(measured.summary(), nan_ok=True)
    assert list(spread.trial_rows()) == list(measured.trial_rows())


def test_the_command_measures_a_saved_model_and_writes_its_files(scenes, measured, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    measured.save("kept.buddybird")
    files = ["--report", "report.json", "--curve", "curve.svg", "--events", "events.csv", "--no-learning-curve"]

    call_command("evaluate", scenes / "test.csv", "--model", "kept.buddybird", *files, stdout=io.StringIO())

    report = json.loads((tmp_path / "report.json").read_bytes())["report"]
    assert find_table(report, "events") == as_json(find_table(measured.report(), "events"))
    assert not find_table(report, "events/learning") and "as served" in (tmp_path / "curve.svg").read_text()
    rows = csv.DictReader(io.StringIO((tmp_path / "events.csv").read_text("utf-8-sig")))
    assert [row["decision"] for row in rows] == [row["decision"] for row in measured.event_rows()]
    with pytest.raises(CommandError, match="would overwrite"):
        call_command("evaluate", scenes / "test.csv", "--model", "kept.buddybird", "--report", "kept.buddybird")


def test_a_cap_an_hour_raises_the_thresholds_and_bars_a_candidate_that_breaks_it(
    scenes, measured, live, client, staff, run_jobs
):
    dataset = import_manifests(scenes / "dev.csv", scenes / "test.csv").dataset
    client.force_login(staff)
    caps = {"non_speech": 1, "wrong_word": 3, "false_matches_an_hour": 2}
    client.post(reverse("admin:registry_thresholdpolicy_add"), {"kind": "judge", "name": "quiet", **caps})
    policy = ThresholdPolicy.objects.get(name="quiet")
    # With no labels there, each match on the dev side is false.
    dataset.recordings.filter(side="dev").update(annotations=[])
    form = {"dataset": dataset.pk, "version": live.judge.version.pk, "policy": policy.pk}

    address = client.post(reverse("admin:evaluation_job_start", args=["compare"]), form).url
    run_jobs(job := Job.objects.get())

    rises = [job.candidate.values[key] - value for key, value in live.judge_point.values.items()]
    assert min(rises) > 0 and max(rises) == pytest.approx(min(rises)) and not job.candidate.proven
    for name in ("events", "events/word"):
        ours, alone = find_table(job.report, name + "/live" * (name != "events")), find_table(measured.report(), name)
        assert [row[-1] for row in ours["rows"]] == [row[-1] for row in alone["rows"]]
    assert job.findings["over_cap"] is False and find_table(job.report, "events/learning")
    page = client.get(address).text
    assert "allows 2 false matches an hour. The candidate makes 0.00" in page and f"with {live.judge_point}." in page

    dataset.recordings.update(annotations=[])
    dataset.items.exclude(kind="reference").delete()
    job.candidate.__class__.objects.filter(pk=job.candidate.pk).update(values=live.judge_point.values)
    client.post(reverse("admin:evaluation_job_start", args=["compare"]), form)
    run_jobs(job := Job.objects.latest("id"))

    assert job.findings["over_cap"] is True
    answer = client.post(reverse("admin:evaluation_job_promote", args=[job.pk]), {"reason": "Please."}, follow=True)
    assert "more false matches an hour than the policy allows" in answer.text
