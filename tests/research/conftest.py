import numpy as np
import pytest

from buddybird.audio.decode import SAMPLE_RATE, to_wav

HEADER = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\tAnnotation\n"


@pytest.fixture
def write(tmp_path):
    """Text is saved as it is. A number is that many seconds of noise, which differs from file to file."""

    def save(name, content, encoding="utf-8"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_bytes(content.encode(encoding))
        else:
            rng = np.random.default_rng(list(name.encode()))
            path.write_bytes(to_wav(rng.uniform(-0.5, 0.5, round(content * SAMPLE_RATE)).astype(np.float32)))
        return path

    return save


@pytest.fixture
def homes(write, tmp_path):
    """Two households: one labelled in Raven, and one in Audacity."""
    labels = [
        (1, 2, "안녕"),
        (10, 11.5, "person: 안녕"),
        (20, 21, "squawk"),
        (30, 40, "unsure"),
        (65, 66, "mimic: bye"),
    ]
    rows = [
        f"{number}\t{view} 1\t1\t{start}\t{end}\t200.0\t4000.0\t{text}\n"
        for number, (start, end, text) in enumerate(labels, 1)
        for view in ("Waveform", "Spectrogram")
    ]
    write("homes/김씨네/monday.Table.1.selections.txt", HEADER + "".join(rows))
    write("homes/김씨네/monday.wav", 70)
    write("homes/김씨네/references/안녕/1.wav", 0.5)
    write("homes/lee/day 1/talk.txt", "0.5\t1.5\treference: hello\n3\t4\tHello!\n6\t6\thello\n")
    write("homes/lee/day 1/talk.wav", 8)
    write("homes/lee/quiet.txt", "")
    write("homes/lee/quiet.wav", 3)
    write("homes/households.csv", "household,species,individual,simulated\n김씨네,african_grey,Kiwi,yes\n")
    write("homes/README.txt", "Recorded in May.\n")
    return tmp_path / "homes"
