from typing import Any

from django.db.models import Model, QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.viewsets import GenericViewSet

from buddybird.api.access import household_of
from buddybird.api.paging import OldestFirst
from buddybird.api.writes import refuse_stray_fields, written
from buddybird.households.playback import play


def validated(serializer_class: type[serializers.Serializer], request: Request) -> dict[str, Any]:
    return written(serializer_class, request.data, request)


def queried(serializer_class: type[serializers.Serializer], request: Request) -> dict[str, Any]:
    serializer = serializer_class(data=request.query_params, context={"request": request})
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


class KnownFieldsMixin(GenericAPIView):
    def get_serializer(self, *args: Any, **kwargs: Any) -> serializers.BaseSerializer:
        serializer = super().get_serializer(*args, **kwargs)
        if "data" in kwargs and isinstance(serializer, serializers.Serializer):
            refuse_stray_fields(serializer)
        return serializer


class HouseholdViewSet(KnownFieldsMixin, GenericViewSet):
    """Reaches only the rows of the caller's household."""

    household_path = "household"
    lookup_value_converter = "uuid"
    pagination_class: type[OldestFirst] = OldestFirst

    def get_queryset(self) -> QuerySet[Model]:
        return super().get_queryset().filter(**{self.household_path: household_of(self.request)})


class RecordingViewSet(HouseholdViewSet):
    @extend_schema(responses={(200, "audio/*"): OpenApiTypes.BINARY, (206, "audio/*"): OpenApiTypes.BINARY, 416: None})
    @action(detail=True)
    def audio(self, request: Request, **_: Any) -> HttpResponse:
        """The file as it was uploaded. Range requests are answered."""
        return play(request, self.get_object())
