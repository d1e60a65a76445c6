"""The real settings with short waits, and with the drill's switches loaded into each worker."""

from datetime import timedelta

from buddybird.common.schedules import every
from buddybird.settings import *  # noqa: F403
from buddybird.settings import CELERY_BEAT_SCHEDULE, CELERY_IMPORTS

CLIP_LEASE = timedelta(seconds=20)
STALL_SECONDS = 8
CELERY_BEAT_SCHEDULE["sweep"]["schedule"] = every(2)
CELERY_IMPORTS = [*CELERY_IMPORTS, "buddybird.ops.drill.sabotage"]
