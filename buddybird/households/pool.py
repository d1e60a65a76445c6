"""What may serve a word that its household has not recorded: presets, and some of the recordings that others share.

A pooled reference has its word's key in `pool_key`. Few are marked, so that finding them takes no longer when
100,000 households teach the word. The mark grants nothing: consent and language are checked whenever the pool is read.
"""

from django.db.models import Q, QuerySet

from buddybird.households.models import Household, Reference, Word

POOL_SIZE = 20


def pooled() -> QuerySet[Reference]:
    # One that is clipped or unlike its fellows is its owner's risk alone.
    return Reference.objects.filter(Q(word__household=None) | Q(word__household__sharing=True, warnings=[]))


def presets() -> QuerySet[Reference]:
    return Reference.objects.filter(word__household=None)


def fill_pool(key: str, language: str) -> None:
    usable = pooled().filter(word__spoken_in=language, origin=Reference.Origin.RECORDED)
    room = max(0, POOL_SIZE - usable.filter(pool_key=key).count())
    unmarked = usable.filter(word__key=key, pool_key="").values_list("id", flat=True)
    chosen = [*unmarked.filter(word__household=None), *unmarked.filter(word__household__sharing=True)[:room]]
    Reference.objects.filter(id__in=chosen).update(pool_key=key)


def offer_to_pool(word: Word) -> None:
    """Call it when the word has a new recording."""
    if not word.household or word.household.sharing:
        fill_pool(word.key, word.spoken_in)


def follow_sharing(household: Household) -> None:
    if not household.sharing:
        Reference.objects.filter(word__household=household).exclude(pool_key="").update(pool_key="")
    for key, language in household.words.values_list("key", "spoken_in"):
        fill_pool(key, language)


def refill_pool(key: str) -> None:
    """In every language."""
    languages = Reference.objects.filter(word__key=key).order_by().values_list("word__spoken_in", flat=True)
    for language in languages.distinct():
        fill_pool(key, language)
