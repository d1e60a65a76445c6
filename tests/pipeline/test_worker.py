import itertools
import subprocess
import sys

import pytest
from django.db import OperationalError, connection

from buddybird.households.models import Clip
from buddybird.pipeline.queue import RoundRobin

HANGS = """
import django, time
django.setup()
from django.conf import settings
from buddybird.pipeline.detect import _dying_if_stuck
settings.STUCK_SECONDS = 0.5
with _dying_if_stuck():
    pass
time.sleep(1)
print("A quick clip left no alarm behind.", flush=True)
with _dying_if_stuck():
    time.sleep(60)
"""


@pytest.mark.django_db(transaction=True)
def test_a_claim_whose_answer_was_lost_uses_no_attempt(make_clip, work):
    clips, updates = [make_clip() for _ in range(3)], itertools.count(1)

    def lose_first_claim(execute, sql, *rest):
        answer = execute(sql, *rest)
        if sql.startswith('UPDATE "households_clip"') and next(updates) == 1:
            raise OperationalError("the server closed the connection")
        return answer

    with connection.execute_wrapper(lose_first_claim), pytest.raises(OperationalError):
        work()

    assert list(Clip.objects.values_list("status", "attempts")) == [("queued", 0)] * len(clips)


def test_clips_that_are_out_of_reach_do_not_hold_up_the_rest(make_clip):
    first, second, third = make_clip(), make_clip(), make_clip()

    assert RoundRobin("test").claim(skip={first.id, second.id}) == third


def test_a_worker_that_hangs_in_its_models_exits_and_says_where():
    done = subprocess.run([sys.executable, "-c", HANGS], capture_output=True, text=True, timeout=50)

    assert (done.returncode, done.stdout) == (1, "A quick clip left no alarm behind.\n")
    assert "Timeout" in done.stderr
