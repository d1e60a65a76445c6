from functools import cache
from zoneinfo import available_timezones

from django.conf import settings as server
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.html import format_html_join
from django.utils.translation import gettext_lazy as _

from buddybird.api.models import Device
from buddybird.app.pages import member_page, render_page
from buddybird.app.views.start import species_names
from buddybird.households.models import Household, Membership
from buddybird.households.species import species_name
from buddybird.notifications.preferences import preferences_of
from buddybird.notifications.push import public_key

LISTENS_SHOWN = 10
THEMES = [("", _("As my device")), ("light", _("Light")), ("dark", _("Dark"))]


@cache
def _time_zone_options(chosen: str) -> str:
    zones = sorted({zone for zone in available_timezones() if "/" in zone} | {"UTC", chosen})
    options = ((zone, " selected" if zone == chosen else "", zone.replace("_", " ")) for zone in zones)
    return format_html_join("", '<option value="{}"{}>{}</option>', options)


@member_page
def settings(request: HttpRequest, household: Household) -> HttpResponse:
    members = list(household.memberships.select_related("user").order_by("created_at"))
    member, now = request.user.membership, timezone.now()  # type: ignore[union-attr]
    is_owner = member.role == Membership.Role.OWNER
    devices = Device.objects.filter(token__user=member.user_id, token__expiry__gt=now)
    context = {
        "tab": "settings",
        "household": household,
        "is_owner": is_owner,
        "birds": [(bird, species_name(bird.species)) for bird in household.birds.all()],
        "species": species_names(),
        "members": members,
        "invitations": household.invitations.filter(expires_at__gt=now) if is_owner else [],
        "devices": devices.select_related("token").order_by("-token__created"),
        "listens": list(household.listens.select_related("reference").order_by("-created_at")[:LISTENS_SHOWN]),
        "listens_shown": LISTENS_SHOWN,
        "preferences": preferences_of(member),
        "push_key": public_key(),
        "mail_works": bool(server.EMAIL_HOST),
        "languages": server.LANGUAGES,
        "themes": THEMES,
        "time_zones": _time_zone_options(household.time_zone),
    }
    return render_page(request, "app/settings/settings.html", context)
