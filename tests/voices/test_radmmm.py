"""The six mistakes that are likely in building RAD-MMM, and the disentangling terms."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import betabinom
from torch.nn.functional import cross_entropy, pad

from buddybird.voices.mel import BANDS, log_magnitudes, mel_spectrogram
from buddybird.voices.radmmm import alignment, disentangle
from buddybird.voices.radmmm.config import SIZES
from buddybird.voices.radmmm.flow import Flow, pair, unpair
from buddybird.voices.radmmm.model import Batch, RadMMM
from buddybird.voices.radmmm.predictors import PitchScale
from buddybird.voices.training.trainer import optimiser_for
from tests.voices.cast import TINY, vowel

PREDICTORS = ("duration", "pitch", "voicing", "energy")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def shaken(module):
    """Layers that start at zero would hide most mistakes."""
    with torch.no_grad():
        for parameter in module.parameters():
            if not parameter.any():
                parameter.normal_(std=0.02)
    return module.eval()


def utterance(tokens=5, frames=13):
    return Batch(
        tokens=torch.randint(1, 60, (1, tokens)),
        token_counts=torch.tensor([tokens]),
        mel=torch.randn(1, BANDS, frames),
        hz=(100 + 100 * torch.rand(1, 1, frames)) * (torch.rand(1, 1, frames) > 0.3),
        energy=torch.rand(1, 1, frames),
        frame_counts=torch.tensor([frames]),
        speakers=torch.tensor([1]),
        accents=torch.tensor([0]),
    )


def padded(batch, tokens, frames):
    """Rubbish in the padding shows a leak that zeros would not."""
    grown = {name: pad(getattr(batch, name), (0, frames), value=7.0) for name in ("mel", "hz", "energy")}
    return batch._replace(tokens=pad(batch.tokens, (0, tokens), value=9), **grown)


def test_the_flow_inverts():
    flow = shaken(Flow(2 * BANDS, 4, replace(TINY, flow_steps=8)))
    flow.mixes[0].whiten(2 + 3 * torch.randn(2 * BANDS, 2000))
    mel, context, mask = torch.randn(2, BANDS, 18), torch.randn(2, 4, 9), torch.ones(2, 1, 9)
    z, _ = flow(pair(mel), context, mask)
    assert flow.exits == [0, 0, 2, 2, 4, 4, 6, 6]
    assert (unpair(flow.invert(z, context, mask, flow.inverse_mixes())) - mel).abs().max() < 1e-4


def test_the_log_determinant_is_the_jacobians():
    flow = shaken(Flow(8, 4, replace(TINY, flow_steps=5))).double()
    with torch.no_grad():
        for mix in flow.mixes:
            mix.upper *= 1.3  # An orthogonal start has a log-determinant of zero.
    x, context, mask = torch.randn(1, 8, 3).double(), torch.randn(1, 4, 3).double(), torch.ones(1, 1, 3).double()
    jacobian = torch.autograd.functional.jacobian(lambda x: flow(x, context, mask)[0], x).reshape(24, 24)
    assert flow(x, context, mask)[1].item() == pytest.approx(jacobian.slogdet().logabsdet.item(), abs=1e-9)


def test_the_first_step_starts_by_whitening():
    flow = Flow(8, 4, TINY)
    frames = (torch.eye(8) + 0.2 * torch.randn(8, 8)) @ torch.randn(8, 5000)
    flow.mixes[0].whiten(frames)
    white = flow.mixes[0](frames[None])[0][0]
    assert torch.allclose(white.cov(), torch.eye(8), atol=0.02)


@pytest.mark.parametrize("instance_norm", [False, True])
@pytest.mark.parametrize("step", [0, 100], ids=["soft", "hard"])
def test_padding_changes_no_loss(step, instance_norm):
    model = shaken(RadMMM(replace(TINY, instance_norm=instance_norm), speakers=3, accents=2))
    alone = utterance()
    expected = model.loss_terms(alone, step)
    for name, term in model.loss_terms(padded(alone, tokens=4, frames=7), step).items():
        assert term.item() == pytest.approx(expected[name].item(), rel=1e-4), name


def test_an_utterance_gives_the_same_outputs_beside_a_longer_one():
    model = shaken(RadMMM(TINY, speakers=3, accents=2))
    outputs = []
    for part in (model.encoder, model.pitch, model.duration):
        part.register_forward_hook(lambda _, __, output: outputs.append(output[0]))
    model.flow.register_forward_hook(lambda _, __, output: outputs.append(output[0][0]))
    short = utterance()
    model.loss_terms(short, 100)
    both = zip(padded(short, tokens=4, frames=7), utterance(9, 20), strict=True)
    model.loss_terms(Batch(*map(torch.cat, both)), 100)
    for alone, beside in zip(outputs[:4], outputs[4:], strict=True):
        assert torch.allclose(alone, beside[:, : alone.shape[1]], atol=1e-4)


@pytest.mark.parametrize("scale", [0.05, 1.0])
def test_the_prior_is_beta_binomial_over_tokens(scale):
    prior = alignment.diagonal_prior(torch.tensor([4]), torch.tensor([7]), (9, 6), scale)[0]
    expected = [betabinom.pmf(range(4), 3, scale * t, scale * (8 - t)) for t in range(1, 8)]
    assert np.allclose(prior[:7, :4], expected, atol=1e-6)
    assert prior.sum(1).tolist() == pytest.approx([1] * 7 + [0] * 2)


@pytest.mark.parametrize("seed", range(5))
def test_viterbi_and_forward_sum_match_enumeration(seed):
    scores = 2 * torch.randn(1, 6, 3, generator=torch.Generator().manual_seed(seed))
    counts = torch.tensor([3]), torch.tensor([6])

    def spoken(path):
        return [label for label, _ in itertools.groupby(path)]

    paths = [path for path in itertools.product(range(3), repeat=6) if spoken(path) == [0, 1, 2]]
    best = max(paths, key=lambda path: scores[0, range(6), path].sum())
    hard = alignment.best_path(scores, *counts)[0]
    assert tuple(hard.argmax(1)) == best
    assert hard.sum(0).min() >= 1 and hard.sum() == 6

    chances = torch.cat([torch.full((6, 1), -1.0), scores[0]], 1).softmax(1)
    with_blanks = [path for path in itertools.product(range(4), repeat=6) if [*filter(None, spoken(path))] == [1, 2, 3]]
    total = sum(chances[range(6), path].prod() for path in with_blanks)
    assert alignment.forward_sum_loss(scores, *counts).item() == pytest.approx(-total.log().item() / 3, rel=1e-4)


def test_pitch_is_standardised_by_speaker_over_voiced_frames():
    speakers = torch.tensor([0, 1])
    hz = torch.tensor([100.0, 220.0])[:, None, None] * (0.2 * torch.randn(2, 1, 500)).exp()
    voiced = torch.rand(2, 1, 500) > 0.4
    hz *= voiced
    scale = PitchScale(2)
    scale.fit(hz.flatten(), speakers.repeat_interleave(500))
    standard = scale.standardise(hz, speakers)
    for own, is_voiced in zip(standard, voiced, strict=True):
        assert (own[is_voiced].mean().item(), own[is_voiced].std().item()) == pytest.approx((0, 1), abs=1e-4)
        assert not own[~is_voiced].any()
    assert torch.allclose(scale.restore(standard, voiced, speakers), hz, rtol=1e-4)


def test_the_adversary_reverses_the_encoders_gradient_and_not_its_own():
    adversary = disentangle.SpeakerAdversary(8, 3)
    text, speakers = torch.randn(2, 8, 5, requires_grad=True), torch.tensor([0, 2])
    sides = [text, adversary.classifier[0].weight]
    turned = torch.autograd.grad(adversary(text, speakers, torch.ones(2, 1, 5)), sides)
    plain = torch.autograd.grad(cross_entropy(adversary.classifier(text), speakers[:, None].expand(-1, 5)), sides)
    assert plain[0].any()
    assert torch.allclose(turned[0], -plain[0]) and torch.allclose(turned[1], plain[1])


def test_predictor_losses_reach_the_predictors_alone():
    model = RadMMM(TINY, speakers=3, accents=2)
    terms = model.loss_terms(utterance(), 100)
    sum(terms[name] for name in PREDICTORS).backward()
    reached = {name.partition(".")[0] for name, parameter in model.named_parameters() if parameter.grad is not None}
    assert reached == set(PREDICTORS)


def test_the_mel_is_speecht5s():
    from transformers import SpeechT5FeatureExtractor

    samples = vowel(150) + np.random.default_rng(0).normal(0, 0.01, 8000).astype(np.float32)
    theirs = SpeechT5FeatureExtractor()(audio_target=samples, sampling_rate=16_000).input_values[0]
    assert np.abs(log_magnitudes(mel_spectrogram(samples)).T / np.log(10) - theirs).max() < 1e-3


def test_embedding_terms_follow_their_formulas():
    table = torch.tensor([[0.5, 2.0], [-0.5, -2.0], [0.0, 0.0]])  # Variances 0.25 and 4, covariance 1.
    assert disentangle.variance_loss(table).item() == pytest.approx(0.25, abs=1e-3)
    assert disentangle.covariance_loss(table).item() == pytest.approx(1)
    accents = torch.tensor([[2.0], [0.0], [1.0]])
    assert disentangle.cross_correlation_loss(accents[:2], table[:2], accents, table).item() == pytest.approx(8.5)
    assert disentangle.covariance_loss(table[:1]).item() == 0


def test_the_ablation_drops_the_disentangling_terms_alone():
    names = [set(RadMMM(replace(TINY, disentangle=on), 3, 2).loss_terms(utterance(), 100)) for on in (True, False)]
    assert names[0] - names[1] == {"adversary", "variance", "covariance", "cross_correlation"}


def test_the_small_model_is_about_four_million_parameters():
    assert 3.5e6 < sum(parameter.numel() for parameter in RadMMM(SIZES["small"], 49, 5).parameters()) < 4.5e6


@pytest.mark.parametrize("optimiser", ["Adam", "RAdam"])
def test_weights_that_get_no_gradient_do_not_waste_away(optimiser):
    config = replace(TINY, optimiser=optimiser)
    model = RadMMM(config, speakers=3, accents=2)
    direction = model.energy.convs[0].conv.parametrizations.weight.original1
    before, stepper = direction.norm().item(), optimiser_for(model, config)
    direction.grad = torch.zeros_like(direction)
    for _ in range(200):
        stepper.step()
    assert direction.norm().item() == pytest.approx(before, rel=1e-3)
