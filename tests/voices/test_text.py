import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buddybird.common.spelling import guess_language
from buddybird.voices.errors import VoiceError
from buddybird.voices.text import ipa
from buddybird.voices.text.british import to_british
from buddybird.voices.text.phrases import PHRASES
from buddybird.voices.text.pronounce import pronounce, pronounce_all, split_words


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("Hello!", "en", "həlˈoʊ!"),
        ("  Who’s a pretty bird? 🦜", "en", "hˌuːz ɐ pɹˈɪɾi bˈɜːd?"),
        ("peekaboo", "en", "pˈiːkɐbˈuː"),  # In no dictionary.
        ("안녕하세요~", "ko", "anɲjʌŋɦasʰejo"),
        (unicodedata.normalize("NFD", "같이"), "ko", "katɕʰi"),
        ("최고", "ko", "tɕʰweɡo"),  # The first of two.
    ],
)
def test_text_becomes_ipa(text, language, expected):
    assert pronounce(text, language) == expected


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("21", "twenty-one"),
        ("1,000", "one thousand"),
        ("007", "zero zero seven"),
        ("R2", "r two"),
        ("CAFÉ", "cafe"),
        ("ｈｉ", "hi"),
        ("“bye”", "bye"),
        ("OK", "okay"),
        ("ok Polly", "okay polly"),
        ("O.K.", "o k"),
        ("FBI", "f b i"),
        ("dj", "d j"),
        ("USA", "U.S.A."),
        ("WHO IS A GOOD BOY", "who is a good boy"),
        ("Mr. Bean", "mister bean"),
        ("whos", "who's"),
        ("who´s", "who's"),
        ("HES", "he's"),
        ("dont", "don't"),
        ("im", "i'm"),
        ("youre", "you're"),
        ("cmon yall", "c'mon y'all"),
        ("helloooo", "hello"),
        ("hiii", "hi"),
        ("gooood", "good"),
        ("nooo", "no"),
        ("sooo", "so"),
        ("okkk", "okay"),
        ("byebye", "bye bye"),
        ("hahaha", "ha ha ha"),
        ("pls", "please"),
        ("1st", "first"),
        ("22ND", "twenty second"),
        ("3.5", "three point five"),
        ("1,000.05", "one thousand point zero five"),
        (".5", "point five"),
        ("-3", "minus three"),
        ("1-2-3", "one two three"),
        ("1.2.3", "one, two, three"),
        ("1,2,3", "one, two, three"),
        ("I am 3. Hi", "I am three. Hi"),
        ("7:00", "seven o'clock"),
        ("07:05", "seven oh five"),
        ("12:30", "twelve thirty"),
        ("80s", "eighties"),
    ],
)
def test_ways_of_typing_sound_alike(typed, meant):
    assert pronounce(typed, "en") == pronounce(meant, "en")


@pytest.mark.parametrize(
    ("text", "language", "code", "named"),
    [
        ("🦜!!", "en", "nothing_to_say", "no word"),
        ("こんにちは", "en", "unspeakable", "こ"),
        ("you & me", "en", "unspeakable", "&"),
        ("1/2", "en", "unspeakable", "1/2"),
        ("½", "en", "unspeakable", "1⁄2"),
        ("1º", "es", "unspeakable", "1o"),
        ("2ème", "fr", "unspeakable", "2ème"),
        ("7:30", "it", "unspeakable", "7:30"),
        ("hello 안녕", "ko", "unspeakable", "h"),
        ("ㅋㅋ", "ko", "unspeakable", "“ko”"),
        ("hallo", "de", "unknown_language", "de"),
    ],
)
def test_what_cannot_be_spoken_is_named(text, language, code, named):
    with pytest.raises(VoiceError, match=named) as refusal:
        pronounce(text, language)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("typed", "language", "meant"),
    [
        ("3,5", "es", "tres coma cinco"),
        ("1.000", "it", "mille"),
        ("2 000", "fr", "deux mille"),
        ("3.5", "ko", "삼 점 오"),
    ],
)
def test_numbers_follow_the_languages_own_marks(typed, language, meant):
    assert split_words(typed, language) == meant.split()


@pytest.mark.parametrize(("text", "sounds"), [("U.S.A.", "jˈuː ˈɛs ˈeɪ"), ("shhhh", "ʃ"), ("psst", "pst")])
def test_initials_are_spelled_and_noises_are_not(text, sounds):
    assert pronounce(text, "en") == sounds


@pytest.mark.parametrize("language", PHRASES)
def test_every_language_shares_the_inventory(language):
    if language != "ko":
        pytest.importorskip(f"gruut_lang_{language}")
    for sounds in pronounce_all(PHRASES[language], language):
        assert "".join(ipa.tokenize(sounds)).strip() == sounds


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.text(st.characters(min_codepoint=0xAC00, max_codepoint=0xD7A3), min_size=1, max_size=4))
def test_any_hangul_can_be_pronounced(text):
    assert guess_language(text) == "ko"
    assert len(ipa.tokenize(pronounce(text, "ko"))) >= len(text) + 2


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text(max_size=8) | st.text("aAbstxyz'-.: 019,", max_size=20))
def test_any_text_gives_tokens_or_a_refusal(text):
    try:
        tokens = ipa.tokenize(pronounce(text, guess_language(text)))
    except VoiceError as error:
        assert error.code in ("unspeakable", "nothing_to_say", "no_dictionary")
    else:
        assert tokens[0] == tokens[-1] == " "


def test_ipa_is_read_as_dictionaries_print_it():
    assert ipa.tokenize("/'gu:.t͡ʃaɪ/") == [" ", "ɡ", "ˈ", "u", "ː", "t", "ʃ", "aɪ", " "]
    assert ipa.tokenize("[həˈloʊ]") == ipa.tokenize("həlˈoʊ")
    with pytest.raises(VoiceError, match="“안”, which is no IPA sign"):
        ipa.tokenize("안녕")


def test_british_respelling_is_espeaks():
    words = ["water", "hello", "near", "car", "dog", "button", "very"]
    expected = ["wˈɔːtə", "həlˈəʊ", "nˈiə", "kˈɑː", "dˈɒɡ", "bˈʌtən", "vˈɛɹi"]
    assert [to_british(sounds) for sounds in pronounce_all(words, "en")] == expected
