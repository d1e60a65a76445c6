import io
import struct

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buddybird.audio.decode import MAX_BYTES, SAMPLE_RATE, AudioError, decode, decode_with_type, to_wav
from buddybird.audio.level import loudness_dbfs, spoken_part, trim
from judging.reference_checks import check_reference, is_clipped


def tone(seconds=1.0, rate=SAMPLE_RATE, amplitude=0.3):
    return (amplitude * np.sin(2 * np.pi * 440 * np.arange(int(seconds * rate)) / rate)).astype(np.float32)


def encoded(channels, container, codec, rate=SAMPLE_RATE):
    channels, buffer = np.atleast_2d(channels), io.BytesIO()
    layout = {1: "mono", 2: "stereo", 8: "7.1"}[len(channels)]
    with av.open(buffer, "w", format=container) as file:
        stream = file.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(channels.T.reshape(1, -1).copy(), format="flt", layout=layout)
        frame.sample_rate = rate
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()


def refusal(content):
    with pytest.raises(AudioError) as error:
        decode(io.BytesIO(content))
    return error.value.code


@pytest.mark.parametrize(
    ("container", "codec", "rate", "media_type"),
    [
        ("wav", "pcm_s24le", 96_000, "audio/wav"),
        ("wav", "pcm_f32le", 8_000, "audio/wav"),
        ("flac", "flac", 44_100, "audio/flac"),
        ("mp3", "libmp3lame", 44_100, "audio/mpeg"),
        ("mp4", "aac", 44_100, "audio/mp4"),
        ("webm", "libopus", 48_000, "audio/webm"),
        ("ogg", "libopus", 48_000, "audio/ogg"),
        ("caf", "alac", 22_050, "audio/x-caf"),
    ],
)
def test_every_format_gives_the_same_sound(container, codec, rate, media_type):
    file = io.BytesIO(encoded(tone(rate=rate), container, codec, rate))
    samples = decode(file)
    assert len(samples) == pytest.approx(SAMPLE_RATE, abs=1100)
    assert loudness_dbfs(samples) == pytest.approx(loudness_dbfs(tone()), abs=1)
    assert np.abs(np.fft.rfft(samples, SAMPLE_RATE)).argmax() == 440
    assert decode_with_type(file)[1] == media_type


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, -1), (0, 0, 0, 0, 0, 0, 0, 1)])
def test_no_channel_layout_loses_the_sound(gains):
    samples = decode(io.BytesIO(encoded(np.outer(gains, tone()).astype(np.float32), "wav", "pcm_s16le")))
    assert np.abs(samples) == pytest.approx(np.abs(tone()), abs=1e-3)


def test_a_wav_whose_length_was_never_written_is_read_whole():
    content = bytearray(to_wav(tone()))
    content[4:8] = content[40:44] = struct.pack("<I", 0)
    assert len(decode(io.BytesIO(content))) == SAMPLE_RATE


def test_refusals_name_their_cause():
    broken = tone()
    broken[100] = np.nan
    assert refusal(b"") == "empty"
    assert refusal(b"<html>502 Bad Gateway</html>") == "not_audio"
    assert refusal(encoded(tone(), "mp4", "aac")[:3000]) == "cut_short"
    assert refusal(encoded(tone(4), "flac", "flac")[:-9000]) == "cut_short"
    assert refusal(to_wav(tone(0.02))) == "too_short"
    assert refusal(encoded(np.zeros(61 * SAMPLE_RATE, np.float32), "flac", "flac")) == "too_long"
    assert refusal(encoded(broken, "wav", "pcm_f32le")) == "not_finite"
    assert refusal(bytes(MAX_BYTES + 1)) == "too_large"


def test_a_clip_of_exactly_the_limit_passes():
    assert len(decode(io.BytesIO(encoded(tone(60), "mp4", "aac")))) >= 60 * SAMPLE_RATE


def test_a_playlist_does_not_open_the_file_that_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.wav").write_bytes(to_wav(tone()))
    assert refusal(b"ffconcat version 1.0\nfile other.wav\n") == "not_audio"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from([("wav", "pcm_f32le"), ("flac", "flac"), ("mp4", "aac"), ("webm", "libopus")]), st.data())
def test_damaged_files_decode_to_finite_samples_or_are_refused(kind, data):
    content = bytearray(encoded(tone(0.2), *kind))
    for place, value in data.draw(st.lists(st.tuples(st.integers(-400, 400), st.integers(0, 255)), max_size=6)):
        content[place] = value
    try:
        samples = decode(io.BytesIO(content))
    except AudioError as error:
        assert error.code in {"not_audio", "cut_short", "too_short", "too_long", "too_large", "not_finite"}
    else:
        assert np.abs(samples).max() <= 1


def test_loudness_is_that_of_the_loudest_tenth_of_a_second():
    assert loudness_dbfs(np.pad(np.full(1600, 0.1, np.float32), 3200)) == pytest.approx(-20)
    assert loudness_dbfs(np.zeros(16000, np.float32)) == -120


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 9000), st.integers(0, 9000))
def test_trimming_agrees_with_librosa(before, after):
    import librosa

    samples = np.pad(tone(0.3) * np.hanning(4800).astype(np.float32), (before, after))
    _, (start, stop) = librosa.effects.trim(samples, top_db=30, frame_length=512, hop_length=128)
    assert trim(samples) == slice(start, stop)


def test_a_reference_is_cut_to_its_word_past_hum_and_button_clicks():
    recording = np.random.default_rng(0).normal(0, 0.015, 8 * SAMPLE_RATE).astype(np.float32)
    recording[3 * SAMPLE_RATE : 4 * SAMPLE_RATE] += tone()
    recording[800:900] = recording[-900:-800] = 0.5
    part = spoken_part(recording)
    assert (part.start / SAMPLE_RATE, part.stop / SAMPLE_RATE) == pytest.approx((3, 4), abs=0.15)
    check_reference(recording)


@pytest.mark.parametrize(("samples", "code"), [(tone(amplitude=0.001), "too_quiet"), (tone(7), "too_long_for_a_word")])
def test_unusable_references_are_refused(samples, code):
    with pytest.raises(AudioError) as error:
        check_reference(samples)
    assert error.value.code == code


def test_overdriven_speech_is_told_from_speech_at_full_scale():
    from buddybird.audio.level import with_peak
    from buddybird.practice.demo import demo_references

    for recordings in demo_references().values():
        speech = with_peak(decode(recordings[0]))
        assert not is_clipped(speech)
        assert is_clipped(np.clip(5 * speech, -1, 1))
