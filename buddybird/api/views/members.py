from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from buddybird.accounts.members import invite, join, remove_member, set_role
from buddybird.api import rates
from buddybird.api.access import IsMember, IsOwner, OnlyOwnersChange, household_of, user_of
from buddybird.api.views.auth import EmailSerializer
from buddybird.api.views.base import HouseholdViewSet, validated
from buddybird.api.views.household import HouseholdSerializer
from buddybird.households.models import Invitation, Membership


class MemberSerializer(serializers.ModelSerializer):
    id = serializers.UUIDField(source="user_id", read_only=True)
    email = serializers.EmailField(source="user.email", read_only=True)

    class Meta:
        model = Membership
        fields = ["id", "email", "role", "created_at"]

    def update(self, instance: Membership, validated_data: dict[str, Any]) -> Membership:
        set_role(member=instance, role=validated_data.get("role", instance.role))
        return instance


class MemberViewSet(mixins.ListModelMixin, mixins.UpdateModelMixin, mixins.DestroyModelMixin, HouseholdViewSet):
    """Who is in your household. An owner may change a role or remove anyone, and anyone may remove themselves."""

    http_method_names = ["get", "patch", "delete", "head", "options"]
    lookup_field = "user_id"
    queryset = Membership.objects.select_related("user")
    serializer_class = MemberSerializer

    def get_permissions(self) -> list[Any]:
        leaving = self.action == "destroy" and self.kwargs.get("user_id") == getattr(self.request.user, "pk", None)
        return [IsMember()] if leaving else [IsMember(), OnlyOwnersChange()]

    def perform_destroy(self, instance: Any) -> None:
        remove_member(member=instance)


class InvitationSerializer(serializers.ModelSerializer):
    class Meta:
        model = Invitation
        fields = ["id", "email", "created_at", "expires_at"]


class NewInvitationSerializer(InvitationSerializer):
    code = serializers.CharField(help_text="Shown only now. It has also been mailed.")

    class Meta(InvitationSerializer.Meta):
        fields = [*InvitationSerializer.Meta.fields, "code"]


class InvitationViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, HouseholdViewSet):
    """Invitations that are still open. Only an owner sees or sends them."""

    permission_classes = (IsMember, IsOwner)
    queryset = Invitation.objects.all()
    serializer_class = InvitationSerializer

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().filter(expires_at__gt=timezone.now())

    @extend_schema(request=EmailSerializer, responses={201: NewInvitationSerializer})
    def create(self, request: Request) -> Response:
        """Invite a housemate. The code works once, for that address, within 7 days."""
        email = validated(EmailSerializer, request)["email"]
        rates.spend_mail(request, email)
        invitation, code = invite(household=household_of(request), by=user_of(request), email=email)
        return Response(InvitationSerializer(invitation).data | {"code": code}, 201)


class JoinSerializer(serializers.Serializer):
    invitation = serializers.CharField(max_length=50)


class JoinView(APIView):
    permission_classes = (IsAuthenticated,)

    @extend_schema(request=JoinSerializer, responses=HouseholdSerializer)
    def post(self, request: Request) -> Response:
        """Accept an invitation with an account that has no household, or an empty one."""
        household = join(user=user_of(request), code=validated(JoinSerializer, request)["invitation"])
        return Response(HouseholdSerializer(household).data)
