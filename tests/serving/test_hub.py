"""The hub's real client, with a token, against a stand-in."""

import pytest

from buddybird.encoders.download import ModelRefused, ModelUnreachable, model_folder

COMMIT = "1" * 40


def weights():
    return sorted(path.name for path in model_folder("whisper-base", COMMIT).iterdir() if "model" in path.name)


@pytest.mark.parametrize("status", [401, 403])
def test_a_bad_token_does_not_stand_in_the_way_of_a_public_model(hub, status):
    hub.status_of = lambda file, token: status if token else 200

    assert weights() == ["model.safetensors"]


def test_a_private_model_is_fetched_with_the_token_or_asks_for_one(hub):
    hub.status_of = lambda file, token: 401
    with pytest.raises(ModelRefused, match=r"\(401\).*HF_TOKEN"):
        weights()

    hub.status_of = lambda file, token: 200 if token else 401
    assert weights() == ["model.safetensors"]


def test_blocked_weights_are_not_taken_for_missing_ones(hub):
    hub.status_of = lambda file, token: 200 if file.endswith(".json") else 403
    with pytest.raises(ModelUnreachable, match=r"model\.safetensors .* \(403\).*firewall"):
        weights()

    hub.status_of = lambda file, token: 200
    assert weights() == ["model.safetensors"]


def test_weights_in_the_older_format_are_found(hub):
    hub.status_of = lambda file, token: 404 if file == "model.safetensors" else 200

    assert weights() == ["pytorch_model.bin"]
