"""The shipped encoder: its graph, its cache and its training."""

import logging
import shutil

import numpy as np
import pytest
import torch

from buddybird.common.home import models_dir
from buddybird.encoders import runtime
from buddybird.encoders.download import SHIPPED_FOLDER
from buddybird.encoders.heads import layer_features, load_heads
from buddybird.encoders.network import load_network, save_network
from buddybird.encoders.spectra import levelled_mel
from buddybird.engine.defaults import SHIPPED_GATE
from buddybird.practice.calls import call, household_noise
from buddybird.training.corpus import Corpus, aligned
from buddybird.training.objective import TrainedHeads, losses, side_by_side
from buddybird.training.scenes import SCENES, draw_scenes
from buddybird.training.teacher import with_targets
from judging.shipped import SHIPPED_JUDGES, shipped_judge
from tests.numerics.homes import WORDS, in_a_room, parrot, said


@pytest.fixture(scope="module")
def encoder():
    return shipped_judge().encoder


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    [speech] = with_targets([[pair for word in WORDS for pair in aligned([said(word, 0, "f3"), said(word, 0, "m3")])]])
    return Corpus([(1.0, speech)], [call(rng)], [household_noise(rng)])


def sounds(states, encoder):
    return load_heads(encoder).speech_sounds(layer_features(states, encoder))


def test_all_that_ships_is_under_25_mb_and_is_of_one_encoder(engine, encoder):
    assert (
        sum(path.stat().st_size for path in [*SHIPPED_FOLDER.iterdir(), SHIPPED_GATE, *SHIPPED_JUDGES.values()]) < 25e6
    )
    assert engine.gate.embedder.encoder == encoder


def test_the_graph_hears_as_the_network_does(encoder):
    clip = in_a_room(parrot("사랑해"))
    with torch.no_grad():
        exact = torch.cat(load_network(SHIPPED_FOLDER)(torch.from_numpy(levelled_mel(clip))[None])).numpy()
    assert np.sum(sounds(runtime.load(encoder)(clip), encoder) * sounds(exact, encoder), axis=1).min() > 0.98


def test_a_frame_is_the_same_wherever_it_lies_and_however_loud(encoder):
    clip = in_a_room(*map(parrot, WORDS))
    first, later = (
        sounds(encoder.encode(each), encoder) for each in (clip, 0.3 * np.concatenate([clip[: 137 * 320], clip]))
    )
    assert np.sum(first[60:-60] * later[137:][60:-60], axis=1).mean() > 0.99


def test_a_damaged_graph_is_logged_and_made_again(encoder, tmp_path, monkeypatch, caplog):
    clip = parrot("사랑해")
    right = runtime.load(encoder)(clip)
    copy = shutil.copytree(models_dir() / "encoders" / encoder.model_key, tmp_path / "encoders" / encoder.model_key)
    monkeypatch.setenv("BUDDYBIRD_MODELS", str(tmp_path))
    with (copy / "weights").open("r+b") as file:
        file.seek(2**21)
        file.write(bytes(2**20))
    with caplog.at_level(logging.ERROR):
        assert np.array_equal(runtime.load.__wrapped__(encoder)(clip), right)
    assert "is damaged" in caplog.text


def test_saved_weights_are_not_rounded_twice(tmp_path):
    network = load_network(SHIPPED_FOLDER)
    save_network(network, tmp_path)
    torch.testing.assert_close(load_network(tmp_path).state_dict(), network.state_dict())


def test_a_pairs_two_sides_lie_in_unrelated_places(corpus):
    places = []
    for seed in range(6):
        scenes = draw_scenes(corpus, np.random.default_rng(seed))
        assert all(np.isfinite(scene.sound).all() for scene in scenes)
        sides = [
            {int(scene.pair[frame]): frame for scene in half for frame in np.flatnonzero(scene.place[:, 0] == 0)}
            for half in (scenes[: SCENES // 2], scenes[SCENES // 2 :])
        ]
        places += [(frame, sides[1][pair]) for pair, frame in sides[0].items()]
    assert len(places) > 50
    assert abs(np.corrcoef(np.transpose(places))[0, 1]) < 0.3


def test_the_objective_trains_heads_that_fold_into_what_is_served(corpus, encoder):
    torch.manual_seed(0)
    scenes = draw_scenes(corpus, np.random.default_rng(0))
    states = torch.from_numpy(np.stack([encoder.encode(scene.sound) for scene in scenes], axis=1))
    heads, history = TrainedHeads(side_by_side(states).mean(dim=0), side_by_side(states).std(dim=0)), []
    optimiser, impostors = torch.optim.Adam(heads.parameters(), 1e-3), corpus.impostors(np.random.default_rng(0))
    for _ in range(10):
        history.append(torch.stack(list(losses(*heads(states), scenes, impostors).values())))
        optimiser.zero_grad()
        history[-1].sum().backward()
        optimiser.step()
    assert (history[-1] < 0.9 * history[0]).all()
    features, folded = layer_features(states.flatten(1, 2).numpy(), encoder), heads.folded()
    served = (folded.speech_sounds(features), folded.voice_logits(features))
    for trained in (heads(states), TrainedHeads.of(folded)(states)):
        for ours, theirs in zip(served, trained[::2], strict=True):
            assert ours == pytest.approx(theirs.detach().numpy(), abs=1e-3)


def test_the_teacher_hears_one_moment_alike_in_two_voices(corpus):
    def agreement(pair, other):
        first, second = pair.targets[0].astype(float), other.targets[1]
        return np.mean(
            np.sum(first * second.take((pair.path[: len(first)] // 320).astype(int), 0, mode="clip"), axis=1)
        )

    [(_, pairs)] = corpus.speech
    assert agreement(pairs[0], pairs[0]) > agreement(pairs[0], pairs[-2]) + 0.3
