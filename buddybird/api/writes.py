"""The fields of a write. DRF skips those that it cannot use, so a misspelt one would succeed and change nothing."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.exceptions import ErrorDetail
from rest_framework.request import Request

MOST_NAMED = 20
LONGEST_NAME = 100


def written(serializer_class: type[serializers.Serializer], data: Any, request: Request) -> dict[str, Any]:
    """The validated fields."""
    serializer = serializer_class(data=data, context={"request": request})
    refuse_stray_fields(serializer)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def refuse_stray_fields(serializer: serializers.Serializer) -> None:
    if not isinstance(serializer.initial_data, Mapping):
        return
    writable = [name for name, field in serializer.fields.items() if not field.read_only]
    if stray := [name for name in serializer.initial_data if name not in writable]:
        unknown = ErrorDetail(_("There is no such field. Use: %s.") % ", ".join(writable), "unknown_field")
        fixed = ErrorDetail(_("This field cannot be set."), "read_only")
        raise serializers.ValidationError(
            {_printable(name): [fixed if name in serializer.fields else unknown] for name in stray[:MOST_NAMED]}
        )


def _printable(name: str) -> str:
    """JSON can spell half a surrogate pair, which UTF-8 cannot."""
    return name[:LONGEST_NAME].encode(errors="replace").decode()
