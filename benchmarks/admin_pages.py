"""Each admin page's time as one installation grows from 10,000 clips to 1,000,000.

    python benchmarks/admin_pages.py --stack embedded

The demo's clips are judged for real. The rest are copies of their rows, over 30 days, 100 to a household. Three
households in ten take part in research, one clip in 20 is near a threshold, and one in 50 is labelled.
"""

import argparse
import os
import random
import time
import uuid
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from tabulate import tabulate

from buddybird.ops.drill.installations import STACKS, scratch_installation

A_HOUSEHOLD = 100
OUTCOMES = ["no_mimic"] * 28 + ["not_parrot"] * 15 + ["too_quiet"] * 3 + ["mimic"] * 2 + ["no_reference"]
WORDS = ["안녕", "사랑해", "hello", "pretty bird", "good night"]
FIRST = 1000  # Copies are numbered from here, past the demo's rows.
REPEATS = 5


def set_up() -> None:
    from django.core.management import call_command

    from buddybird.deployment.promotion import set_up_first_versions
    from buddybird.households.models import Clip, Feedback, User
    from buddybird.labelling.labels import add_label
    from buddybird.ops.demo import create_demo_account, load_demo
    from buddybird.pipeline.worker import ClipWorker
    from buddybird.review.listening import log_listen

    call_command("migrate", verbosity=0)
    set_up_first_versions(print)
    create_demo_account()
    load_demo()
    ClipWorker("benchmark").work(60)
    staff = User.objects.create_superuser("benchmark@localhost")
    clip = Clip.objects.filter(outcome="mimic").earliest("created_at")
    Feedback.objects.create(clip=clip, right=True)
    add_label(clip=clip, kind="mimic", word=clip.word_text, reviewer=staff)
    log_listen(user=staff, recording=clip, in_part=False)


