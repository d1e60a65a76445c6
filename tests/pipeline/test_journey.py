from pathlib import Path

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from buddybird.common.leases import MAX_ATTEMPTS, ClaimLost
from buddybird.common.outages import DATABASE_OUTAGES
from buddybird.enrolment import encodings
from buddybird.enrolment.takes import Take
from buddybird.enrolment.vocabulary import choose_vocabulary
from buddybird.households.models import Clip, Reference
from buddybird.pipeline.detect import detect
from buddybird.pipeline.models import Result
from buddybird.pipeline.publish import ReferencesChanged, publish_result
from buddybird.pipeline.queue import RoundRobin, judge_again
from buddybird.pipeline.worker import judge_claimed, requeue_overdue
from buddybird.practice.demo import demo_references
from judging.models import Encoding


def state(clip):
    clip.refresh_from_db()
    return clip.outcome, clip.status, clip.attempts


@pytest.mark.parametrize("named", [True, False])
def test_a_clip_without_a_reference_is_judged_once_there_is_one(
    household, make_clip, make_reference, demo_mimic, work, named
):
    word = household.words.create(text=demo_mimic.word)
    clip = make_clip(demo_mimic.path, named_word=word if named else None)
    work()
    assert state(clip)[0] == "no_reference"

    for path in demo_references()[demo_mimic.word]:
        make_reference(word, path)
    work()

    assert state(clip)[0] == "mimic"
    history = list(clip.results.order_by("id").values_list("state", "outcome"))
    assert history == [("superseded", "no_reference"), ("current", "mimic")]


def test_a_result_is_dropped_if_the_references_changed_meanwhile(make_clip, make_reference, word, live):
    make_clip()
    clip = RoundRobin("test").claim()
    detection = detect(clip, live)
    make_reference(word)

    with pytest.raises(ReferencesChanged):
        publish_result(clip, detection)

    assert not Result.objects.exists()


def test_a_slow_worker_cannot_commit_once_another_has_the_clip(make_clip, live):
    make_clip()
    slow = RoundRobin("slow").claim()
    Clip.objects.update(lease_until=timezone.now())
    requeue_overdue()
    quick = RoundRobin("quick").claim()

    with pytest.raises(ClaimLost):
        publish_result(slow, detect(slow, live))
    judge_claimed(quick, live)

    assert Result.objects.count() == 1


def test_a_household_deleted_meanwhile_leaves_nothing(household, make_clip, live):
    make_clip()
    clip = RoundRobin("test").claim()
    detection = detect(clip, live)
    household.delete()

    with pytest.raises(ClaimLost):
        publish_result(clip, detection)

    connection.check_constraints()


def test_a_clip_deleted_while_it_is_claimed_is_no_error(make_clip, live, caplog, django_capture_on_commit_callbacks):
    make_clip()
    claimed = RoundRobin("test").claim()
    with django_capture_on_commit_callbacks(execute=True):
        Clip.objects.all().delete()

    judge_claimed(claimed, live)

    assert [record for record in caplog.records if record.levelname == "ERROR"] == []


def test_a_storage_outage_uses_no_attempts(make_clip, work, settings, tmp_path):
    clip = make_clip()
    files, settings.MEDIA_ROOT = settings.MEDIA_ROOT, tmp_path / "a file"
    settings.MEDIA_ROOT.touch()

    for _ in range(MAX_ATTEMPTS + 1):
        work()
    assert state(clip) == ("pending", "queued", 0)

    settings.MEDIA_ROOT = files
    work()
    assert state(clip)[1:] == ("done", 1)


@pytest.mark.parametrize("damaged", [False, True])
def test_a_database_outage_uses_no_attempts(make_clip, work, damaged):
    clips = [make_clip() for _ in range(3)]
    if damaged:  # Then the outage strikes while its failure is written down.
        Path(clips[1].audio.path).write_bytes(b"not audio")

    def refuse_second_result(execute, sql, values, *rest):
        if sql.startswith('INSERT INTO "pipeline_result"') and {clips[1].id, clips[1].id.hex} & set(values):
            raise OperationalError("database or disk is full")
        return execute(sql, values, *rest)

    with connection.execute_wrapper(refuse_second_result):
        work()

    assert [state(clip)[1:] for clip in clips] == [("done", 1), ("queued", 0), ("done", 1)]


@pytest.mark.django_db(transaction=True)
def test_a_database_that_turns_read_only_uses_no_attempts(make_clip, live):
    make_clip()
    clip = RoundRobin("test").claim()
    # As after a failover: it lasts until the worker connects anew.
    read_only = {"sqlite": "PRAGMA query_only = on", "postgresql": "SET default_transaction_read_only = on"}
    with connection.cursor() as cursor:
        cursor.execute(read_only[connection.vendor])

    with pytest.raises(DATABASE_OUTAGES):
        judge_claimed(clip, live)

    assert state(clip) == ("pending", "queued", 0)


def test_a_clip_whose_file_is_lost_fails_alone_and_can_be_retried(make_clip, work):
    lost, fine = make_clip(), make_clip()
    content = lost.audio.read()
    lost.audio.storage.delete(lost.audio.name)

    work()
    assert state(lost) == ("failed", "failed", MAX_ATTEMPTS)
    assert state(fine)[1] == "done"

    Path(lost.audio.path).write_bytes(content)
    judge_again(Clip.objects.filter(status="failed"))
    work()
    assert state(lost)[:2] == state(fine)[:2]


def test_failing_to_judge_again_keeps_the_verdict(make_clip, taught, demo_mimic, work):
    clip = make_clip(demo_mimic.path)
    work()
    clip.audio.storage.delete(clip.audio.name)

    judge_again(Clip.objects.all())
    work()

    assert state(clip)[:2] == ("mimic", "failed")


def test_each_reference_is_encoded_once(make_clip, taught, demo_mimic, work):
    make_clip(demo_mimic.path)
    work()
    for reference in Reference.objects.all():
        reference.audio.storage.delete(reference.audio.name)
    encodings._recent.clear()

    clip = make_clip(demo_mimic.path)
    work()

    assert state(clip)[0] == "mimic"
    assert Encoding.objects.count() == 2 * Reference.objects.count()  # As a word, and as a voice.


def test_no_clip_is_scored_against_a_cut_of_itself(make_clip, make_reference, word):
    source, other = make_clip(), make_clip()
    cut = make_reference(word, origin="mimic", cut_from=source, bird=source.bird)

    assert [entry.confirmed for entry in choose_vocabulary(source).words] == [()]
    assert [entry.confirmed for entry in choose_vocabulary(other).words] == [(Take(cut.id),)]
