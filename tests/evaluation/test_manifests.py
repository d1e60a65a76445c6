import csv
import io
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buddybird.common.spreadsheets import SheetError, read_rows, write_rows
from buddybird.manifests import read_examples, read_manifest

CLEAN = "file,household,kind,word,accurate\na.wav,김씨네,mimic,안녕,no\nb.wav,김씨네,non_speech,,\n"


@pytest.fixture
def saved(tmp_path):
    for name in ("a.wav", "b.wav"):
        (tmp_path / name).touch()

    def save(text, encoding="utf-8"):
        (tmp_path / "m.csv").write_bytes(text.encode(encoding))
        return tmp_path / "m.csv"

    return save


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace("\n", "\r\n"), "cp949"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("sep=;\n" + CLEAN.replace(",", ";"), "utf-8"),
        ("Our flock,,,\n\n" + CLEAN + ",,,,\n", "utf-8"),
        (CLEAN.replace("file,household", " File , HOUSEHOLD").replace("non_speech", "Non-speech"), "utf-8"),
        (CLEAN.replace(",no\n", ",FALSE\n").replace(",,\n", "\n"), "utf-8"),
        (unicodedata.normalize("NFD", CLEAN), "utf-8"),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(saved, text, encoding):
    found = [(e.file, e.household, e.kind, e.word, e.accurate) for e in read_examples(saved(text, encoding))]

    assert found == [("a.wav", "김씨네", "mimic", "안녕", False), ("b.wav", "김씨네", "non_speech", "", True)]


@pytest.mark.parametrize(("word", "encoding"), [("까꿍", "cp949"), ("사랑해", "cp949"), ("adiós", "cp1252")])
def test_one_word_among_thousands_of_file_names_keeps_its_letters(word, encoding):
    text = "file,word\n" + "noise.wav,\n" * 3000 + f"mimic.wav,{word}\n" * 3

    assert list(read_rows(text.encode(encoding), ["file"]))[-1][1]["word"] == word


def test_each_bad_row_is_named_by_its_line(saved):
    rows = [
        "a.wav,h,squawk,",
        "",
        "a.wav,h,mimic,",
        "c.wav,h,noise,",
        "a.wav,,noise,",
        "b.wav,h,noise,",
        "b.wav,h,human,",
    ]

    good, bad = read_manifest(saved("\n".join(["file,household,kind,word", *rows])))

    assert [entry.line for entry in good] == [7]
    expected = {2: "'squawk'", 4: "needs its word", 5: "no file c.wav", 6: "household must", 8: "also on line 7"}
    assert [row.line for row in bad] == list(expected)
    assert all(expected[row.line] in row.reason for row in bad)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,kind\na.wav,noise", "Missing: household"),
        ("file,household,kind\n", "lists no recordings"),
        ("file,household,kind,kind\na.wav,h,noise,human", "twice"),
        ("PK\x03\x04", "workbook"),
        ('file,household,kind,note\na.wav,h,noise,"open\nb.wav,h,noise,\n', "quotation mark"),
    ],
)
def test_an_unreadable_manifest_names_the_cause(saved, text, cause):
    with pytest.raises(SheetError, match=cause):
        read_examples(saved(text))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("=+-@'\",;\n a안", min_size=1).map(str.strip).filter(bool))
def test_any_text_comes_back_and_is_never_a_formula(text):
    written = write_rows([["file", "note"], [text, text]])

    assert [row for _, row in read_rows(written.encode("utf-8-sig"), ["file"])] == [{"file": text, "note": text}]
    assert list(csv.reader(io.StringIO(written)))[1][0][0] not in "=+-@"
