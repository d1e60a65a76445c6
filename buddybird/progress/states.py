"""Each word's learning state: weighed from the tallies, stored, and told as events. Callers hold the lock."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, datetime, time
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy, ngettext

from buddybird.households.models import Answer, Household, LearningEvent, Period, SoundTally, WordState, WordTally
from buddybird.progress.learning import EMERGING, LEARNED, NOT_YET, REMEMBERED_DAYS, STATES, Days, learning_state
from buddybird.registry.models import Kind, Promotion
from judging.policies import DEFAULT_JUDGE_POLICY, JUDGE_POLICIES

FIRST_WORD = LearningEvent.Kind.FIRST_WORD
TITLES = {NOT_YET: gettext_lazy("Not yet"), EMERGING: gettext_lazy("Getting there"), LEARNED: gettext_lazy("Learned")}
_EVIDENCE = ("praised", "tried", "margin", "confirmed", "inaccurate", "agreed")


def follow_tallies(household: Household, bird: UUID, *, captured_at: datetime | None) -> None:
    """`captured_at` is the time of the clip that changed. Without one, old clips were counted again: no news."""
    ever = {tally.key: tally for tally in WordTally.objects.filter(bird=bird, period=Period.EVER, mimics__gt=0)}
    stored = {row.key: row for row in WordState.objects.filter(bird=bird)}
    events = LearningEvent.objects.filter(bird=bird)
    if taken_back := stored.keys() - ever.keys():
        WordState.objects.filter(bird=bird, key__in=taken_back).delete()
        events.filter(key__in=taken_back).delete()
    if not ever:
        return
    firsts = dict(events.filter(kind=FIRST_WORD).values_list("key", "clip_id"))
    states = learning_states(bird, ZoneInfo(household.time_zone))

    def tell(tally: WordTally, kind: str, at: datetime, *, rises: bool, clip_id: UUID | None = None) -> None:
        news = rises and captured_at is not None and not events.filter(key=tally.key, kind=kind).exists()
        about = {"household": household, "bird_id": bird, "key": tally.key, "word_text": tally.text}
        LearningEvent.objects.create(**about, kind=kind, happened_at=at, clip_id=clip_id, news=news)

    for key, tally in ever.items():
        if key not in stored:
            stored[key] = WordState.objects.create(bird_id=bird, key=key, state=NOT_YET, since=tally.first_at)
            tell(tally, FIRST_WORD, tally.first_at, rises=True, clip_id=tally.first_clip)
        elif firsts.get(key) != tally.first_clip:
            events.filter(key=key, kind=FIRST_WORD).update(clip_id=tally.first_clip, happened_at=tally.first_at)
        row, state = stored[key], states.get(key, NOT_YET)
        if state != row.state:
            rises = STATES.index(state) > STATES.index(row.state)
            row.state, row.since = state, max(row.since, (rises and captured_at) or timezone.now())
            row.save()
            tell(tally, state, row.since, rises=rises)


def learning_states(bird: UUID, zone: ZoneInfo) -> dict[str, str]:
    """By key, for the words that the bird was lately heard to say."""
    heard = SoundTally.objects.filter(bird=bird, period=Period.DAY).exclude(parrot_sounds=0, mimics=0)
    latest = heard.order_by("-start").values_list("start", "parrot_sounds", "mimics")[:REMEMBERED_DAYS]
    if not (totals := {day: counts for day, *counts in latest}):
        return {}
    refused, retracted = _denials(bird, min(totals), zone)
    days = sorted({*totals, *(day for _key, day in refused)})
    column = {day: index for index, day in enumerate(days)}
    sounds, any_word = np.array([totals.get(day, (0, 0)) for day in days]).T
    by_key: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((1 + len(_EVIDENCE), len(days))))
    tallies = WordTally.objects.filter(bird=bird, period=Period.DAY, start__gte=days[0])
    for key, day, *counts in tallies.values_list("key", "start", "mimics", *_EVIDENCE):
        if day in column:
            by_key[key][:, column[day]] = counts
    caps, states = _caps_on(days, zone), {}
    for key, (mimics, *evidence) in by_key.items():
        evidence += [np.array([denials[key, day] for day in days]) for denials in (refused, retracted)]
        states[key] = learning_state(Days(sounds, np.maximum(0, any_word - mimics), *evidence), **caps)
    return states


def state_text(state: str, *, bird: str, mimics: int) -> str:
    """In the active language, like `event_text`."""
    if state == LEARNED:
        return gettext("%(bird)s has said this clearly, on enough days for us to be sure.") % {"bird": bird}
    if state == EMERGING:
        return gettext("%(bird)s is starting to say this. Keep practising!") % {"bird": bird}
    if not mimics:
        return gettext("We have not heard %(bird)s say this yet.") % {"bird": bird}
    return ngettext(
        "Heard %(count)d time. We need to hear it clearly on more days to be sure.",
        "Heard %(count)d times. We need to hear it clearly on more days to be sure.",
        mimics,
    ) % {"count": mimics}


def event_text(event: LearningEvent) -> str:
    sentences: dict[str, str] = {
        FIRST_WORD: gettext("%(bird)s said “%(word)s” for the first time."),
        NOT_YET: gettext("We are no longer sure that %(bird)s says “%(word)s”."),
        EMERGING: gettext("%(bird)s is getting there with “%(word)s”."),
        LEARNED: gettext("%(bird)s has learned “%(word)s”!"),
    }
    return sentences[event.kind] % {"bird": event.bird.name, "word": event.word_text}


def _denials(bird: UUID, since: date, zone: ZoneInfo) -> tuple[Counter[tuple[str, date]], Counter[tuple[str, date]]]:
    """By key and day: the matches and maybes that answers called something else, and those that were matches."""
    begin = datetime.combine(since, time.min, zone)
    answers = Answer.objects.standing().filter(household__birds=bird, created_at__gte=begin).exclude(denies="")
    its_own = answers.filter(Q(clip__bird=bird) | Q(clip__bird=None))
    rows = [
        (key, at.astimezone(zone).date(), was_match)
        for key, at, was_match in its_own.values_list("denies", "clip__captured_at", "was_match")
        if at >= begin
    ]
    return Counter((key, day) for key, day, _ in rows), Counter((key, day) for key, day, match in rows if match)


def _caps_on(days: Sequence[date], zone: ZoneInfo) -> dict[str, np.ndarray]:
    """Those of the judge that was live as each day began, so that a promotion changes nothing that is past."""
    log = Promotion.objects.filter(kind=Kind.JUDGE).order_by("id").values_list("created_at", "point__policy__caps")
    since = [moment.astimezone(zone).date() for moment, _caps in log]
    usual = JUDGE_POLICIES[DEFAULT_JUDGE_POLICY]
    in_force = [log[max(bisect_left(since, day) - 1, 0)][1] if since else usual for day in days]
    return {name: np.array([caps.get(name, cap) for caps in in_force]) for name, cap in usual.items()}
