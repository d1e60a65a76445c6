import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buddybird.common.spreadsheets import SheetError, read_rows

WESTERN = ["it’s", "bébé", "Grüße", "coração", "¡hola!", "“à”", "’em", "Ça", "hyvää", "£5", "Él", "señor…”", "Œuf"]
KOREAN = ["안녕", "이", "김", "똠양꿍", "까꿍 Kiwi", "Kiwi야", "TV소리", "ㅋㅋ", "金씨", "사랑해♥"]


def word_read(content):
    return list(read_rows(content, ["file"]))[-1][1]["word"]


def sheet(word):
    return f"file,word\r\nnoise.wav,\r\na.wav,{word}\r\n"


@pytest.mark.parametrize(
    ("word", "encoding"), [*((word, "cp1252") for word in WESTERN), *((word, "cp949") for word in KOREAN)]
)
def test_one_word_is_enough_to_tell_the_code_page(word, encoding):
    for saved_as in (encoding, "utf_8", "utf_8_sig", "utf_16", "utf_16_le", "utf_16_be"):
        assert word_read(sheet(word).encode(saved_as)) == word, saved_as


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(st.characters(categories=["L"]), min_size=1, max_size=4))
def test_valid_utf_8_is_utf_8(word):
    assert word_read(sheet(word).encode()) == word


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (sheet("ÄÄNI").encode("cp1252"), "Line 3 could be 'a.wav,컴NI' or 'a.wav,ÄÄNI'"),
        (sheet("здравствуй, да").encode("cp1251"), "Line 3 is not UTF-8"),
        (sheet("안녕").encode() + "b.wav,it’s".encode("cp1252"), "Line 4 is not UTF-8"),
    ],
)
def test_what_stays_in_doubt_is_refused_by_its_line(content, cause):
    with pytest.raises(SheetError, match=f"{cause}.*CSV UTF-8"):
        word_read(content)
