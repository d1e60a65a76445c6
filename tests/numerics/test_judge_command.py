import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from buddybird import read_corpus, read_labels, save_model
from buddybird.audio.decode import to_wav
from buddybird.engine.defaults import default_engine, new_judge, shipped_gate
from buddybird.engine.saved import SavedModel
from buddybird.fitting.fitted import Thresholds
from tests.numerics.homes import in_a_room, parrot, pause, said


@pytest.fixture
def folder(tmp_path):
    def write(name, samples):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(to_wav(samples))

    for take in (1, 2):
        write(f"words/Pretty Bird/{take}.wav", said("pretty bird", take))
        write(f"confirmed/pretty-bird/{take}.wav", in_a_room(parrot("pretty bird", take + 1)))
    write("people/talk.wav", in_a_room(said("사랑해"), pause(0.4), said("buenos días")))
    write("day/morning/long.wav", np.concatenate([pause(70), in_a_room(parrot("pretty bird")), pause(5)]))
    write("day/owner.wav", in_a_room(said("pretty bird")))
    for name in ("words/Pretty Bird/notes.txt", "day/notes.txt"):
        (tmp_path / name).write_text("not a recording")
    return tmp_path


def judge(folder, *arguments, out=None):
    out, err = out or io.StringIO(), io.StringIO()
    call_command("judge", "--references", str(folder / "words"), *map(str, arguments), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def test_a_folder_of_long_recordings_with_all_that_is_known_of_the_household(folder):
    known = ["--confirmed", folder / "confirmed", "--people", folder / "people"]
    out, err = judge(folder, *known, "--format", "json", folder / "day")
    bird, owner = map(json.loads, out.splitlines())
    [match] = bird["matches"]
    assert (match["word"], bird["maybes"], bird["reason"]) == ("Pretty Bird", [], None)
    assert match["start"] == pytest.approx(70.3, abs=0.2)
    assert (owner["outcome"], owner["reason"]["code"], owner["word"]) == ("not_parrot", "person", None)
    assert "notes.txt is left out" in err


def test_text_gives_each_utterance_a_time_and_each_miss_a_reason(folder):
    outcome, utterance, owner = judge(folder, folder / "day")[0].splitlines()
    assert outcome.endswith("long.wav: mimic")
    assert utterance.startswith("  0:01:10.")
    assert "a person seems to have said it" in owner


def test_it_goes_on_past_a_bad_file(folder):
    out = io.StringIO()
    with pytest.raises(CommandError, match="1 of 2"):
        judge(folder, "--word", "pretty bird", "--json", folder / "missing.wav", folder / "day/morning", out=out)
    missing, mimic = map(json.loads, out.getvalue().splitlines())
    assert "No such file" in missing["error"]
    assert mimic["outcome"] == "mimic"


@pytest.mark.parametrize("style", ["raven", "audacity", "csv", "one raven table"])
def test_what_it_writes_reads_back(folder, style):
    day = folder / "day"
    if style == "csv":
        (source := folder / "found.csv").write_text(out := judge(folder, "--format", "csv", day)[0], "utf-8")
        assert [row["decision"] for row in csv.DictReader(io.StringIO(out))] == ["match"]
    elif style == "one raven table":
        out = judge(folder, "--format", "raven", day / "owner.wav", day / "morning")[0]
        ((source := day) / "all.txt").write_text(out, "utf-8")
        assert float(out.splitlines()[1].split("\t")[3]) > read_labels(day / "all.txt")[0].start + 1
    else:
        judge(folder, "--format", style, "--output", source := day, day)
        with pytest.raises(CommandError, match="exists"):
            judge(folder, "--format", style, "--output", day, day)
    (folder / "words/Pretty Bird/notes.txt").unlink()
    (folder / "words").rename(day / "references")

    long, *silent = read_corpus(source).recordings

    [label] = long.annotations
    assert (label.kind, label.word, label.start) == ("mimic", "Pretty Bird", pytest.approx(70.3, abs=0.2))
    assert [each.annotations for each in silent] == ([()] if style in ("raven", "audacity") else [])


def test_a_saved_model_judges_with_its_own_thresholds(folder):
    engine = default_engine(shipped_gate(), new_judge())
    deaf = Thresholds(dict.fromkeys(engine.gate_thresholds.values, 2.0), engine.gate_thresholds.plain, True)
    save_model(folder / "same.buddybird", SavedModel(engine))
    save_model(folder / "deaf.buddybird", SavedModel(replace(engine, gate_thresholds=deaf)))

    plain, same, strict = (
        json.loads(judge(folder, *options, "--json", folder / "day/morning")[0])
        for options in ([], ["--model", folder / "same.buddybird"], ["--model", folder / "deaf.buddybird"])
    )

    assert same == plain and len(same["matches"]) == 1 and not strict["matches"]


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--word", "hello", "no folder for 'hello'"),
        ("--confirmed", "nowhere", "not a folder"),
        ("--people", "nowhere", "not a folder"),
        ("--model", __file__, "not a BuddyBird model"),
        ("--format", "audacity", "give --output DIR"),
        ("--output", "tables", "--output is for --format raven or audacity"),
    ],
)
def test_a_wrong_option_is_named(folder, option, value, cause):
    with pytest.raises(CommandError, match=cause):
        judge(folder, option, value, folder / "day")
