import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buddybird.common.spelling import MAX_KEY_LENGTH, contains, word_key


@pytest.mark.parametrize(
    "spellings",
    [
        ["pretty bird", "pretty  bird", "pretty\u00a0bird", "Pretty-Bird", "pretty\u2011bird", "“pretty, bird!”"],
        ["who's there", "Who\u2019s there?", "who\u02bcs\tthere", "who\u00b4s there", "'who's there'"],
        ["hello", "\uff28ello", "hel\u00adlo", "\ufeffhello\u200b"],
        ["你好", "你好\uff01", "「你好」"],
    ],
)
def test_spellings_that_read_alike_have_one_key(spellings):
    assert {word_key(text) for text in spellings} == {spellings[0]}


@pytest.mark.parametrize("pair", [("we're", "were"), ("pêche", "péché"), ("पानी", "पान"), ("?", "!"), ("c#", "c")])
def test_words_that_read_differently_stay_apart(pair):
    assert len(set(map(word_key, pair))) == 2


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(max_size=100))
def test_a_key_fits_its_column_and_is_its_own_key(text):
    key = word_key(text)

    assert len(key) <= MAX_KEY_LENGTH
    assert word_key(key) == key


@pytest.mark.parametrize(
    ("longer", "shorter", "expected"),
    [
        ("안녕하세요", "안녕", True),
        ("你好吗", "你好", True),
        ("おはようございます", "おはよう", True),
        ("สวัสดีครับ", "สวัสดี", True),
        ("ठंडा पानी", "पानी", True),
        ("Hello, there", " hello", True),
        ("this hi", "hi", True),
        ("पानी", "पान", False),
        ("किताब", "ताब", False),
        ("this", "hi", False),
        ("can't", "can", False),
        ("bye-bye", "Bye bye", False),
        ("hello", "", False),
    ],
)
def test_containment(longer, shorter, expected):
    assert contains(longer, shorter) == expected
