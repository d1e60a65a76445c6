from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from buddybird.api.access import membership_of
from buddybird.api.fields import StatedBoolean
from buddybird.api.views.base import HouseholdViewSet, validated
from buddybird.notifications.models import Preferences, PushSubscription
from buddybird.notifications.preferences import change_preferences, preferences_of, subscribe
from buddybird.notifications.push import public_key


class PreferencesSerializer(serializers.ModelSerializer):
    evening_mail = StatedBoolean(required=False, help_text="At 19:00 in the household's time zone, if there is news.")
    first_word = StatedBoolean(required=False)
    word_learned = StatedBoolean(required=False)
    listener_dead = StatedBoolean(required=False)
    push_key = serializers.SerializerMethodField(help_text="The `applicationServerKey` for a browser's subscription.")
    mail_works = serializers.SerializerMethodField(help_text="False if this installation has no mail server.")

    class Meta:
        model = Preferences
        fields = ["evening_mail", "language", "first_word", "word_learned", "listener_dead", "push_key", "mail_works"]

    def get_push_key(self, preferences: Preferences) -> str:
        return public_key()

    def get_mail_works(self, preferences: Preferences) -> bool:
        return bool(settings.EMAIL_HOST)


class PreferencesView(APIView):
    """What you are told of, and in which language. Nothing is sent until you turn the mail on, or subscribe."""

    @extend_schema(responses=PreferencesSerializer)
    def get(self, request: Request) -> Response:
        return Response(PreferencesSerializer(preferences_of(membership_of(request))).data)

    @extend_schema(request=PreferencesSerializer, responses=PreferencesSerializer)
    def patch(self, request: Request) -> Response:
        site = request.build_absolute_uri("/").removesuffix("/")
        change_preferences(member=membership_of(request), site=site, **validated(PreferencesSerializer, request))
        return self.get(request)


class PushKeysSerializer(serializers.Serializer):
    p256dh = serializers.CharField(max_length=100)
    auth = serializers.CharField(max_length=100)


class PushSubscriptionSerializer(serializers.ModelSerializer):
    keys = PushKeysSerializer(write_only=True)
    expirationTime = serializers.FloatField(
        required=False, allow_null=True, write_only=True, help_text="Unused: the push service says when one has ended."
    )

    class Meta:
        model = PushSubscription
        fields = ["id", "endpoint", "keys", "expirationTime", "created_at"]


class PushSubscriptionViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, HouseholdViewSet):
    """Your devices that get Web Push messages. One that signs out gets no more."""

    household_path = "member__household"
    queryset = PushSubscription.objects.all()
    serializer_class = PushSubscriptionSerializer

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset().filter(member=membership_of(self.request))

    @extend_schema(responses={201: PushSubscriptionSerializer, 200: PushSubscriptionSerializer})
    def create(self, request: Request) -> Response:
        """Send a browser's `PushSubscription` as it is. It replaces this device's earlier one."""
        given = validated(PushSubscriptionSerializer, request)
        subscription, is_new = subscribe(
            member=membership_of(request), token=request.auth, endpoint=given["endpoint"], **given["keys"]
        )
        return Response(PushSubscriptionSerializer(subscription).data, 201 if is_new else 200)
