from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from buddybird.accounts.consent import set_consent
from buddybird.common.refusal import Refusal
from buddybird.households.models import Clip, Label
from buddybird.labelling.feedback import give_feedback, mark_clip, withdraw_feedback
from buddybird.review.models import QueueItem
from buddybird.review.queue import drop_stale
from buddybird.staff import assignment


def take_all(reviewer, turn=1):
    return list(iter(lambda: assignment.take(reviewer=reviewer, turn=turn), None))


def label(reviewer, clip, kind="noise", **fields):
    return assignment.label_clip(reviewer=reviewer, clip=clip, kind=kind, from_queue=True, **fields)


def test_what_teaches_most_comes_first_and_the_label_says_why(research, reviewer, judged, judge_as):
    plain, shadowed, near_gate, near_judge, disputed = judged(), judged(), judged(gate=0.45), judged(0.52), judged()
    judge_as(shadowed, 0.9, state="shadow", disagrees=True)
    judge_as(plain, state="shadow", disagrees=False)
    give_feedback(clip=disputed, user=research.memberships.get().user, right=False)

    clips = [item.clip for item in take_all(reviewer)]

    assert clips == [disputed, near_judge, near_gate, shadowed, plain]
    reasons = [label(reviewer, clip).queue_reason for clip in clips]
    assert reasons == ["disputed", "near_threshold", "near_threshold", "shadow", "random"]


def test_a_maybe_comes_before_a_score_near_the_threshold(research, reviewer, conversation, judged):
    judged(0.52)

    assert [item.reason for item in take_all(reviewer)] == ["maybe", "near_threshold"]


def test_every_fourth_turn_is_drawn_from_all_clips(research, reviewer, judged):
    for _ in range(8):
        judged(0.5)

    reasons = [assignment.take(reviewer=reviewer, turn=turn).reason for turn in range(1, 9)]

    assert reasons == ["near_threshold", "near_threshold", "near_threshold", "random"] * 2


def test_the_draw_counts_the_labelled_clips_that_it_passes(research, reviewer, judged):
    first, second, third = sorted((judged(0.5) for _ in range(3)), key=lambda clip: clip.id)
    for clip in (first, third):
        assignment.label_clip(reviewer=reviewer, clip=clip, kind="noise")

    assignment.take(reviewer=reviewer, turn=4)

    assert set(Clip.objects.filter(queue_item__drawn_at__isnull=False)) == {first, second}


@pytest.mark.django_db(transaction=True)
def test_reviewers_at_once_never_share_a_clip(research, make_reviewer, judged):
    clips = {judged().id for _ in range(24)}

    def work(reviewer):
        try:
            return [item.pk for item in take_all(reviewer)]
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        taken = [pk for hand in pool.map(work, [make_reviewer(name) for name in "abcd"]) for pk in hand]

    assert sorted(taken) == sorted(clips)


def test_an_abandoned_clip_passes_on_and_its_first_holder_is_refused(research, reviewer, make_reviewer, judged):
    clip, other = judged(), make_reviewer("other")
    take_all(reviewer)
    assert take_all(other) == []
    QueueItem.objects.update(held_until=timezone.now())

    assert [item.clip for item in take_all(other)] == [clip]
    with pytest.raises(Refusal, match="Another reviewer"):
        label(reviewer, clip)
    assert assignment.renew(reviewer=reviewer) == []


@pytest.mark.parametrize("comes_back", ["to a page left open", "to a new page"])
def test_a_returning_reviewer_gets_a_new_dispute_first(research, staff_client, judged, api, comes_back):
    disputed = judged(0.9)
    for _ in range(3):
        judged(0.5)
    have = staff_client.post(reverse("review:fill")).json()["held"]
    if comes_back == "to a new page":
        have = []
    else:
        QueueItem.objects.exclude(holder=None).update(held_until=timezone.now())
    api.post(f"/api/v1/clips/{disputed.id}/feedback/", {"right": False}, format="json")

    hand = staff_client.post(reverse("review:fill"), {"have": have}).json()

    assert hand["held"][0] == str(disputed.id) and len(hand["cards"]) == 3


