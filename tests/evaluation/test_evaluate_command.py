import csv
import io

import librosa
import numpy as np
import pytest
from django.core.management import CommandError, call_command

from buddybird.encoders.encoder import Encoder
from buddybird.encoders.features import ClipFeatures
from buddybird.engine.folders import enrol_recordings
from buddybird.manifests import read_examples, write_manifest
from judging.published import published_frames


def evaluate(manifest, tmp_path, *options):
    out = io.StringIO()
    call_command("evaluate", manifest, "--trials", tmp_path / "trials.csv", *options, stdout=out)
    with (tmp_path / "trials.csv").open(encoding="utf-8") as file:
        return out.getvalue(), {(row["file"], row["word"], row["references"]): row for row in csv.DictReader(file)}


def test_the_published_recipe_scores_as_librosa_does(manifest, tmp_path):
    entries, mfcc = read_examples(manifest), Encoder.named("mfcc")
    clip = next(entry for entry in entries if entry.kind == "mimic")
    others = [e for e in entries if (e.kind, e.word) == ("reference", clip.word) and e.household != clip.household]

    def score(reference):
        cost = (
            1
            - published_frames(ClipFeatures(reference.load()), mfcc)
            @ published_frames(ClipFeatures(clip.load()), mfcc).T
        )
        total, path = librosa.sequence.dtw(C=cost.astype(float), subseq=True)
        return -total[-1].min() / len(path)

    report, trials = evaluate(manifest, tmp_path, "--recipe", "published", "--encoder", "mfcc")

    row = trials[clip.file, clip.word, "pooled"]
    assert float(row["score"]) == pytest.approx(np.mean([score(reference) for reference in others]), abs=1e-3)
    assert (row["accepted"], row["gate_score"], row["gate_passed"]) == ("", "", "")
    assert len(trials) == sum(entry.kind != "reference" for entry in entries) * 3 * 2
    assert "This dataset is simulated" in report and "mfcc:0, full" in report
    assert "too few cases" in report and "nan" not in report.split()


def test_an_evaluated_figure_is_the_served_one(manifest, tmp_path, engine):
    entries = read_examples(manifest)
    entries = [entry for entry in entries if entry.household in (entries[0].household, entries[-1].household)]
    (manifest := manifest.with_name("two households.csv")).write_bytes(write_manifest(entries))
    references, recognised = {}, 0
    for entry in (entry for entry in entries if entry.kind == "reference"):
        references.setdefault(entry.household, {})[entry.word] = {entry.file: entry.load()}
    enrolled = {home: enrol_recordings(engine, words, {}, {}, print) for home, words in references.items()}

    report, trials = evaluate(manifest, tmp_path)

    for clip in (entry for entry in entries if entry.kind == "mimic"):
        verdict = engine.assess(clip.load(), enrolled[clip.household], clip.word)
        row = trials[clip.file, clip.word, "own"]
        assert float(row["gate_score"]) == pytest.approx(verdict.gate_score)
        if verdict.outcome not in ("mimic", "maybe"):  # An utterance overrules the gate.
            assert (row["gate_passed"] == "0") == (verdict.outcome == "not_parrot")
        recognised += verdict.outcome == "mimic"
        # A trial asks the judge alone, about the whole clip.
        encoded = engine.judge.encode_clip(engine.features(clip.load()))
        tried = engine.judge.match(encoded, enrolled[clip.household].words, engine.judge_thresholds, named=True)
        [own] = (each for each in tried if each.word == clip.word)
        assert (float(row["score"]), row["accepted"]) == (pytest.approx(own.score), str(int(own.decision == "match")))
    assert recognised
    assert next(line for line in report.splitlines() if "word named  " in line).endswith(f" {recognised}/12")
    assert next(line for line in report.splitlines() if line.startswith("Words found  ")).endswith("/12")
    assert len({file for file, *_rest in trials}) == 24


def test_bad_audio_is_refused_by_line_before_any_model_runs(tmp_path):
    (tmp_path / "a.wav").write_text("no sound")
    (tmp_path / "m.csv").write_text("file,household,kind\na.wav,h,noise\n")

    with pytest.raises(CommandError, match=r"line 2: a\.wav"):
        call_command("evaluate", tmp_path / "m.csv")


def test_the_trials_file_never_overwrites_the_manifest(manifest):
    with pytest.raises(CommandError, match="would overwrite"):
        call_command("evaluate", manifest, "--trials", manifest)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--exclude-species", "dodo"], "The species are: simulated"),
        (["--save", "ours.buddybird"], "needs --fit"),
        (["--model", "ours.buddybird", "--encoder", "mfcc"], "measured as it is"),
        (["--model", "no such file"], "cannot be read"),
        (["--recipe", "published", "--curve", "curve.svg"], "no events or curves"),
        (["--report", "no such folder/report.csv"], "Cannot write"),
        (["--processes", "0"], "at least 1"),
    ],
)
def test_options_that_cannot_be_followed_are_refused(manifest, options, message):
    with pytest.raises(CommandError, match=message):
        call_command("evaluate", manifest, *options)
