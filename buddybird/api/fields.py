import re
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Model
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.fields import empty

from buddybird.api.access import household_of
from buddybird.households.links import signed_link

_EARLIEST, _LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)


@extend_schema_field(OpenApiTypes.UUID)
class OwnedId(serializers.PrimaryKeyRelatedField):
    """The id of something in the caller's household. Another household's is as unknown as a made-up one."""

    default_error_messages = {"does_not_exist": _("Your household has nothing with this id.")}

    def __init__(self, model: type[Model], **kwargs: Any) -> None:
        super().__init__(queryset=model._default_manager.none(), **kwargs)  # It offers no choices.
        self.model = model

    def to_internal_value(self, data: Any) -> Model:
        pk = serializers.UUIDField().to_internal_value(data)
        if found := self.model._default_manager.filter(household=household_of(self.context["request"]), pk=pk).first():
            return found
        self.fail("does_not_exist")


class LocalTime(serializers.DateTimeField):
    """One without an offset is in the household's time zone, even in the hour that a change of clocks repeats."""

    def to_internal_value(self, value: Any) -> datetime:
        if isinstance(value, str):  # An offset's "+" arrives as a space when a URL or a form leaves it unescaped.
            value = re.sub(r"(?<=:\d\d)(\.\d+)? (?=\d\d(:?\d\d)?$)", r"\1+", value)
        return super().to_internal_value(value)

    def enforce_timezone(self, value: datetime) -> datetime:
        zone = value.tzinfo or ZoneInfo(household_of(self.context["request"]).time_zone)
        # Nothing happened in the years that this leaves out, and some of them would overflow in UTC.
        return min(max(value.replace(tzinfo=zone), _EARLIEST), _LATEST).astimezone(UTC)


class CaptureTime(LocalTime):
    """A time from a phone's clock."""

    def to_internal_value(self, value: Any) -> datetime:
        # A wrong clock is no reason to lose a clip, nor to file it years away.
        stated, now = super().to_internal_value(value), timezone.now()
        return stated if datetime(2000, 1, 1, tzinfo=UTC) <= stated <= now + timedelta(days=1) else now


class AudioFile(serializers.FileField):
    def __init__(self, **kwargs: Any) -> None:
        # The decoder names what is wrong with a file, emptiness included.
        super().__init__(allow_empty_file=True, write_only=True, **kwargs)


class AudioLink(serializers.URLField):
    def __init__(self) -> None:
        help_text = "Plays the audio for 10 minutes, with no token. Null once the audio has expired."
        super().__init__(source="*", read_only=True, allow_null=True, help_text=help_text)

    def to_representation(self, value: Any) -> Any:
        return signed_link(self.context["request"], value)


@extend_schema_field({"type": "string", "pattern": r"^([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]+)?)?$"})
class TimeOfDay(serializers.TimeField):
    """On the household's clock. OpenAPI's format `time` would promise an offset."""


class StatedBoolean(serializers.BooleanField):
    """DRF reads a boolean that a form leaves out as false."""

    default_empty_html = empty
