from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.households.locks import lock_household, require
from buddybird.households.models import Bird, Household

MAX_BIRDS = 50


def add_bird(*, household: Household, **fields: Any) -> Bird:
    with lock_household(household.id):
        if household.birds.count() >= MAX_BIRDS:
            raise Refusal("too_many_birds", _("A household can have up to %d birds.") % MAX_BIRDS)
        return household.birds.create(**fields)


def only_bird(household_id: UUID) -> Bird | None:
    birds = Bird.objects.filter(household=household_id)[:2]
    return birds[0] if len(birds) == 1 else None


def change_bird(*, bird: Bird, **fields: Any) -> None:
    for name, value in fields.items():
        setattr(bird, name, value)
    with lock_household(bird.household_id):
        require(bird)
        bird.save(update_fields=list(fields))
