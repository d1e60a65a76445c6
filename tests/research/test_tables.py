from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buddybird import read_labels
from buddybird.common.spelling import word_key
from buddybird.corpus.meanings import Legend, label_for
from buddybird.corpus.tables import write_audacity, write_raven
from buddybird.manifests import seconds_in

RAVEN = (
    "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tAvg Power Density (dB FS/Hz)\tAnnotation\n"
    "1\tWaveform 1\t1\t1.250\t2.500\t200.0\t\t안녕\n"
    "1\tSpectrogram 1\t1\t1.250\t2.500\t200.0\t-75.8\t안녕\n"
    "2\tSpectrogram 1\t1\t70.000\t70.000\t200.0\t-70.1\tperson: hi\n"
)
AUDACITY = "1.250000\t2.500000\t안녕\n\\\t200.000000\t4000.000000\n70.000000\t70.000000\tperson: hi\n"


def stretches(path):
    return [(label.start, label.end, label.text) for label in read_labels(path)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (RAVEN, "utf-8"),
        (RAVEN.replace("\n", "\r\n"), "cp949"),
        (RAVEN.replace(".", ","), "utf-8-sig"),
        (RAVEN.replace("\n", "\t\n"), "utf-16"),
        (RAVEN.replace("Annotation", "Species"), "utf-8"),
        (RAVEN.replace("Annotation", "What Kiwi said"), "utf-8"),
        (RAVEN.replace("Annotation", "Word\tSpeaker").replace("person: hi", "hi\tperson"), "utf-8"),
        (RAVEN.replace("Annotation", "Annotation\tNotes").replace("안녕\n", '안녕\t"loud" and clear\n'), "utf-8"),
        (RAVEN.replace(".", ",").replace("\t", ";"), "utf-8"),
        (RAVEN + RAVEN, "utf-8"),
        (RAVEN.replace("Waveform 1", '"Waveform\t1"').replace("안녕", '"안녕"'), "utf-8"),
        (AUDACITY, "utf-8"),
        (AUDACITY.replace(".", ",").replace("\n", "\r\n"), "utf-8-sig"),
        (AUDACITY.replace("70.000000\t70.000000", "70").replace("\n", "\r"), "cp949"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(write, text, encoding):
    assert stretches(write("t.txt", text, encoding)) == [(1.25, 2.5, "안녕"), (70, 70, "person: hi")]


@pytest.mark.parametrize("text", ["1270.5", "1270,5", "1,270.50", "1.270,5", "1\u00a0270,5", "21:10.5", "0:21:10,5 s"])
def test_a_time_as_people_write_it(text):
    assert seconds_in(text) == 1270.5


@pytest.mark.parametrize("offset", ["File Offset (s)", "File Offset"])
def test_times_in_a_table_of_several_recordings_are_within_each(write, offset):
    header = f"Begin Time (s)\tEnd Time (s)\tBegin File\t{offset}\tLabel\n"
    labels = read_labels(write("t.txt", header + "1\t2\ta.wav\t1\thi\n301\t302.5\tb.wav\t1\thi\n"))

    assert [(each.file, each.start, each.end) for each in labels] == [("a.wav", 1, 2), ("b.wav", 1, 2.5)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Dear diary\n", "neither a Raven table"),
        (AUDACITY + "soon\t80\thi\n", "line 4, 'soon' is no time"),
        (RAVEN.replace("70.000\t70.000", "70\t60"), "line 4, it ends at 60"),
        (RAVEN.replace("70.000\t70.000", "nan\tinf"), "is no time"),
        ("Begin Time (s)\tEnd Time (s)\tBegin File\n1\t2\ta.wav\n301\t302\tb.wav\n", "File Offset"),
        ("Begin Time (s)\tEnd Time (s)\tOne\tOther\n1\t2\thi\tho\n", "one or other"),
    ],
)
def test_an_unreadable_table_names_the_cause(write, text, cause):
    with pytest.raises(ValueError, match=cause):
        read_labels(write("t.txt", text))


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Pretty-Bird", {"kind": "mimic", "word": "Pretty-Bird"}),
        ("call", {"kind": "mimic", "word": "call"}),
        ("사람： 안녕", {"kind": "human", "word": "안녕"}),
        ("Non speech", {"kind": "non_speech"}),
        ("bird: squawk", {"kind": "non_speech"}),
        ("noise: door", {"kind": "noise", "note": "door"}),
        ("?", {"kind": "unsure"}),
        ("Mum: hello", {"kind": "human", "word": "hello"}),
    ],
)
def test_what_a_label_means(text, meaning):
    assert Legend({"pretty bird", "call"}, {"mum": {"kind": "human"}}).meaning(text) == meaning


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("=+@'\":;,\t 1a안", min_size=1).filter(lambda text: word_key(text).isalnum()), st.booleans())
def test_any_word_that_is_written_reads_back(tmp_path_factory, word, sure):
    labels, path = [(1.5, 2.25, label_for(word, sure=sure), 0.9)], tmp_path_factory.getbasetemp() / "t.txt"
    for lines in (write_audacity(labels), write_raven([(Path("a.wav"), 9, []), (Path("b.wav"), 9, labels)])):
        path.write_text("\n".join(lines), "utf-8")

        [(start, end, text)] = stretches(path)

        meaning = Legend({word_key(word)}, {}).meaning(text)
        assert (start, end, meaning["kind"]) == (1.5, 2.25, "mimic" if sure else "unsure")
        assert word_key(meaning["word"]) == word_key(word) and text[0] not in "=+-@"
