import io
import json

import numpy as np
import pytest

from buddybird import load_model, save_model
from buddybird.engine.defaults import default_engine, new_judge, shipped_gate
from buddybird.engine.saved import HEADER, ModelFileError, SavedModel, SavedPolicy
from buddybird.fitting.fitted import pack_arrays, unpack_arrays


@pytest.fixture(scope="module")
def model():
    strict = SavedPolicy("ours", {"human": 0.01})
    return SavedModel(default_engine(shipped_gate(), new_judge()), gate_policy=strict, households=("김씨네",))


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    save_model(path := tmp_path_factory.mktemp("models") / "kiwi.buddybird", model)
    return path.read_bytes()


def with_header(saved, **changes):
    arrays = unpack_arrays(saved)
    header = json.dumps(json.loads(arrays[HEADER].tobytes()) | changes)
    return pack_arrays(arrays | {HEADER: np.frombuffer(header.encode(), np.uint8)})


def pickled(saved):
    np.savez(content := io.BytesIO(), **{HEADER: np.array([print], object)})
    return content.getvalue()


def test_a_model_comes_back_as_it_was_saved(model, saved):
    loaded = load_model(io.BytesIO(saved))

    assert (loaded.gate_policy, loaded.judge_policy) == (model.gate_policy, model.judge_policy)
    assert loaded.households == ("김씨네",)
    for kind in ("gate", "judge"):
        before, after = (getattr(each.engine, kind) for each in (model, loaded))
        assert getattr(model.engine, f"{kind}_thresholds") == getattr(loaded.engine, f"{kind}_thresholds")
        assert before.spec == after.spec
        np.testing.assert_equal(after.arrays, before.arrays)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda saved: b"", "not a BuddyBird model"),
        (lambda saved: pack_arrays({"weights": np.zeros(3)}), "not a BuddyBird model"),
        (lambda saved: saved[: len(saved) // 2], "damaged or cut short"),
        (lambda saved: saved[:50_000] + bytes([saved[50_000] ^ 1]) + saved[50_001:], "damaged or cut short"),
        (pickled, "damaged or cut short"),
        (lambda saved: with_header(saved, version=99), "a later BuddyBird"),
        (lambda saved: with_header(saved, judge={"spec": {}}), "cannot run"),
    ],
)
def test_a_damaged_or_foreign_file_is_named(saved, tmp_path, spoil, cause):
    (tmp_path / "bad.buddybird").write_bytes(spoil(saved))

    with pytest.raises(ModelFileError, match=f"bad.buddybird .*{cause}"):
        load_model(tmp_path / "bad.buddybird")
