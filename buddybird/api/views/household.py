from typing import Any

from django.conf import settings
from django.http import StreamingHttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, mixins, serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from buddybird.accounts.consent import change_household
from buddybird.accounts.users import erase, found_household
from buddybird.api import rates
from buddybird.api.access import IsMember, IsOwner, OnlyOwnersChange, household_of, membership_of, user_of
from buddybird.api.export import export_household
from buddybird.api.paging import NewestFirst
from buddybird.api.views.auth import PasswordSerializer, confirm_password
from buddybird.api.views.base import HouseholdViewSet, KnownFieldsMixin, validated
from buddybird.households.models import Household
from buddybird.review.models import Listen


class HouseholdSerializer(serializers.ModelSerializer):
    class Meta:
        model = Household
        fields = ["id", "name", "time_zone", "sharing", "research", "created_at"]

    def create(self, validated_data: dict[str, Any]) -> Household:
        if not settings.SIGN_UP_OPEN:
            raise PermissionDenied(_("Sign-up is closed. Ask a household for an invitation."), "sign_up_closed")
        return found_household(user=user_of(self.context["request"]), **validated_data)

    def update(self, instance: Household, validated_data: dict[str, Any]) -> Household:
        change_household(household=instance, **validated_data)
        return instance


class HouseholdView(KnownFieldsMixin, generics.RetrieveUpdateAPIView, generics.CreateAPIView):
    """Your household and its two opt-ins, which only an owner may change. POST is for an account that has none."""

    http_method_names = ["get", "post", "patch", "head", "options"]
    serializer_class = HouseholdSerializer

    def get_permissions(self) -> list[Any]:
        return [IsAuthenticated()] if self.request.method == "POST" else [IsMember(), OnlyOwnersChange()]

    def get_object(self) -> Household:
        return household_of(self.request)


class DeleteHouseholdView(APIView):
    permission_classes = (IsMember, IsOwner)

    @extend_schema(request=PasswordSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Erase the household with all its data, for good. Its members keep their accounts."""
        confirm_password(request, validated(PasswordSerializer, request)["password"])
        erase(household=household_of(request))
        return Response(status=204)


class ExportView(APIView):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request) -> StreamingHttpResponse:
        """All the household's data and audio, as a zip file."""
        rates.EXPORTS.spend(household_of(request).id)
        headers = {"Content-Disposition": 'attachment; filename="buddybird.zip"', "Cache-Control": "private, no-store"}
        return StreamingHttpResponse(export_household(membership_of(request)), "application/zip", headers=headers)


class ListenSerializer(serializers.ModelSerializer):
    class Meta:
        model = Listen
        fields = ["created_at", "clip", "reference"]


class ListenViewSet(mixins.ListModelMixin, HouseholdViewSet):
    """Each time that staff listened to one of your recordings, the latest first."""

    pagination_class = NewestFirst
    queryset = Listen.objects.all()
    serializer_class = ListenSerializer
