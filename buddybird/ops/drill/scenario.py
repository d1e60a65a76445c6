"""The drill itself: a backlog, each fault in turn, and the audit."""

import time
from collections.abc import Callable
from contextlib import suppress

from buddybird.celery import app
from buddybird.common.leases import MAX_ATTEMPTS
from buddybird.households.models import Clip, Household
from buddybird.ops.drill import audit, switches
from buddybird.ops.drill.faults import Fault, faults_of
from buddybird.ops.drill.installations import Installation
from buddybird.ops.drill.races import delete_during_uploads
from buddybird.ops.drill.servers import DrillError, wait_for
from buddybird.ops.drill.stalls import answered, stalled_uploads, statuses
from buddybird.ops.drill.traffic import Traffic
from buddybird.pipeline.models import Result
from buddybird.pipeline.queue import judge_again
from buddybird.practice import QUIET_CLIP

ROW = "  {:<34}{:>10}{:>18}{:>19}{:>15}"
STALLED = 200
SIGNS_OF_LIFE = 4  # More results than workers can have had in hand.
# Clips of a flood that may be finished while a neighbour's waits: those that workers hold, and a few more.
FAIR_WAIT = 10


class Drill:
    def __init__(self, site: Installation, say: Callable[[str], None]) -> None:
        self.site, self.say = site, say
        self.traffic = Traffic(site.url)
        self.problems: list[str] = []

    def run(self, clips: int) -> list[str]:
        """The promises that were broken."""
        self.check_deletions()
        switches.HOLD.set(True)
        self.traffic.flood(clips)
        switches.SLOW.set(True)
        switches.HOLD.set(False)
        self.check_fairness()
        self.check_stalled_uploads()
        self.say(ROW.format("", "in flight", "uploads repeated", "next result after", "attempts lost"))
        with self.traffic.trickling():
            for fault in faults_of(self.site):
                self.traffic.flood(clips - audit.in_flight())
                self.suffer(fault)
            self.check_fatal_clip()
        switches.SLOW.set(False)
        wait_for(lambda: not audit.in_flight(), "the queue to drain", seconds=180 + clips, pause=0.5)
        self.say(f"  {len(self.traffic.acknowledged):,} clips were acknowledged.")
        return self.problems + audit.broken_promises(self.traffic)

    def suffer(self, fault: Fault) -> None:
        waiting, setbacks = audit.in_flight(), self.traffic.flooder.setbacks
        fault.strike(self.site)
        ended, before = time.monotonic(), audit.judged()
        wait_for(lambda: audit.judged() > before, f"a result after: {fault.title}")
        pause = time.monotonic() - ended
        self.traffic.flood(SIGNS_OF_LIFE)
        wait_for(lambda: audit.judged() >= before + SIGNS_OF_LIFE, f"more results after: {fault.title}")
        repeated, lost = self.traffic.flooder.setbacks - setbacks, audit.attempts_lost()
        self.say(ROW.format(fault.title, f"{waiting:,}", repeated, f"{pause:.1f} s", lost))
        self.expect(repeated > 0 or not fault.refuses_uploads, f"No upload noticed: {fault.title}.")
        self.expect(fault.kills_workers or not lost, f"{lost} attempts were used up by the time of: {fault.title}.")

    def check_deletions(self) -> None:
        """Before any outage, which may leave a file without a row by right."""
        strays = audit.files_without_a_row()
        answers = delete_during_uploads(self.site.url)
        said = ", ".join(f"{count} got {status}" for status, count in sorted(answers.items()))
        self.say(f"  {'Deletions during uploads':<48}{said}")
        self.expect(max(answers) < 500, f"Uploads that met a deletion: {said}.")
        wait_for(lambda: not Household.objects.filter(erasing=True).exists(), "the households to be erased")
        with suppress(DrillError):  # A file goes a moment after its row.
            wait_for(lambda: audit.files_without_a_row() <= strays, "the audio to go", seconds=20, pause=1)
        left = audit.files_without_a_row() - strays
        self.expect(not left, f"Deletions left audio behind: {', '.join(sorted(left)[:5])}.")

    def check_stalled_uploads(self) -> None:
        with stalled_uploads(self.site.port, STALLED) as stalled:
            began = time.monotonic()
            self.traffic.send(self.traffic.neighbour)
            waited = time.monotonic() - began
            self.expect(not answered(stalled), "A neighbour's upload was taken only once stalled ones had timed out.")
            ends = statuses(stalled)
        self.say(f"  {f'{STALLED} uploads stall':<48}a neighbour's was taken in {waited:.1f} s")
        self.expect(ends == {408}, f"Stalled uploads ended with {sorted(ends)}.")

    def check_fairness(self) -> None:
        app.send_task("drill.long_job")
        wait_for(lambda: bool(switches.BUSY), "the long job to start")
        waiting, clip = audit.in_flight(), self.traffic.send(self.traffic.neighbour)
        self.traffic.neighbour.outcome(clip)
        switches.BUSY.set(False)
        result = Result.objects.get(clip__id=clip)
        ahead = Result.objects.filter(created_at__gt=result.clip.created_at, created_at__lt=result.created_at).count()
        self.say(f"  {'A flood, and a long evaluation':<48}a neighbour's clip waited for {ahead} of {waiting:,}")
        self.expect(ahead <= FAIR_WAIT, f"A neighbour's clip waited for {ahead} of the flood's.")

    def check_fatal_clip(self) -> None:
        phone, waiting = self.traffic.neighbour, audit.in_flight()
        switches.CRASH.set(True)
        clip = phone.upload(QUIET_CLIP, switches.FATAL_CLIENT_ID)
        self.traffic.acknowledged[clip] = QUIET_CLIP
        row = Clip.objects.filter(id=clip)
        failed = (phone.outcome(clip, pause=0.5), row.get().attempts)
        self.expect(failed == ("failed", MAX_ATTEMPTS), f"The fatal clip ended as {failed}.")
        switches.CRASH.set(False)
        judge_again(row)  # What the staff's "Judge again" calls. The audit sees that it worked.
        self.say(f"  {'A clip crashes its worker':<34}{waiting:>10,}    {failed[0]} at attempt {failed[1]}; retried")

    def expect(self, kept: bool, problem: str) -> None:
        if not kept:
            self.problems.append(problem)
