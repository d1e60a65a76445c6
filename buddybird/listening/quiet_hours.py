from datetime import datetime, time
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.households.locks import lock_household
from buddybird.households.models import Household
from buddybird.listening.models import QuietHours


def quiet_hours_of(household: Household) -> QuietHours:
    return QuietHours.objects.filter(household=household).first() or QuietHours(household=household)


def set_quiet_hours(*, household: Household, **times: time) -> QuietHours:
    with lock_household(household.id):
        return QuietHours.objects.update_or_create(household=household, defaults=times)[0]


def local_time(household: Household, moment: datetime) -> time:
    return moment.astimezone(ZoneInfo(household.time_zone)).time()


def refuse_if_quiet(household: Household, at: time) -> None:
    if at in (hours := quiet_hours_of(household)):
        message = _("Nothing is played in the quiet hours, %s. Choose another time, or change them.")
        raise Refusal("quiet_hours", message % hours)
