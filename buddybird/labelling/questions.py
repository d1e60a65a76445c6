"""The day's few questions: the maybes whose answers would teach the most, and matches of no known bird."""

from collections import Counter
from datetime import datetime, time, timedelta
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from buddybird.common.spelling import word_key
from buddybird.engine.results import MATCH_SCORE
from buddybird.households.locks import lock_household
from buddybird.households.models import Answer, Household, Maybe, Mimic, Reference, Sound
from buddybird.labelling.second_looks import RECENT
from buddybird.progress.matches import today_in
from judging.scores import MAYBE_SCORE

DAILY_QUESTIONS = 5
CANDIDATES = 100
# Added to a score: in full for a word with no confirmed mimic, and less with each that it has or is being asked for.
NEED = 0.15
# Each "no" to a word in this time raises the score that is worth asking about, until a "yes".
NOES_REMEMBERED, RAISED_BY_A_NO, HIGHEST_BAR = timedelta(days=7), 0.03, MATCH_SCORE - 0.02

Question = Maybe | Mimic


def open_questions(*, household: Household) -> list[Question]:
    """The most useful first. Each answer takes one from the day's allowance, and undoing it gives that back."""
    room = DAILY_QUESTIONS - answered_today(household=household)
    if room <= 0:
        return []
    noes = _recent_noes(household)

    def bar(row: Question) -> float:
        return min(MAYBE_SCORE + RAISED_BY_A_NO * noes[word_key(row.word_text)], HIGHEST_BAR)

    left = [row for row in _candidates(household) if _score(row) >= bar(row)]
    cuts = Reference.objects.filter(word__household=household, origin=Reference.Origin.MIMIC)
    known: Counter[tuple[UUID | None, UUID | None]] = Counter(cuts.values_list("bird", "word"))
    chosen: list[Question] = []
    while left and len(chosen) < room:
        best = max(left, key=lambda row: (_score(row) + NEED / (1 + known[row.bird_id, row.word_id]), row.captured_at))
        chosen.append(best)
        known[best.bird_id, best.word_id] += 1
        left = [row for row in left if row.clip_id != best.clip_id]  # A burst is one call repeated.
    return chosen


def answered_today(*, household: Household) -> int:
    morning = datetime.combine(today_in(household), time.min, ZoneInfo(household.time_zone))
    return Answer.objects.standing().filter(household=household, created_at__gte=morning, was_question=True).count()


def skip_question(*, utterance: Question) -> None:
    """Its owner cannot tell. It stays what it is, and is not asked about again."""
    with lock_household(utterance.household_id):
        for model in (Maybe, Mimic):
            model.objects.filter(uid=utterance.uid).update(skipped=True)


def question_text(question: Question) -> str:
    """In the active language."""
    if question.bird:
        return _("Did %(bird)s say “%(word)s”?") % {"bird": question.bird.name, "word": question.word_text}
    if isinstance(question, Mimic):
        return _("Which bird said “%(word)s”?") % {"word": question.word_text}
    return _("Did one of your birds say “%(word)s”?") % {"word": question.word_text}


def _candidates(household: Household) -> list[Question]:
    recent = {"captured_at__gte": timezone.now() - RECENT, "skipped": False, "word__isnull": False}
    unnamed = household.mimics.counted().filter(bird=None) if household.birds.exists() else Mimic.objects.none()
    # By an expression, which has no index: the one on scores would walk all of the household's history.
    clearest = (F("score") + 0).desc(nulls_last=True)
    return [
        row
        for rows in (household.maybes.all(), unnamed)
        for row in rows.filter(**recent).exclude(clip__audio="").select_related("bird").order_by(clearest)[:CANDIDATES]
    ]


def _score(question: Question) -> float:
    return MATCH_SCORE if question.score is None else question.score


def _recent_noes(household: Household) -> Counter[str]:
    noes: Counter[str] = Counter()
    answers = Answer.objects.standing().filter(household=household, created_at__gte=timezone.now() - NOES_REMEMBERED)
    for said, text, denies in answers.values_list("said", "word_text", "denies"):
        noes[denies] += 1
        if said == Sound.WORD:
            noes[word_key(text)] = 0
    return noes
