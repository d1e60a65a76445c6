"""Utterances on a spectrogram of any length."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
from matplotlib import font_manager, mlab
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.draw import RANGE_DB
from buddybird.audio.errors import AudioError
from buddybird.audio.segment import Segment
from buddybird.engine.results import Utterance

WINDOW, HOP = 512, 128
MOST_COLUMNS = 2000
MOST_NAMED = 12
# Matplotlib's own font has no Hangul.
KOREAN_FONTS = (
    "Apple SD Gothic Neo",
    "AppleGothic",
    "Malgun Gothic",
    "NanumGothic",
    "Noto Sans CJK KR",
    "Noto Sans CJK JP",
)


def plot_utterances(blocks: Iterable[Samples], found: Sequence[Utterance], shown: Segment, ax: Axes | None) -> Axes:
    ax = ax or plt.figure(figsize=(12, 3), layout="constrained").add_subplot()
    decibels = 10 * np.log10(_power(blocks, shown) + 1e-20)
    extent = (shown.start, shown.end, 0, SAMPLE_RATE / 2000)
    ax.imshow(decibels.T, "Greys", vmin=decibels.max() - RANGE_DB, origin="lower", aspect="auto", extent=extent)
    ax.set(xlabel="Time (s)", ylabel="Frequency (kHz)", xlim=extent[:2])
    colours = {word: f"C{index}" for index, word in enumerate(sorted({each.word for each in found}))}
    visible = [each for each in found if each.end > shown.start and each.start < shown.end]
    installed = font_manager.get_font_names()
    fonts = [*plt.rcParams["font.family"], *(name for name in KOREAN_FONTS if name in installed)]
    for index, each in enumerate(visible):
        colour, sure = colours[each.word], each.decision == "match"
        style = {"facecolor": (colour, 0.2 * sure), "edgecolor": colour, "linestyle": "-" if sure else "--"}
        ax.axvspan(each.start, each.end, linewidth=1.5, **style)  # type: ignore[arg-type]
        if len(visible) <= MOST_NAMED:
            text = each.word if sure else f"{each.word}?"
            place = max(each.start, shown.start), extent[3] * (0.97 - 0.1 * (index % 3))
            box = {"facecolor": "white", "edgecolor": colour, "pad": 2}
            ax.text(*place, text, color="black", bbox=box, va="top", family=fonts, parse_math=False, clip_on=True)
    if len(visible) > MOST_NAMED:
        patches = [Patch(color=colour, label=word.replace("$", r"\$")) for word, colour in colours.items()]
        ax.legend(handles=patches, loc="upper left", bbox_to_anchor=(1, 1), prop={"family": fonts})
    return ax


def _power(blocks: Iterable[Samples], shown: Segment) -> np.ndarray:
    """[columns, frequencies]. Each column holds its frames' peaks, so that no short sound is lost in a long view."""
    seconds = shown.end - shown.start
    columns = int(np.clip(seconds * SAMPLE_RATE / HOP / 2, 1, MOST_COLUMNS))
    power = np.zeros((columns, WINDOW // 2 + 1))
    held, first = np.zeros(WINDOW // 2, np.float32), 0.0  # `first` is the middle of the next frame.
    with suppress(AudioError):  # What came before a damaged end was judged, and is shown.
        for block in blocks:
            held = np.concatenate([held, block])
            if len(held) <= WINDOW:
                continue
            times = first + np.arange((len(held) - WINDOW) // HOP + 1) * HOP / SAMPLE_RATE
            if (inside := (times >= shown.start) & (times < shown.end)).any():
                frames = np.asarray(mlab.specgram(held, WINDOW, noverlap=WINDOW - HOP)[0]).T[inside]
                places = np.minimum((times[inside] - shown.start) / seconds * columns, columns - 1).astype(int)
                places, starts = np.unique(places, return_index=True)
                power[places] = np.maximum(power[places], np.maximum.reduceat(frames, starts))
            held, first = held[len(times) * HOP :], times[-1] + HOP / SAMPLE_RATE
            if first >= shown.end:
                break
    return power
