"""Each API list and report over HTTP, with 10,000 clips and with 1,000,000, all in the household that asks.

python benchmarks/api_lists.py --stack production
"""

import argparse
import math
import os
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from timeit import timeit

import requests
from tabulate import tabulate

from buddybird.ops.drill.installations import STACKS, Installation, scratch_installation
from buddybird.ops.drill.phones import Phone
from buddybird.practice import QUIET_CLIP
from buddybird.practice.demo import demo_clips

ROUNDS = 25
SMALL = 10_000


def routes(phone: Phone, clip: str) -> dict[str, str]:
    word = phone.call("GET", f"clips/{clip}/")["word"]
    unsaid = next(row["id"] for row in phone.call("GET", "words/")["results"] if row["text"] == "사랑해")
    month = (datetime.now(UTC) - timedelta(days=400)).date()
    during = f"since={month}T00:00Z&until={month + timedelta(days=30)}T00:00Z"
    plain = [
        *("birds/", "words/", "household/", "household/listens/", "clips/", "clips/changes/"),
        *("clips/?outcome=mimic", "clips/?outcome=failed", "clips/?order=score", "clips/?kept=true"),
        *("matches/", "matches/?order=score", "matches/?favourite=true", "progress/events/"),
        *(f"progress/?period={period}" for period in ("day", "week", "month")),
    ]
    return {path: path for path in plain} | {
        "words/ID/references/": f"words/{word}/references/",
        "clips/ID/": f"clips/{clip}/",
        "clips/, second page": phone.call("GET", "clips/")["next"].partition("/api/v1/")[2],
        "clips/?bird=": f"clips/?bird={phone.bird}",
        "clips/?bird=&outcome=failed": f"clips/?bird={phone.bird}&outcome=failed",
        "clips/?word=": f"clips/?word={word}",
        "clips/?word=, never said": f"clips/?word={unsaid}",
        "clips/?since=&until=": f"clips/?{during}",
        "clips/?word=&since=&until=": f"clips/?word={word}&{during}",
        "progress/?bird=": f"progress/?bird={phone.bird}",
    }


def time_all(site: Installation, phone: Phone, clip: str) -> dict[str, float]:
    """Each request's fastest of many rounds, in ms: other work on the machine only ever adds time."""
    calls = {name: partial(phone.call, "GET", path) for name, path in routes(phone, clip).items()}
    for path in ("/healthz", "/metrics"):
        calls[path] = partial(requests.get, site.url + path, headers={"Authorization": "Bearer benchmark"})
    calls["POST clips/"] = lambda: phone.upload(QUIET_CLIP, str(time.time_ns()))
    fastest = dict.fromkeys(calls, math.inf)
    for _ in range(ROUNDS):
        for name, call in calls.items():
            fastest[name] = min(fastest[name], 1000 * timeit(call, number=1))
    return fastest


def database_bytes() -> int:
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_database_size(current_database())"
            if connection.vendor == "postgresql"
            else "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        )
        return cursor.fetchone()[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stack", choices=STACKS, default="embedded")
    parser.add_argument("--clips", type=int, default=1_000_000)
    options = parser.parse_args()
    with scratch_installation(options.stack, BUDDYBIRD_METRICS_TOKEN="benchmark") as site:
        site.start()
        site.join()
        from crowd import multiply

        from buddybird.households.models import Clip
        from buddybird.ops.drill.audit import in_flight
        from buddybird.ops.drill.servers import wait_for

        phone = Phone(site.url, "owner")
        phone.teach()
        clips = [phone.upload(clip.path, clip.path.name) for clip in demo_clips()]
        mimic = min(clips, key=lambda clip: phone.outcome(clip) != "mimic")
        originals, timings = list(Clip.objects.all()), []
        for numbers in (range(SMALL), range(SMALL, options.clips)):
            multiply(originals, numbers)
            timings.append(time_all(site, phone, mimic))
            wait_for(lambda: not in_flight(), "the uploads to be judged")
        small, large = timings
        rows = [[name, small[name], large[name], large[name] / small[name]] for name in small]
        print(tabulate(rows, ["", f"{SMALL:,}, ms", f"{options.clips:,}, ms", "ratio"], floatfmt=".1f"))
        print(f"{database_bytes() / options.clips:,.0f} bytes of database a clip")
    print(f"{options.stack}; load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