def grow(start: int, stop: int) -> None:
    from django.db import connection, transaction
    from django.utils import timezone

    from buddybird.households.models import Bird, Clip, Household, Word
    from buddybird.review.models import Comparison

    model = Comparison.objects.earliest("id").clip
    rng, now = random.Random(start), timezone.now()
    columns = ["id", "household_id", "bird_id", "created_at", "outcome", "word_text", "change"]
    homes = [Household(name=f"Home {n}", research=n % 10 < 3) for n in range(start // A_HOUSEHOLD, stop // A_HOUSEHOLD)]
    birds = [Bird(household=home, name=f"Bird of {home.name}") for home in homes]
    as_key = partial(Clip._meta.pk.get_db_prep_value, connection=connection)

    def row(number: int) -> tuple[Any, ...]:
        bird, outcome = rng.choice(birds), rng.choice(OUTCOMES)
        when = connection.ops.adapt_datetimefield_value(now - timedelta(days=30 * rng.random()))
        keys = uuid.UUID(int=rng.getrandbits(128)), bird.household_id, bird.id
        return *map(as_key, keys), when, outcome, rng.choice(WORDS) if "mimic" in outcome else "", FIRST + number

    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA cache_size = -2000000")
        with transaction.atomic():
            Household.objects.bulk_create(homes)
            Bird.objects.bulk_create(birds)
            Word.objects.bulk_create(Word(household=home, text=text, key=text) for home in homes for text in WORDS)
            cursor.execute(f"CREATE TEMP TABLE seed AS SELECT {', '.join(columns)} FROM households_clip LIMIT 0")
            for first in range(start, stop, 100):
                values = ", ".join([f"({', '.join(['%s'] * len(columns))})"] * 100)
                rows = map(row, range(first, first + 100))
                cursor.execute(f"INSERT INTO seed VALUES {values}", [value for each in rows for value in each])
            copy_rows(cursor, model, {column: f"seed.{column}" for column in columns})
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM ANALYZE")  # As autovacuum would have, by the time a table grew this large.
    connection.close()


def copy_rows(cursor: Any, clip: Any, seeded: dict[str, str]) -> None:
    """For each seed, copies of the clip's own row and of those that hang on it."""
    from django.db import connection

    def copy(row: Any, where: str = "true", **changed: str) -> None:
        names, table = [field.column for field in row._meta.concrete_fields], row._meta.db_table
        number, when = "seed.change", "seed.created_at"
        changed = {"id": number, "clip_id": "seed.id", "household_id": "seed.household_id"} | changed
        changed = dict.fromkeys(["created_at", "captured_at", "queued_at"], when) | changed
        quoted = {name: connection.ops.quote_name(name) for name in names}
        values = ", ".join(changed.get(name, f"model.{quoted[name]}") for name in names).replace("%", "%%")
        cursor.execute(
            f"INSERT INTO {table} ({', '.join(quoted.values())}) SELECT {values} FROM seed CROSS JOIN {table} model"
            f" WHERE model.{row._meta.pk.column} = %s AND {where.replace('%', '%%')}",
            [row._meta.pk.get_db_prep_value(row.pk, connection)],
        )

    labelled, judged = "seed.change % 50 = 0", "seed.outcome IN ('mimic', 'no_mimic')"
    consents = "(SELECT research FROM households_household WHERE id = seed.household_id)"
    result = clip.results.get()
    copy(clip, **seeded, client_id="''", label_id=f"CASE WHEN {labelled} THEN seed.change END")
    copy(result.gate)
    copy(result.judgement, judged)
    copy(result, outcome="seed.outcome", gate_id="seed.change", judgement_id=f"CASE WHEN {judged} THEN seed.change END")
    for row in (clip.label, clip.comparison, clip.feedback, clip.listens.get()):
        copy(row, labelled)
    copy(
        clip.queue_item,
        reason="CASE WHEN seed.change % 20 = 1 THEN 'near_threshold' ELSE 'random' END",
        state=f"CASE WHEN {labelled} THEN 'labelled' WHEN {consents} THEN 'waiting' ELSE 'withheld' END",
        drawn_at="CASE WHEN seed.change % 200 = 0 THEN seed.created_at END",
    )


def pages() -> dict[str, Callable[[], Any]]:
    from django.contrib import admin
    from django.test import Client
    from django.urls import reverse

    from buddybird.households.models import User
    from buddybird.review.models import Comparison, QueueItem

    staff = User.objects.get(email="benchmark@localhost")
    client = Client(SERVER_NAME="localhost")
    client.force_login(staff)
    clips, clip = reverse("admin:households_clip_changelist"), Comparison.objects.earliest("id").clip
    addresses = ["/admin/", reverse("review:queue"), reverse("review:try"), f"{clips}{clip.id}/change/"]
    addresses += [reverse("admin:households_household_change", args=[clip.household_id])]
    for model in admin.site._registry:
        addresses.append(reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist"))
    queries = ["p=5", "outcome__exact=mimic", "outcome__exact=failed", "q=hello", "q=Home 1", "q=Bird of Home 1"]
    queries += [f"q={clip.id.hex[:8]}", *(f"show={show}" for show in ("labelled", "unlabelled", "audible", "failed"))]
    addresses += [f"{clips}?{query}" for query in queries]
    labels = reverse("admin:households_label_changelist")
    addresses += [f"{labels}?kind__exact=mimic", f"{labels}?q=bird", f"{labels}?kind__exact=noise"]

    def take_three() -> Any:
        QueueItem.objects.filter(holder=staff).update(holder=None, held_until=None)
        return client.post(reverse("review:fill"))

    named = {
        address.replace(str(clip.id), "ID").replace(str(clip.household_id), "ID"): address for address in addresses
    }
    return {name: partial(client.get, address) for name, address in named.items()} | {
        "three clips to review": take_three
    }


def milliseconds() -> dict[str, float]:
    """The best of several rounds. It is CPU time, which a busy machine disturbs less, plus any wait for PostgreSQL."""
    from django.db import connection

    requests, best, waits = pages(), {}, []

    def timed(execute: Callable[..., Any], *query: Any) -> Any:
        began = time.perf_counter()
        result = execute(*query)
        waits.append(time.perf_counter() - began if connection.vendor == "postgresql" else 0)
        return result

    with connection.execute_wrapper(timed):
        for name, request in list(requests.items()) * REPEATS:
            waits.clear()
            began = time.process_time()
            if (status := request().status_code) not in (200, 302):
                raise SystemExit(f"{name} answered {status}.")
            best[name] = min(best.get(name, float("inf")), 1000 * (time.process_time() - began + sum(waits)))
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stack", choices=STACKS, default="embedded")
    parser.add_argument("--clips", type=int, default=1_000_000)
    options = parser.parse_args()
    with scratch_installation(options.stack) as site:
        site.join()
        set_up()
        grow(0, 10_000)
        small = milliseconds()
        grow(10_000, options.clips)
        large = milliseconds()
    rows = sorted(([name, small[name], large[name], large[name] / small[name]] for name in small), key=lambda r: -r[3])
    print(tabulate(rows, ["page", "10,000, ms", f"{options.clips:,}, ms", "ratio"], floatfmt=".2f"))
    print(f"{options.stack}; load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
