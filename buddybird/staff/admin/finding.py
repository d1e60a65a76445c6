"""Filters and search for the list of clips. Each is one that an index can answer."""

import operator
from functools import reduce

from django.contrib.admin import ModelAdmin, SimpleListFilter
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from buddybird.common.admin import ids_starting
from buddybird.common.leases import Status
from buddybird.common.spelling import word_key
from buddybird.households.models import Bird, Clip, Household, Membership, Word

MOST_NAMESAKES = 200


class ShowFilter(SimpleListFilter):
    title = _("state")
    parameter_name = "show"
    options = {
        "labelled": (_("labelled"), Q(label__isnull=False)),
        "unlabelled": (_("not labelled"), ~Q(label__isnull=False)),
        "audible": (_("staff may hear it"), (Q(household__research=True) | Q(submitted=True)) & ~Q(audio="")),
        "homes": (_("from homes"), Q(household__kind=Household.Kind.HOME)),
        "waiting": (_("waiting to be judged"), Q(status__in=[Status.QUEUED, Status.RUNNING])),
        "failed": (_("failed"), Q(status=Status.FAILED)),
    }

    def lookups(self, request: HttpRequest, model_admin: ModelAdmin) -> list[tuple[str, str]]:
        return [(value, str(name)) for value, (name, _condition) in self.options.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Clip]) -> QuerySet[Clip]:
        option = self.options.get(self.value() or "")
        return queryset.filter(option[1]) if option else queryset


def search_clips(clips: QuerySet[Clip], term: str) -> QuerySet[Clip]:
    """By the start of its own or its household's id, or by the whole of a word, a name, or a member's email."""
    term, ids = term.strip(), ids_starting(term)
    members = Membership.objects.filter(user__email=term.lower()).values("household")
    homes = Q(name__iexact=term) | Q(id__in=members) | (Q(id__range=ids) if ids else Q())
    found = {
        "word_text": Word.objects.filter(key=word_key(term)).order_by().values_list("text", flat=True).distinct(),
        "bird": Bird.objects.filter(name__iexact=term).order_by().values_list("id", flat=True),
        "household": Household.objects.filter(homes).values_list("id", flat=True),
    }
    conditions = [Q(**{f"{field}__in": keys}) for field, rows in found.items() if (keys := list(rows[:MOST_NAMESAKES]))]
    if ids:
        conditions.append(Q(id__range=ids))
    return clips.filter(reduce(operator.or_, conditions)) if conditions else clips.none()
