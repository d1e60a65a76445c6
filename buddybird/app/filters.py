"""What a page's address may ask for. Anything that makes no sense is ignored, since people edit and share addresses."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from buddybird.common.spelling import contains
from buddybird.households.models import Bird, Household, Mimic, Outcome, Word
from buddybird.households.stretches import overlap

PAGE_SIZE = 24
FIRST_DAY = date(2000, 1, 1)


@dataclass(frozen=True)
class Wanted:
    birds: list[Bird]
    bird: Bird | None
    word: Word | None
    day: date | None
    outcome: str | None
    favourite: bool
    before: datetime | None


class _Query(forms.Form):
    bird = forms.UUIDField()
    word = forms.UUIDField()
    day = forms.DateField(input_formats=["%Y-%m-%d"])
    outcome = forms.ChoiceField(choices=Outcome.choices)
    favourite = forms.BooleanField()
    before = forms.DateTimeField()


def wanted_by(request: HttpRequest, household: Household) -> Wanted:
    query = _Query(request.GET)
    query.is_valid()
    asked = query.cleaned_data.get
    birds, day, before = list(household.birds.all()), asked("day"), asked("before")
    return Wanted(
        birds=birds,
        bird=next((bird for bird in birds if bird.id == asked("bird")), None),
        word=household.words.filter(id=word).first() if (word := asked("word")) else None,
        day=day and min(max(day, FIRST_DAY), timezone.localdate()),
        outcome=asked("outcome"),
        favourite=bool(asked("favourite")),
        before=before if before and FIRST_DAY.year <= before.year < date.max.year else None,
    )


def without_parts(matches: list[Mimic]) -> list[Mimic]:
    """안녕하세요 is a match for 안녕 too, but a list shows it once. A favourite always stays."""

    def is_part(match: Mimic, whole: Mimic) -> bool:
        return match.clip_id == whole.clip_id and overlap(match, whole) and contains(whole.word_text, match.word_text)

    return [match for match in matches if match.favourite or not any(is_part(match, whole) for whole in matches)]


def newest_page(rows: QuerySet[Any], before: datetime | None, *then: str) -> tuple[list[Any], str | None]:
    """A page, and the next one's `before`. Rows of one instant, such as a clip's matches, stay together."""
    rows = (rows.filter(captured_at__lt=before) if before else rows).order_by("-captured_at", *then)
    page = list(rows[: PAGE_SIZE + 1])
    if len(page) <= PAGE_SIZE:
        return page, None
    last = page[PAGE_SIZE - 1].captured_at
    whole = page[:PAGE_SIZE] if page[PAGE_SIZE].captured_at < last else list(rows.filter(captured_at__gte=last))
    return whole, last.isoformat()
