"""What `check --deploy` adds to Django's own: settings that work on one machine and fail on several."""

from typing import Any

from django.conf import settings
from django.core import checks

from buddybird.common import environment as env

NEEDED_IN_PRODUCTION = {
    "BUDDYBIRD_SECRET_KEY": "each machine makes a key of its own, and rejects the others' sessions and links",
    "DATABASE_URL": "the database is a file on this machine",
    "REDIS_URL": "an upload wakes only this machine's workers",
    "S3_BUCKET": "audio is kept on this machine, where other machines cannot read it",
    "BUDDYBIRD_SMTP_HOST": "password resets and invitations are written to a folder, and reach nobody",
}


@checks.register(deploy=True)
def nothing_is_left_embedded(**_: Any) -> list[checks.CheckMessage]:
    return [
        checks.Warning(f"{name} is not set, so {effect}.", id=f"buddybird.W00{number}")
        for number, (name, effect) in enumerate(NEEDED_IN_PRODUCTION.items(), 1)
        if not env.text(name)
    ]


@checks.register(deploy=True)
def host_is_named(**_: Any) -> list[checks.CheckMessage]:
    if env.text("BUDDYBIRD_ALLOWED_HOSTS") and "*" not in settings.ALLOWED_HOSTS:
        return []
    return [checks.Warning("Set BUDDYBIRD_ALLOWED_HOSTS to the name that phones call.", id="buddybird.W006")]
