from datetime import datetime

from django.db.models import F, QuerySet
from drf_spectacular.utils import extend_schema
from knox.settings import knox_settings
from rest_framework import generics, mixins, serializers
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView
from rest_framework.viewsets import GenericViewSet

from buddybird.accounts.users import delete_account
from buddybird.api.access import user_of
from buddybird.api.models import Device
from buddybird.api.paging import OldestFirst
from buddybird.api.views.auth import PasswordSerializer, confirm_password
from buddybird.api.views.base import validated
from buddybird.households.models import Membership, User


class AccountSerializer(serializers.ModelSerializer):
    household = serializers.UUIDField(source="membership.household_id", allow_null=True)
    role = serializers.ChoiceField(Membership.Role.choices, source="membership.role", allow_null=True)

    class Meta:
        model = User
        fields = ["id", "email", "household", "role"]


class AccountView(generics.RetrieveAPIView):
    """Who you are, and your place in a household if you have one."""

    permission_classes = (IsAuthenticated,)
    serializer_class = AccountSerializer

    def get_object(self) -> User:
        return user_of(self.request)


class DeleteAccountView(APIView):
    permission_classes = (IsAuthenticated,)

    @extend_schema(request=PasswordSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Delete your account, and your household too if nobody else is in it."""
        confirm_password(request, validated(PasswordSerializer, request)["password"])
        delete_account(user=user_of(request))
        return Response(status=204)


class DeviceSerializer(serializers.ModelSerializer):
    created_at = serializers.DateTimeField()
    last_used_at = serializers.SerializerMethodField(help_text="To within an hour.")
    expires_at = serializers.DateTimeField(source="token.expiry")
    current = serializers.SerializerMethodField(help_text="This request carries its token.")

    class Meta:
        model = Device
        fields = ["id", "name", "created_at", "last_used_at", "expires_at", "current"]

    def get_last_used_at(self, device: Device) -> datetime:
        return device.token.expiry - knox_settings.TOKEN_TTL

    def get_current(self, device: Device) -> bool:
        return device.token_id == self.context["request"].auth.pk


class DeviceViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, GenericViewSet):
    """Your account's tokens. Deleting one signs that device out."""

    lookup_value_converter = "uuid"
    pagination_class = OldestFirst
    permission_classes = (IsAuthenticated,)
    queryset = Device.objects.select_related("token").annotate(created_at=F("token__created"))
    serializer_class = DeviceSerializer

    def get_queryset(self) -> QuerySet[Device]:
        return super().get_queryset().filter(token__user=user_of(self.request))

    def perform_destroy(self, instance: Device) -> None:
        instance.token.delete()
