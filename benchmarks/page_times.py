"""Each owners' page over HTTP, with a week of clips and with a year. The target is within twice.

python benchmarks/page_times.py
"""

import argparse
import math
import os
import sys
from datetime import timedelta
from pathlib import Path
from timeit import timeit

import requests
from tabulate import tabulate

from buddybird.ops.drill.installations import STACKS, scratch_installation
from buddybird.ops.drill.phones import Phone
from buddybird.practice.demo import demo_clips

sys.path.insert(0, str(Path(__file__).parents[1]))

ROUNDS = 15
WEEK, YEAR = 7, 365


def add_routine(household, days):
    """Each day has two spells of listening, and two sessions of practice."""
    from django.utils import timezone

    from buddybird.listening.history import add_past_listening, add_past_practice

    word, bird = household.words.first(), household.birds.first()
    for day in days:
        for hours in (5, 10):
            began_at = timezone.now() - timedelta(days=day, hours=hours)
            add_past_listening(household=household, began_at=began_at, ended_at=began_at + timedelta(hours=4))
            add_past_practice(word=word, bird=bird, started_at=began_at)


def time_all(session, url, screens):
    """Each page's fastest of many rounds, in ms: other work on the machine only ever adds time."""
    fastest = dict.fromkeys(screens, math.inf)
    for _ in range(ROUNDS):
        for name, path in screens.items():
            seconds = timeit(
                lambda path=path: session.get(url + path, allow_redirects=False).raise_for_status(), number=1
            )
            fastest[name] = min(fastest[name], 1000 * seconds)
    return fastest


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stack", choices=STACKS, default="embedded")
    parser.add_argument("--clips-a-day", type=int, default=500)
    options = parser.parse_args()
    models = {name: value for name, value in os.environ.items() if name == "BUDDYBIRD_MODELS"}
    with scratch_installation(options.stack, **models) as site, requests.Session() as session:
        site.start()
        site.join()
        from crowd import multiply

        from buddybird.households.models import Household
        from buddybird.recordings.uploading import begin_upload
        from tests.app.browsing import log_in
        from tests.app.screens import members_screens

        phone = Phone(site.url, "owner")
        phone.teach()
        for clip in demo_clips():
            phone.outcome(phone.upload(clip.path, clip.path.name))
        household = Household.objects.get()
        begin_upload(household=household, name="Morning", size=1000)
        log_in(session, household.memberships.get().user)
        originals, screens, timings = list(household.clips.all()), members_screens(household), []
        for days in (range(WEEK), range(WEEK, YEAR)):
            multiply(originals, range(days.start * options.clips_a_day, days.stop * options.clips_a_day), days)
            add_routine(household, days)
            timings.append(time_all(session, site.url, screens))
        week, year = timings
        rows = [[name, week[name], year[name], year[name] / week[name]] for name in week]
        print(tabulate(rows, ["", "a week, ms", "a year, ms", "ratio"], floatfmt=".1f"))
        print(f"{household.clips.count():,} clips and {household.mimics.count():,} matches in the year")
    print(f"{options.stack}; load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
