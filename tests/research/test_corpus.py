import gc
import pickle
import unicodedata

import numpy as np
import pytest

from buddybird import read_corpus
from buddybird.audio import excerpts
from buddybird.audio.decode import stream
from buddybird.audio.segment import Segment
from buddybird.corpus.reading import read_good_part

COLUMNS = "file,household,kind,word,start,end\n"


def labels(recording):
    return [(each.kind, each.word, each.start, each.end) for each in recording.annotations]


def test_a_folder_gives_clips_references_and_whole_recordings(homes, write):
    write("homes/lee/never labelled.wav", 1)
    write("homes/lee/quiet.aup3", "Audacity's project")

    corpus = read_corpus(homes)

    talk, quiet, monday = corpus.recordings
    assert [(r.household, r.seconds, r.counted_seconds) for r in corpus.recordings] == [
        ("lee", 8, 7),
        ("lee", 3, 3),
        ("김씨네", 70, 60),
    ]
    assert labels(monday) == [
        ("mimic", "안녕", 1, 2),
        ("human", "안녕", 10, 11.5),
        ("non_speech", "", 20, 21),
        ("unsure", "", 30, 40),
        ("mimic", "bye", 65, 66),
    ]
    assert (monday.species, monday.individual, monday.simulated, quiet.annotations) == (
        "african_grey",
        "Kiwi",
        True,
        (),
    )
    assert talk.annotations[-1].span == Segment(5, 7)
    assert [(e.kind, len(e.load())) for e in corpus.entries if e.household == "lee"] == [
        ("reference", 16000),
        ("mimic", 16000),
    ]
    assert "never labelled.wav" in corpus.notes[0]
    assert corpus.to_frame().kind.value_counts().to_dict()["mimic"] == 4


def test_stretches_are_the_files_own_samples_from_one_decoding(write, monkeypatch):
    whole = np.concatenate(list(stream(write("long.wav", 70))))
    rng, opened = np.random.default_rng(0), []
    times = [(start, start + length) for start, length in rng.uniform([0, 0.2], [69, 12], (60, 2)).round(3)]
    rows = "".join(f"long.wav,h,mimic,hi,{start},{end:.3f}\n" for start, end in times)
    monkeypatch.setattr(excerpts, "stream", lambda path: opened.append(path) or stream(path))

    entries = read_corpus(write("m.csv", COLUMNS + rows)).entries

    for entry, (start, end) in zip(entries, times, strict=True):
        assert np.array_equal(pickle.loads(pickle.dumps(entry)).load(), Segment(start, end).cut(whole))
    assert len(opened) == 1


def test_the_scratch_file_goes_with_its_entries(write, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    write("a.wav", 2)
    corpus = read_corpus(write("m.csv", COLUMNS + "a.wav,h,noise,,0,1\n"))
    assert len(list(tmp_path.glob("buddybird-*"))) == 1

    del corpus
    gc.collect()

    assert not list(tmp_path.glob("buddybird-*"))


def test_only_a_stretch_of_one_kind_and_a_clips_length_is_a_clip(write):
    write("a.wav", 70), write("tv.wav", 61)
    rows = [
        "mimic,hi,1,2",
        "human,,1.5,3",
        "human,,1.98,3",
        "noise,,2.5,4",
        "noise,,5,69",
        "mimic,ho,1,2",
        "human,,1:05,65",
    ]
    text = COLUMNS + "".join(f"a.wav,h,{row}\n" for row in rows) + "tv.wav,h,human,,,\n"

    corpus = read_corpus(write("m.csv", text))

    assert [entry.line for entry in corpus.entries] == [2, 4, 7]
    assert len({entry.file for entry in corpus.entries}) == 3
    assert (len(corpus.recordings[0].annotations), labels(corpus.recordings[1])) == (7, [("human", "", 0, 61)])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.wav,h,mimic,hi,1,", "both a start and an end"),
        ("a.wav,h,mimic,hi,2,1", "before its start"),
        ("a.wav,h,mimic,hi,-1,1", "is no time"),
        ("a.wav,h,mimic,hi,1500,1700", "lasts 3.00 s"),
        ("a.wav,h,mimic,hi,0,1", "repeats line 2"),
        ("a.wav,other,mimic,hi,1,2", "household h on line 2"),
        ("a.wav,h,noise,,,", "Give both rows a start"),
    ],
)
def test_a_recording_with_a_bad_row_is_not_counted_as_whole(write, row, cause):
    write("a.wav", 3)

    corpus, [bad] = read_good_part(write("m.csv", f"{COLUMNS}a.wav,h,mimic,hi,0,1\n{row}\n"))

    assert (bad.line, len(corpus.entries), corpus.recordings) == (3, 1, [])
    assert cause in bad.reason


def test_times_under_another_name_are_not_passed_over(write):
    with pytest.raises(ValueError, match=r"start and end. It has: start \(s\)"):
        read_corpus(write("m.csv", "file,household,kind,Start (s),End (s)\na.wav,h,noise,1,2\n"))


def test_an_unknown_label_is_refused_until_the_legend_explains_it(homes, write):
    write("homes/lee/quiet.txt", "0\t1\tdog\n1\t2\t\n2\t3\tdog\n")
    with pytest.raises(ValueError, match=r"line 1: the label 'dog' is neither.*\n.*line 2: a label is empty[^\n]*$"):
        read_corpus(homes)

    write("homes/labels.csv", "label,kind,word\nDog,noise,\n,call,\n")

    assert [kind for kind, *_ in labels(read_corpus(homes).recordings[1])] == ["noise", "non_speech", "noise"]


def test_tables_find_their_recordings(write, tmp_path):
    write("references/hi/1.wav", 1)
    for name in ("audio/1/rec.wav", "audio/2/rec.wav", "audio/may.2.WAV", unicodedata.normalize("NFD", "audio/월.wav")):
        write(name, 5)
    header = "Begin Time (s)\tEnd Time (s)\tBegin Path\tFile Offset (s)\tAnnotation\n"
    write("tables/all.txt", header + "1\t2\tC:\\birds\\1\\rec.wav\t1\thi\n7\t8\tC:\\birds\\2\\rec.wav\t2\thi\n")
    write("tables/may.2_labels.txt", "3\t4\thi\n")
    write("tables/월.Table.1.selections.txt", header + "4\t9\t/old/name.wav\t4\thi\n")

    found = [(each.annotations[0].start, each.annotations[0].end) for each in read_corpus(tmp_path).recordings]

    assert found == [(1, 2), (2, 3), (3, 4), (4, 5)]
    write("tables/rec.txt", "3\t4\thi\n"), write("tables/june.txt", "3\t4\thi\n")
    with pytest.raises(ValueError, match=r"june.txt: There is no recording.*\n.*rec.txt: It could label"):
        read_corpus(tmp_path)
