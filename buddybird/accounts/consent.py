"""A household's settings, of which two are the opt-ins: sharing and research."""

from django.dispatch import Signal

from buddybird.households.expiry import redate
from buddybird.households.locks import lock_household
from buddybird.households.models import Household
from buddybird.households.pool import follow_sharing
from buddybird.progress.tallies import recount
from buddybird.review.queue import follow_research

# With `household`. Withdrawal deletes no row that a cascade could follow, so evaluation/ cleans up on this.
research_withdrawn = Signal()


def change_household(
    *, household: Household, name: str | None = None, time_zone: str | None = None, **consent: bool
) -> None:
    with lock_household(household.id):
        if "time_zone" in _store(household, name=name, time_zone=time_zone):
            recount(household)
        set_consent(household=household, **consent)


def set_consent(*, household: Household, sharing: bool | None = None, research: bool | None = None) -> None:
    """None leaves an opt-in as it is. A household that is being erased may still withdraw."""
    with lock_household(household.id, must_exist=bool(sharing or research)):
        changed = _store(household, sharing=sharing, research=research)
        if "sharing" in changed:
            follow_sharing(household)
        if "research" in changed:
            follow_research(household=household)
            if not household.erasing:
                redate(household.clips.filter(reviewed=True))
            if not household.research:
                research_withdrawn.send(Household, household=household)


def _store(household: Household, **given: object) -> set[str]:
    """Gives the fields that changed. No other is written, so that a stale row cannot undo a withdrawal."""
    household.refresh_from_db()
    changed = {name for name, value in given.items() if value not in (None, getattr(household, name))}
    for name in changed:
        setattr(household, name, given[name])
    household.save(update_fields=changed)
    return changed
