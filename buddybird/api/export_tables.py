"""What an export holds. No token, key or secret address is in it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.db.models import F, Model, Prefetch, QuerySet

from buddybird.api.paging import MAX_PAGE, OldestFirst
from buddybird.households.models import Clip, Household, Label, Membership, Recording, Reference
from buddybird.listening.quiet_hours import quiet_hours_of
from buddybird.notifications.models import NoticeDelivery, Preferences, PushSubscription
from buddybird.pipeline.models import Result
from buddybird.recordings.models import UploadedRecording
from buddybird.voices.models import Prompt

ROUTINE = ("id", "word", "listener", "sounds", "rounds", "repeats", "pause", "rest", "created_at")


def plain_tables(member: Membership) -> dict[str, Iterable[object]]:
    household = member.household
    tables: dict[str, Iterable[object]] = {
        "household": [_pick(household, "id name time_zone sharing research created_at")],
        "members": list(household.memberships.values("user", "user__email", "role", "created_at")),
        "birds": list(household.birds.values("id", "name", "species", "created_at")),
        "words": list(household.words.values("id", "text", "language", "pronunciation", "created_at")),
        "listeners": list(household.listeners.values("id", "name", "bird", "seen_at", "created_at")),
        "listening": list(household.listening_spells.values("listener", "began_at", "ended_at")),
        "quiet_hours": [_pick(quiet_hours_of(household), "start end")],
        "schedules": list(household.schedules.values(*ROUTINE, "at", "weekdays", "enabled")),
        "practice": list(household.practicesessions.values(*ROUTINE, "bird", "started_at", "ended_at", "plays")),
        "learning": list(household.learning_events.values("kind", "bird", "word_text", "clip_id", "happened_at")),
        **_notifications(household),
        "listens": (_pick(listen, "created_at clip reference") for listen in _walk(household.listens.all())),
    }
    if member.role == Membership.Role.OWNER:
        tables["invitations"] = list(household.invitations.values("id", "email", "created_at", "expires_at"))
    return tables


def tables_with_audio(household: Household) -> list[tuple[str, QuerySet, Callable[[Any], dict[str, Any]]]]:
    """Each one's name, its rows, and what describes a row."""
    return [
        ("references", Reference.objects.filter(word__household=household).order_by("created_at"), _reference),
        ("prompts", Prompt.objects.filter(word__household=household).order_by("created_at"), _prompt),
        ("clips", _with_history(household.clips.order_by("captured_at")), _clip),
    ]


def describe_long_recording(recording: UploadedRecording) -> dict[str, Any]:
    return _pick(recording, "id name bird size started_at created_at duration problem")


def _notifications(household: Household) -> dict[str, Iterable[object]]:
    theirs, user = {"member__household": household}, F("member__user")
    choices = ("language", "evening_mail", "first_word", "word_learned", "listener_dead")
    about = {name: F(f"notice__{name}") for name in ("kind", "listener")} | {"word_text": F("notice__event__word_text")}
    told = (
        NoticeDelivery.objects.filter(**theirs)
        .order_by("id")
        .values("subscription", "status", "due_at", user=user, **about)
    )
    return {
        "notification_settings": list(Preferences.objects.filter(**theirs).values(*choices, user=user)),
        "push_subscriptions": list(PushSubscription.objects.filter(**theirs).values("id", "created_at", user=user)),
        "notifications": [row | {"by": "push" if row["subscription"] else "mail"} for row in told],
    }


def _walk(rows: QuerySet) -> Iterator[Any]:
    """By short queries: a cursor held open for a slow phone would keep the database from tidying up."""
    order, after = OldestFirst(), None
    while batch := list(order.following(rows, after)[:MAX_PAGE]):
        yield from batch
        after = batch[-1].created_at, batch[-1].pk


def _pick(row: Model, names: str) -> dict[str, Any]:
    """A foreign key as its id."""
    return {name: row.serializable_value(name) for name in names.split()}


def _recording(recording: Recording, names: str) -> dict[str, Any]:
    return _pick(recording, f"id {names} duration created_at")


def _reference(reference: Reference) -> dict[str, Any]:
    return _recording(reference, "word origin takes corrected warnings")


def _prompt(prompt: Prompt) -> dict[str, Any]:
    return _recording(prompt, "word voice pronunciation pitch pace")


def _with_history(clips: QuerySet[Clip]) -> QuerySet[Clip]:
    results = Result.objects.select_related("gate", "judgement").order_by("id")
    labels = Label.objects.select_related("undo").order_by("id")
    return clips.select_related("feedback", "piece").prefetch_related(
        "mimics", "maybes", "answers__undo", Prefetch("results", results), Prefetch("labels", labels)
    )


def _clip(clip: Clip) -> dict[str, Any]:
    heard = "word word_text score start end inaccurate"
    opinion = "user right note outcome words current created_at"
    facts = f"captured_at outcome reason {heard} reviewed answered kept submitted expires_at"
    return _recording(clip, f"bird bird_source named_word client_id {facts}") | {
        "piece": _pick(clip.piece, "recording offset") if hasattr(clip, "piece") else None,
        "answers": [
            _pick(answer, "id said word word_text bird start end user created_at") | {"undone": hasattr(answer, "undo")}
            for answer in clip.answers.all()
        ],
        "matches": [_pick(mimic, f"uid bird {heard} answered favourite") for mimic in clip.mimics.all()],
        "maybes": [_pick(maybe, "uid bird word word_text score start end reason") for maybe in clip.maybes.all()],
        "feedback": _pick(clip.feedback, opinion) if hasattr(clip, "feedback") else None,
        "labels": [
            _pick(label, "kind word_text inaccurate start end created_at") | {"undone": hasattr(label, "undo")}
            for label in clip.labels.all()
        ],
        "results": [_result(result) for result in clip.results.all()],
    }


def _result(result: Result) -> dict[str, Any]:
    utterances = result.judgement.utterances if result.judgement else ()
    return _pick(result, "state outcome reason created_at") | {
        "gate": result.gate and _pick(result.gate, "loudness_dbfs score passed"),
        # Not the best reference, which may be another household's.
        "words": [
            {name: getattr(each, name) for name in ("word", "score", "start", "end", "decision", "reason")}
            | {"accepted": each.decision == "match"}
            for each in utterances
        ],
    }
