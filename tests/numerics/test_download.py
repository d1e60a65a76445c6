"""The hub's real client, against a stand-in hub on this machine."""

import hashlib

import pytest

from buddybird.encoders import download


@pytest.fixture
def hub(hub, weights, monkeypatch):
    """It answers with its `statuses` in turn, and then always with the last."""
    hub.has_the_model = False
    hub.status_of = lambda file, token: hub.statuses.pop(0) if len(hub.statuses) > 1 else hub.statuses[0]
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    return hub


def fetch():
    return download.hub_file("someone/model", "config.json", "0" * 40)


@pytest.mark.parametrize("status", [403, 404])
def test_a_refusal_names_its_status_and_is_not_remembered(hub, status):
    hub.statuses = [status]
    with pytest.raises(download.ModelRefused, match=str(status)):
        fetch()
    hub.statuses = [200]
    assert fetch().read_text() == "{}"


def test_a_lasting_fault_is_reported(hub):
    hub.statuses = [503]
    with pytest.raises(download.ModelUnreachable, match="could not be downloaded"):
        fetch()


def test_a_passing_fault_is_retried(hub):
    hub.statuses = [503] * 7 + [200]
    assert fetch().read_text() == "{}"


@pytest.mark.parametrize(("content", "kept"), [(b"weights", True), (b"wei\0\0ts", False)])
def test_downloaded_weights_are_discarded_if_they_differ_from_their_digest(tmp_path, content, kept):
    blob = tmp_path / hashlib.sha256(b"weights").hexdigest()
    blob.write_bytes(content)
    (tmp_path / "model.safetensors").symlink_to(blob)
    download.discard_damaged(tmp_path)
    assert blob.exists() == (tmp_path / "model.safetensors").is_symlink() == kept
