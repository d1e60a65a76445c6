import io
import os
import struct
import threading
import tracemalloc

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buddybird.audio.decode import (
    MAX_BYTES,
    SAMPLE_RATE,
    AudioError,
    decode,
    decode_with_type,
    stated_seconds,
    stream,
    to_wav,
)
from buddybird.audio.level import loudness_dbfs, spoken_part, trim
from judging.reference_checks import check_reference, is_clipped


def tone(seconds=1.0, rate=SAMPLE_RATE, amplitude=0.3):
    return (amplitude * np.sin(2 * np.pi * 440 * np.arange(int(seconds * rate)) / rate)).astype(np.float32)


def encoded(channels, container, codec, rate=SAMPLE_RATE, video=None, lost=(0, 0)):
    channels, buffer = np.atleast_2d(channels), io.BytesIO()
    layout = {1: "mono", 2: "stereo", 8: "7.1"}[len(channels)]
    with av.open(buffer, "w", format=container) as file:
        picture = file.add_stream(video, rate=25, width=32, height=32) if video else None
        sound = file.add_stream(codec, rate=rate, layout=layout, bit_rate=64_000)
        frame = av.AudioFrame.from_ndarray(channels.T.reshape(1, -1).copy(), format="flt", layout=layout)
        frame.sample_rate, frame.pts = rate, 0
        packets = [*sound.encode(frame), *sound.encode(None)]
        packets = [packet for packet in packets if not lost[0] <= packet.pts * packet.time_base < lost[1]]
        if picture:
            black = np.zeros((32, 32, 3), np.uint8)
            for _ in range(25 * channels.shape[1] // rate):
                packets += picture.encode(av.VideoFrame.from_ndarray(black))
            packets += picture.encode(None)
        file.mux(packets)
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


def level_at(samples, hertz=440):
    """The tone's amplitude in each tenth of a second."""
    return np.abs(np.fft.rfft(samples[: len(samples) // 1600 * 1600].reshape(-1, 1600)))[:, hertz // 10] / 800


def word_at(second, seconds):
    samples = np.zeros(seconds * SAMPLE_RATE, np.float32)
    samples[int(second * SAMPLE_RATE) :][:8000] = tone(0.5, amplitude=0.05)
    return samples


def junk(kind, seconds):
    time, noise = np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE, np.random.default_rng(0)
    return {
        "hum": 0.6 * np.sin(2 * np.pi * 60 * time),
        "buzz": 0.5 * np.sign(np.sin(2 * np.pi * 50 * time)),
        "hiss": noise.normal(0, 0.2, len(time)),
        "offset": np.full(len(time), 0.7),
        "crackle": 0.9 * (noise.random(len(time)) < 0.002),
    }[kind].astype(np.float32)


@pytest.mark.parametrize("kind", ["hum", "buzz", "hiss", "offset", "crackle"])
@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize(("second", "seconds"), [(0.3, 1), (9.8, 16)])
def test_a_louder_channel_of_junk_does_not_hide_the_word(kind, side, second, seconds):
    word = word_at(second, seconds)
    channels = np.roll([word, junk(kind, seconds)], side, axis=0)
    samples = decode(io.BytesIO(encoded(channels, "wav", "pcm_s16le")))
    assert samples[word != 0] == pytest.approx(word[word != 0], abs=1e-3)


def test_the_sound_is_followed_from_one_channel_to_the_other():
    channels = np.array([word_at(1, 12), word_at(7, 12)])
    samples = decode(io.BytesIO(encoded(channels, "wav", "pcm_s16le")))
    assert samples == pytest.approx(channels.sum(axis=0), abs=1e-3)


@pytest.mark.parametrize(("container", "codec"), [("adts", "aac"), ("mp3", "libmp3lame")])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("other", [(1, 44_100), (2, 44_100), (1, 16_000), (2, 22_050)])
def test_joined_recordings_are_read_whole_whatever_changes_between_them(container, codec, order, other):
    parts = [
        encoded(np.tile(tone(rate=rate), (channels, 1)), container, codec, rate)
        for channels, rate in [(1, 44_100), other][::order]
    ]
    levels = level_at(decode(io.BytesIO(b"".join(parts))))
    assert 19 <= len(levels) <= 23
    assert (levels > 0.25).sum() >= 17


@pytest.mark.parametrize(
    ("container", "codec"),
    [("adts", "aac"), ("mp3", "libmp3lame"), ("flac", "flac"), ("webm", "libopus"), ("wav", "pcm_s24le")],
)
@pytest.mark.parametrize(("cut", "tail"), [(101, b""), (0, bytes(2048)), (101, bytes(range(256)) * 8)])
def test_what_precedes_a_damaged_end_is_kept(container, codec, cut, tail):
    content = encoded(tone(2), container, codec)
    samples = decode(io.BytesIO(content[: len(content) - cut] + tail))
    assert level_at(samples)[1:15] == pytest.approx(np.full(14, 0.3), abs=0.03)


def test_a_title_in_another_encoding_is_no_obstacle():
    title = "앵무새".encode("cp949")
    chunk = b"LIST" + struct.pack("<I", 12 + len(title)) + b"INFOINAM" + struct.pack("<I", len(title)) + title
    plain = to_wav(tone())
    assert len(decode(io.BytesIO(plain[:36] + chunk + plain[36:]))) == SAMPLE_RATE


@pytest.mark.parametrize(
    ("container", "codec", "video"),
    [
        ("wav", "pcm_s16le", None),
        ("mp4", "aac", "mpeg4"),
        ("mov", "pcm_s16le", "mpeg4"),
        ("matroska", "flac", "mpeg4"),
        ("webm", "libopus", "libvpx"),
        ("avi", "libmp3lame", "mpeg4"),
        ("mpegts", "aac", "mpeg2video"),
        ("mpeg", "mp2", "mpeg2video"),
        ("flv", "aac", "flv"),
        ("asf", "wmav2", "wmv2"),
    ],
)
def test_a_stream_of_audio_or_video_is_what_decode_gives(tmp_path, container, codec, video):
    path = tmp_path / "misnamed.mp3"
    path.write_bytes(encoded(np.tile(word_at(5.5, 7), (2, 1)), container, codec, video=video))
    blocks = list(stream(path))
    assert [len(block) / SAMPLE_RATE for block in blocks] == pytest.approx([5, 2], abs=0.2)
    assert np.array_equal(np.concatenate(blocks), decode(path))
    assert np.flatnonzero(level_at(np.concatenate(blocks)) > 0.025).mean() == pytest.approx(57, abs=1)
    assert stated_seconds(path) == pytest.approx(7, abs=0.3)


@pytest.mark.parametrize(("container", "codec"), [("mpegts", "mp2"), ("matroska", "flac"), ("matroska", "aac")])
@pytest.mark.parametrize("lost", [(1, 3), (-1, 2)])
def test_lost_sound_does_not_shift_later_times(container, codec, lost):
    content = encoded(word_at(4, 5), container, codec, video="mpeg2video", lost=lost)
    assert np.flatnonzero(level_at(decode(io.BytesIO(content))) > 0.025).mean() == pytest.approx(42, abs=1)


def test_a_long_recording_is_streamed_in_flat_memory(tmp_path):
    path = tmp_path / "long.wav"
    header = bytearray(to_wav(tone())[:44])
    header[4:8] = header[40:44] = struct.pack("<I", 0)
    path.write_bytes(header)
    os.truncate(path, 44 + 900 * 2 * SAMPLE_RATE)
    assert path.stat().st_size > MAX_BYTES
    tracemalloc.start()
    samples = sum(len(block) for block in stream(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert samples == 900 * SAMPLE_RATE
    assert peak < 4_000_000


def test_a_pipe_can_be_streamed(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[to_wav(tone(6))], daemon=True).start()
    assert stated_seconds(pipe) is None
    assert sum(map(len, stream(pipe))) == 6 * SAMPLE_RATE


@pytest.mark.parametrize(
    ("content", "code"),
    [(None, "unreadable"), (b"", "empty"), (b"<html>", "not_audio"), (to_wav(tone(0.02)), "too_short")],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_stream_refuses_before_its_first_block(tmp_path, content, code):
    path = tmp_path / "clip.wav"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(AudioError) as error:
        next(stream(path))
    assert error.value.code == code
    assert stated_seconds(path) == (0.02 if code == "too_short" else None)


def test_a_stream_gives_what_there_is_of_half_a_file_and_then_says_so(tmp_path):
    content, blocks = encoded(tone(16), "flac", "flac"), []
    (path := tmp_path / "half.flac").write_bytes(content[: len(content) // 2])
    with pytest.raises(AudioError, match="cut short"):
        blocks.extend(stream(path))
    assert sum(map(len, blocks)) / SAMPLE_RATE == pytest.approx(8, abs=1)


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
    assert refusal(encoded(tone(8), "flac", "flac")[:20_000]) == "cut_short"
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


DAMAGED_KINDS = [
    ("wav", "pcm_f32le"),
    ("wav", "pcm_s16le"),
    ("flac", "flac"),
    ("mp4", "aac"),
    ("webm", "libopus"),
    ("adts", "aac"),
    ("avi", "libmp3lame"),
    ("mpegts", "mp2"),
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(DAMAGED_KINDS), st.data())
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


def test_a_quiet_reference_is_refused():
    with pytest.raises(AudioError) as error:
        check_reference(tone(amplitude=0.001))
    assert error.value.code == "too_quiet"


def test_overdriven_speech_is_told_from_speech_at_full_scale():
    from buddybird.audio.level import with_peak
    from buddybird.practice.demo import demo_references

    for recordings in demo_references().values():
        speech = with_peak(decode(recordings[0]))
        assert not is_clipped(speech)
        assert is_clipped(np.clip(5 * speech, -1, 1))
