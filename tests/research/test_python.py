import json
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pytest
import soxr

import buddybird
from buddybird.audio.decode import to_wav
from tests.numerics.homes import in_a_room, parrot, pause, said

ROOT = Path(__file__).parents[2]
matplotlib.use("Agg")


@pytest.fixture(scope="module")
def detector():
    return buddybird.Detector({"Pretty Bird": [said("pretty bird", take) for take in (1, 2)]})


@pytest.fixture(scope="module")
def sound():
    return np.concatenate([pause(7), in_a_room(parrot("pretty bird")), pause(1)])


def test_importing_loads_nothing_and_using_it_needs_no_django():
    script = (
        "import sys, buddybird; assert 'numpy' not in sys.modules\n"
        "[getattr(buddybird, name) for name in buddybird.__all__]\n"
        "print(*{'django', 'torch', 'pandas', 'matplotlib'} & set(sys.modules))"
    )

    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"


def test_arrays_as_other_libraries_give_them(detector, sound):
    fast = (soxr.resample(sound, 16_000, 44_100) * 32767).astype(np.int16)
    stereo = np.stack([0 * fast, fast])

    results = [detector.detect(sound), detector.detect(stereo, 44_100), detector.detect(stereo.T, 44_100)]

    for found in results:
        [match] = found.matches
        assert (match.word, match.start) == ("Pretty Bird", pytest.approx(7.3, abs=0.2))
        assert found.seconds == pytest.approx(len(sound) / 16_000, abs=0.001)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([], "too short"),
        (np.full(16_000, np.nan), "not finite"),
        (np.zeros((100, 16_000)), "up to 8 channels"),
        (b"RIFF", "Give a file"),
        ("nowhere.wav", "No such file"),
    ],
)
def test_bad_audio_is_named(detector, given, cause):
    with pytest.raises(ValueError, match=cause):
        detector.detect(given)


def test_results_become_a_frame_and_a_picture(detector, sound):
    found, nothing = detector.detect(sound), detector.detect(pause(1))
    [match] = found.matches

    frame, ax = found.to_frame(), found.plot(5)

    assert frame[["word", "decision", "end"]].values.tolist() == [["Pretty Bird", "match", match.end]]
    assert nothing.to_frame().dtypes.equals(frame.dtypes)
    picture = ax.images[0].get_array()
    loudest = 5 + picture.max(axis=0).argmax() / picture.shape[1] * (found.seconds - 5)
    assert ax.patches[0].get_x() == match.start < loudest < match.end


def test_the_example_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    names = {}

    for cell in json.loads((ROOT / "examples/find_words.ipynb").read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)

    matches, figures = names["found"].matches, names["evaluation"].summary()
    assert matches[0].word == "pretty bird" and matches[0].start > 5
    assert (figures["recall"], figures["false_matches_an_hour"]) == (len(matches) / 2, 0)


def test_the_example_in_the_docs_runs(tmp_path, monkeypatch, capsys, sound):
    (words := tmp_path / "homes/kim/references/pretty bird").mkdir(parents=True)
    (words / "1.wav").write_bytes(to_wav(said("pretty bird", 1)))
    (words / "2.wav").write_bytes(to_wav(said("pretty bird", 2)))
    (tmp_path / "homes/kim/monday.wav").write_bytes(to_wav(sound))
    (tmp_path / "homes/kim/monday.txt").write_text("7\t9\tpretty bird\n")
    monkeypatch.chdir(tmp_path)

    exec((ROOT / "docs/python.md").read_text("utf-8").split("```")[1].removeprefix("python"), {})

    match, false_matches = capsys.readouterr().out.splitlines()
    assert match.startswith("pretty bird 7.") and false_matches == "0.0"