def test_a_label_sent_again_or_corrected_takes_the_place_of_the_first(research, reviewer, make_reviewer, judged):
    clip = judged(0.5)

    for kind in ("noise", "noise", "human"):
        label(reviewer, clip, kind)

    assert list(Label.objects.standing().values_list("kind", "queue_reason")) == [("human", "near_threshold")]
    with pytest.raises(Refusal, match="Another reviewer"):
        label(make_reviewer("other"), clip)


def test_the_queue_undoes_only_what_it_can_show(research, staff_client, reviewer, judged):
    queued, in_bulk = judged(), judged()
    label(reviewer, queued)
    assignment.label_clip(reviewer=reviewer, clip=in_bulk, kind="human")

    first, second = (staff_client.post(reverse("review:undo")).json() for _ in range(2))

    assert str(queued.id) in first["card"] and second["code"] == "nothing_to_undo"
    assert [label.clip for label in Label.objects.standing()] == [in_bulk]


def test_consent_decides_what_is_withheld(household, reviewer, judged):
    submitted, _, _ = judged(), judged(), judged(0.5)
    assert (assignment.depth()["withheld"], take_all(reviewer)) == (3, [])

    mark_clip(clip=submitted, submitted=True)
    assert (assignment.depth()["withheld"], assignment.depth()["disputed"]) == (2, 1)

    set_consent(household=household, research=True)
    assert (assignment.depth()["withheld"], len(take_all(reviewer))) == (0, 3)

    set_consent(household=household, research=False)
    assert (assignment.depth()["withheld"], [item.clip for item in assignment.renew(reviewer=reviewer)]) == (
        2,
        [submitted],
    )


def test_a_stale_item_grants_nothing(research, reviewer, judged):
    clip = judged()
    type(research).objects.update(research=False)

    assert take_all(reviewer) == []
    with pytest.raises(Refusal, match="may not hear"):
        label(reviewer, Clip.objects.get(id=clip.id))


def test_undo_walks_back_and_hands_each_clip_back(research, reviewer, make_reviewer, judged):
    clips = [judged(0.9), judged(0.9)]
    for clip in clips:
        label(reviewer, clip)

    assert [assignment.undo_latest(reviewer=reviewer).clip for _ in clips] == clips[::-1]

    assert set(Clip.objects.values_list("outcome", "comparison")) == {("mimic", None)}
    assert (len(assignment.renew(reviewer=reviewer)), take_all(make_reviewer("other"))) == (2, [])
    with pytest.raises(Refusal):
        assignment.undo_latest(reviewer=reviewer)


def test_no_one_undoes_anothers_label(research, reviewer, make_reviewer, judged):
    label(reviewer, judged())

    with pytest.raises(Refusal):
        assignment.undo_latest(reviewer=make_reviewer("other"))
    assert Label.objects.standing().count() == 1


def test_a_dispute_reopens_a_labelled_clip_until_it_is_withdrawn(research, reviewer, judged):
    clip = judged()
    label(reviewer, clip)

    give_feedback(clip=clip, user=research.memberships.get().user, right=False)
    assert assignment.depth()["disputed"] == 1

    withdraw_feedback(clip=clip)
    assert sum(assignment.depth().values()) == 0


def test_an_owners_dispute_through_the_api_comes_first(api, reviewer, judged):
    clip, _ = judged(0.9), judged(0.5)
    assert api.patch("/api/v1/household/", {"research": True}, format="json").status_code == 200

    assert api.post(f"/api/v1/clips/{clip.id}/feedback/", {"right": False}, format="json").status_code == 200

    assert [item.reason for item in take_all(reviewer)] == ["disputed", "near_threshold"]


def test_old_and_silent_items_are_dropped_but_disputes_stay(research, judged):
    old, expired, disputed, fresh = (judged() for _ in range(4))
    give_feedback(clip=disputed, user=research.memberships.get().user, right=False)
    QueueItem.objects.filter(clip__in=[old, disputed]).update(queued_at=timezone.now() - timedelta(days=31))
    Clip.objects.filter(id=expired.id).update(audio="")

    drop_stale(timezone.now())

    assert {item.clip for item in QueueItem.objects.all()} == {disputed, fresh}
