import pytest

from buddybird.accounts.erasure import erase_clip
from buddybird.households.models import Label
from buddybird.labelling.feedback import give_feedback
from buddybird.labelling.labels import add_label, undo_label
from buddybird.pipeline.queue import judge_again


@pytest.fixture
def clip(make_clip, taught, demo_mimic, work):
    """Judged a mimic by the model."""
    clip = make_clip(demo_mimic.path, named_word=taught[demo_mimic.word])
    work()
    return clip


@pytest.fixture
def shown(api, clip):
    return lambda: api.get(f"/api/v1/clips/{clip.id}/").json() | {"audio_url": None}  # Each link is new.


@pytest.mark.parametrize(
    ("kind", "outcome"), [("human", "not_parrot"), ("noise", "not_parrot"), ("non_speech", "no_mimic")]
)
def test_a_label_overrides_the_model_even_when_it_judges_again(household, clip, shown, work, kind, outcome):
    add_label(clip=clip, kind=kind)
    judge_again(household.clips.all())
    work()

    assert [shown()[name] for name in ("outcome", "reviewed", "score", "matches")] == [outcome, True, None, []]


def test_unsure_and_undo_let_the_model_speak(clip, shown):
    by_model = shown()
    first = add_label(clip=clip, kind="human")
    unsure = add_label(clip=clip, kind="unsure")
    assert shown() == by_model

    undo_label(label=unsure)
    assert shown()["outcome"] == "not_parrot"

    undo_label(label=first)
    assert shown() == by_model
    assert Label.objects.count() == 2


def test_an_inaccurate_mimic_is_a_flagged_mimic(clip, shown, demo_mimic):
    by_model = shown()

    add_label(clip=clip, kind="mimic", word=f" {demo_mimic.word.upper()} ", inaccurate=True)

    assert shown()["matches"] == [by_model["matches"][0] | {"inaccurate": True}]


def test_a_word_that_was_never_taught_has_text_but_no_score(clip, shown):
    add_label(clip=clip, kind="mimic", word="microwave")

    assert [shown()[name] for name in ("outcome", "word", "word_text", "score")] == ["mimic", None, "microwave", None]


def test_feedback_changes_nothing_and_a_deleted_word_leaves_its_text(clip, shown, owner, demo_mimic):
    give_feedback(clip=clip, user=owner, right=False)
    clip.named_word.delete()
    add_label(clip=clip, kind="unsure")

    assert [shown()[name] for name in ("outcome", "word", "word_text")] == ["mimic", None, demo_mimic.word]


def test_a_label_is_never_edited(make_clip):
    label = add_label(clip=make_clip(), kind="noise")

    with pytest.raises(TypeError, match="never changes"):
        label.save()


def test_each_change_takes_the_next_number(household, make_clip):
    first, second = make_clip(), make_clip()
    second_id = second.id

    add_label(clip=first, kind="noise")
    erase_clip(second)

    assert list(household.clips.values_list("change", flat=True)) == [3]
    assert list(household.deleted_clips.values_list("clip_id", "change")) == [(second_id, 4)]
