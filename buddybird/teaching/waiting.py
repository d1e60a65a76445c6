from django.db.models import Q, QuerySet

from buddybird.common.leases import Status
from buddybird.households.models import Clip, Household, Outcome, Word
from buddybird.pipeline.queue import judge_again


def judge_waiting(words: QuerySet[Word]) -> None:
    """Queue the `no_reference` clips that these words, which now have a reference, can judge."""
    taught = words.filter(household__kind=Household.Kind.HOME)
    waiting = Clip.objects.filter(
        household__in=taught.values("household"), outcome=Outcome.NO_REFERENCE, status=Status.DONE
    )
    judge_again(waiting.filter(Q(named_word__in=taught) | Q(named_word=None)))
