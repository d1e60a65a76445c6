"""A clip drawn above its reference, and the lines that align them."""

import base64
from dataclasses import dataclass

import numpy as np
from django.template.loader import render_to_string

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.draw import height_of, spectrogram_png
from buddybird.audio.segment import Segment

NARROWEST = 30
LINES = 24
KILOHERTZ = [(kilohertz, round(100 * float(height_of(1000 * kilohertz)))) for kilohertz in (1, 2, 4)]


@dataclass(frozen=True)
class Panel:
    """A spectrogram that can be played. `left` and `width` are percentages of the figure."""

    picture: str
    audio: str
    seconds: float
    left: float = 0
    width: float = 100

    @property
    def kilohertz(self) -> list[tuple[int, int]]:
        return KILOHERTZ


@dataclass(frozen=True)
class Frame:
    """Around a stretch of a spectrogram: in seconds, and in percentages of its panel."""

    start: float
    end: float
    left: float
    width: float

    @property
    def middle(self) -> float:
        return self.left + self.width / 2


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def panel(samples: Samples, audio: str, left: float = 0, width: float = 100) -> Panel:
    return Panel(data_url(spectrogram_png(samples), "image/png"), audio, len(samples) / SAMPLE_RATE, left, width)


def frame(stretch: Segment, samples: Samples) -> Frame:
    scale = 100 * SAMPLE_RATE / len(samples)
    return Frame(stretch.start, stretch.end, scale * stretch.start, scale * (stretch.end - stretch.start))


def place_reference(clip: Samples, stretch: Segment, reference: Samples, take: Segment) -> tuple[float, float]:
    """Its left edge and width: its take under the clip's stretch, and at the clip's scale where that fits."""
    width = min(100, max(NARROWEST, 100 * len(reference) / len(clip)))
    left = frame(stretch, clip).middle - width * frame(take, reference).middle / 100
    return min(max(left, 0), 100 - width), width


def alignment_svg(path: np.ndarray, clip: Samples, reference: Samples, left: float, width: float) -> str:
    """`path` is [n, 2] of seconds into the clip and into the reference, which is drawn at `left` and `width`."""
    shown = path[np.linspace(0, len(path) - 1, min(LINES, len(path))).round().astype(int)] * SAMPLE_RATE
    lines = [(100 * above / len(clip), left + width * below / len(reference)) for above, below in shown]
    return render_to_string("review/alignment.svg", {"lines": lines})
