"""Multiplies the judged clips of a scratch installation inside its database, a million in a few minutes."""

from django.db import connection, transaction

from buddybird.households.models import ChangeCounter, Clip, Household, Maybe, Mimic
from buddybird.pipeline.models import Result
from buddybird.progress.tallies import recount
from gating.models import GateResult
from judging.models import Judgement

FIRST_CHANGE = 10**6
DAY_SECONDS = 24 * 3600


def multiply(originals: list[Clip], numbers: range, days: range = range(730)) -> None:
    """Copy number n is of original n modulo their count. The copies spread over those days ago."""
    age = f"({days.start * DAY_SECONDS} + n * 7919 * 7919 %% {len(days) * DAY_SECONDS})"
    if connection.vendor == "postgresql":
        clip, moment = "lpad(to_hex(n), 32, '0')::uuid", f"now() - {age} * interval '1 second'"
        uid = "gen_random_uuid()"
    else:
        clip, moment = "printf('%%032x', n)", f"datetime('now', -{age} || ' seconds')"
        uid = "lower(hex(randomblob(16)))"
    key, change = "-1 - n", f"{FIRST_CHANGE} + n"  # Negative keys never meet those that the database hands out.
    linked = {column: f"CASE WHEN {column} IS NOT NULL THEN {key} END" for column in ("gate_id", "judgement_id")}
    changes = {
        Clip: {"id": clip, "client_id": "'copy-' || n", "captured_at": moment, "created_at": moment, "change": change},
        GateResult: {"id": key, "clip_id": clip},
        Judgement: {"id": key, "clip_id": clip},
        Result: {"clip_id": clip, "created_at": moment, **linked},
        Mimic: {"uid": uid, "clip_id": clip, "captured_at": moment},
        Maybe: {"uid": uid, "clip_id": clip, "captured_at": moment},
    }
    for turn, original in enumerate(originals):
        mine = numbers[turn :: len(originals)]
        with transaction.atomic():
            for model, changed in changes.items():
                _copy(model, changed, original, mine)
    ChangeCounter.objects.update(value=FIRST_CHANGE + numbers.stop)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # As autovacuum would have by now.
    for household in Household.objects.all():
        recount(household)


def _copy(model, changed: dict[str, str], original: Clip, numbers: range) -> None:
    quote = connection.ops.quote_name
    columns = [field.column for field in model._meta.concrete_fields if field.column != "id" or "id" in changed]
    values = [changed.get(column, quote(column)) for column in columns]
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE numbers(n) AS (SELECT CAST({numbers[0]} AS bigint)"
            f" UNION ALL SELECT n + {numbers.step} FROM numbers WHERE n < {numbers[-1]})"
            f" INSERT INTO {model._meta.db_table} ({', '.join(map(quote, columns))})"
            f" SELECT {', '.join(values)} FROM numbers, {model._meta.db_table}"
            f" WHERE {'id' if model is Clip else 'clip_id'} = %s",
            [original.id.hex],
        )
