"""Each case is put to the Python cutter and to the pages'."""

import json
import shutil
import subprocess

import numpy as np
import pytest

from buddybird.app.assets import STATIC_DIR
from buddybird.audio.cutter import Cutter
from buddybird.audio.decode import SAMPLE_RATE
from buddybird.audio.level import MIN_DBFS, loudness_dbfs
from tests.listening.rooms import room

IN_NODE = """
import fs from "node:fs";
import { Cutter } from "./js/listen/cutter.js";
import { Resampler } from "./js/microphone/resampler.js";
import { join } from "./js/microphone/samples.js";
const read = (name) => new Float32Array(new Uint8Array(fs.readFileSync(name)).buffer);
const inBlocks = (all, size) =>
  Array.from({ length: Math.ceil(all.length / size) }, (_, index) => all.slice(index * size, (index + 1) * size));
for (const name of fs.readdirSync(".").filter((name) => name.endsWith(".heard"))) {
  const cutter = new Cutter();
  const cuts = [...inBlocks(read(name), 743).flatMap((block) => cutter.push(block)), ...cutter.flush()];
  fs.writeFileSync(`${name}.json`, JSON.stringify(cuts.map(({ start, samples }) => [start, samples.length])));
  fs.writeFileSync(`${name}.cut`, join(cuts.map(({ samples }) => samples)));
}
for (const name of fs.readdirSync(".").filter((name) => name.endsWith(".rate"))) {
  const resampler = new Resampler(parseInt(name), 16000);
  fs.writeFileSync(`${name}.out`, join(inBlocks(read(name), 2048).map((block) => resampler.push(block))));
}
"""


def random_room(seed):
    rng = np.random.default_rng(seed)
    starts = rng.uniform(0, 30, 25)
    sounds = [(start, start + rng.exponential(0.8), rng.uniform(-65, -25), rng.uniform(300, 5000)) for start in starts]
    return room(30, rng.uniform(-85, -45), sounds, seed)


CHATTER = [(start, start + 0.4, -25) for start in np.arange(2, 25, 0.7)]
CASES = {
    "a word": (room(5, sounds=[(2, 2.5, -25)]), [(1.5, 3.3)]),
    "two words close together": (room(6, sounds=[(2, 2.5, -25), (3, 3.4, -25)]), [(1.5, 4.2)]),
    "a lead-in that would overlap": (room(6, sounds=[(2, 2.5, -25), (3.5, 4, -25)]), [(1.5, 3.3), (3.3, 4.8)]),
    "a word at the very start": (room(3, sounds=[(0, 0.6, -25)]), [(0, 1.4)]),
    "a word that the end cuts off": (room(3, sounds=[(2.6, 3, -25)]), [(2.1, 3)]),
    "a faint word in a quiet room": (room(4, -80, [(2, 2.5, -55)]), [(1.5, 3.3)]),
    "the same word in a loud room": (room(4, -40, [(2, 2.5, -55)]), []),
    "a loud word in a loud room": (room(4, -40, [(2, 2.5, -25)]), [(1.5, 3.3)]),
    "a word over mains hum": (room(4, -70, [(0, 4, -30, 50), (2, 2.5, -35)]), [(1.5, 3.3)]),
    "a click": (room(4, sounds=[(2, 2.02, -10)]), []),
    "digital silence": (np.zeros(3 * SAMPLE_RATE, np.float32), []),
    "nothing at all": (np.zeros(0, np.float32), []),
}
SOUNDS = {name: samples for name, (samples, _) in CASES.items()} | {
    "chatter": room(27, sounds=CHATTER),
    "a fan": np.concatenate([room(15), room(30, -40, [(25, 25.5, -20)])]),
    **{f"random {seed}": random_room(seed) for seed in range(5)},
}
RATES = (8000, 44100, 48000)


def cut_in_python(samples, block=5000):
    cutter = Cutter()
    cuts = [cut for start in range(0, len(samples), block) for cut in cutter.push(samples[start : start + block])]
    return [(cut.start, cut.samples) for cut in cuts + cutter.flush()]


@pytest.fixture(scope="module")
def node_folder(tmp_path_factory):
    if not shutil.which("node"):
        pytest.skip("Node is not on the PATH.")
    folder = tmp_path_factory.mktemp("node")
    shutil.copytree(STATIC_DIR / "app" / "js", folder / "js")
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "run.js").write_text(IN_NODE)
    for name, samples in SOUNDS.items():
        samples.tofile(folder / f"{name}.heard")
    for rate in RATES:
        time = np.arange(rate) / rate
        too_high = np.sin(2 * np.pi * 11_000 * time) * (rate > 22_000)
        (np.sin(2 * np.pi * 1000 * time) + too_high).astype(np.float32).tofile(folder / f"{rate}.rate")
    subprocess.run(["node", "run.js"], cwd=folder, check=True)
    return folder


def stretches(cuts):
    return [(start / SAMPLE_RATE, (start + len(samples)) / SAMPLE_RATE) for start, samples in cuts]


@pytest.mark.parametrize("name", CASES)
def test_a_clip_is_what_stands_out_with_a_lead_in_and_a_tail(name):
    samples, expected = CASES[name]

    assert np.round(stretches(cut_in_python(samples)), 2).tolist() == list(map(list, expected))


@pytest.mark.parametrize("name", SOUNDS)
def test_the_pages_cut_the_same_samples(name, node_folder):
    cuts = cut_in_python(SOUNDS[name])

    assert json.loads((node_folder / f"{name}.heard.json").read_text()) == [[at, len(each)] for at, each in cuts]
    expected = np.concatenate([np.zeros(0), *(samples for _, samples in cuts)])
    np.testing.assert_allclose(np.fromfile(node_folder / f"{name}.heard.cut", np.float32), expected, atol=1e-6)


def test_endless_chatter_is_split_in_its_pauses_with_nothing_lost_or_doubled():
    found = stretches(cut_in_python(SOUNDS["chatter"]))

    assert len(found) == 3 and [start for start, _ in found[1:]] == [end for _, end in found[:-1]]
    assert all(any(first <= start and end <= last for first, last in found) for start, end, _ in CHATTER)


def test_a_fan_stops_being_news_and_a_word_is_still_heard_over_it():
    *fan, word = stretches(cut_in_python(SOUNDS["a fan"]))

    assert fan[-1][1] < 30 and word == pytest.approx((39.5, 41.3))


def test_a_faint_word_is_made_loud_enough_to_judge_and_a_loud_one_is_left_alone():
    [(_, faint)], [(start, loud)] = map(cut_in_python, (room(4, -80, [(2, 2.5, -57)]), room(4, -70, [(2, 2.5, -9)])))

    assert loudness_dbfs(faint) > MIN_DBFS
    np.testing.assert_array_equal(loud, room(4, -70, [(2, 2.5, -9)])[start : start + len(loud)])


@pytest.mark.parametrize("seed", range(5))
def test_clips_never_overlap_or_run_long_however_the_sound_arrives(seed):
    found = stretches(cut_in_python(SOUNDS[f"random {seed}"]))

    assert found == stretches(cut_in_python(SOUNDS[f"random {seed}"], block=211))
    assert np.diff(np.ravel(found)).min() >= 0 and max(end - start for start, end in found) <= 10


@pytest.mark.parametrize("rate", RATES)
def test_the_pages_resample_with_no_alias_and_no_drift(rate, node_folder):
    samples = np.fromfile(node_folder / f"{rate}.rate.out", np.float32)

    assert len(samples) > 15_900
    np.testing.assert_allclose(samples[100:], np.sin(2 * np.pi * np.arange(len(samples)) / 16)[100:], atol=0.01)
