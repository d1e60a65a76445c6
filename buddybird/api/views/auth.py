from typing import Any

from django.conf import settings
from django.contrib.auth import authenticate, password_validation
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from knox.models import AuthToken
from rest_framework import serializers
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from buddybird.accounts.users import (
    DEMO_EMAIL,
    STAFF_EMAIL,
    email_taken,
    mail_reset_code,
    register,
    set_password,
    user_with_reset_code,
)
from buddybird.api import rates
from buddybird.api.access import user_of
from buddybird.api.cookies import TOKEN_COOKIE, from_our_pages, keep_token
from buddybird.api.devices import issue_token
from buddybird.api.views.base import validated
from buddybird.common.refusal import Refusal
from buddybird.households.models.accounts import User, validate_time_zone


class Password(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=256, trim_whitespace=False, write_only=True, **kwargs)


class NewPassword(Password):
    def __init__(self) -> None:
        help_text = "At least 8 characters, not all digits, and not a common one."
        super().__init__(validators=[password_validation.validate_password], help_text=help_text)


class EmailSerializer(serializers.Serializer):
    email = serializers.EmailField(max_length=254)


class PasswordSerializer(serializers.Serializer):
    password = Password()


class LoginSerializer(EmailSerializer):
    password = Password()
    device = serializers.CharField(max_length=100, default="", allow_blank=True, help_text="A name for this token.")


class RegisterSerializer(LoginSerializer):
    password = NewPassword()
    invitation = serializers.CharField(
        max_length=50, default="", allow_blank=True, help_text="Join that household, and ignore the fields below."
    )
    name = serializers.CharField(max_length=200, required=False, allow_blank=True, help_text="The household's name.")
    time_zone = serializers.CharField(required=False, validators=[validate_time_zone], help_text="UTC if left out.")
    sharing = serializers.BooleanField(default=False, help_text="Let your references serve other households.")
    research = serializers.BooleanField(default=False, help_text="Let staff hear your clips and datasets hold them.")


class ChangePasswordSerializer(PasswordSerializer):
    new_password = NewPassword()


class ResetPasswordSerializer(EmailSerializer):
    code = serializers.CharField(max_length=100)
    new_password = NewPassword()


class TokenSerializer(serializers.Serializer):
    token = serializers.CharField(help_text="Send it as `Authorization: Bearer TOKEN`.")


class PublicView(APIView):
    # A stale token that a phone still sends must not stop it from logging in again.
    authentication_classes = ()
    permission_classes = ()

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"


def confirm_password(request: Request, password: str) -> None:
    """For what a token alone must not do: the phone that holds it is left lying by a cage."""
    with rates.guessing(request, user_of(request).email):
        if not user_of(request).check_password(password):
            raise Refusal("wrong_password", _("The password is wrong."))


def signed_in(request: Request, user: User, device: str, status: int = 200) -> Response:
    token = issue_token(user, device)
    response = Response({"token": token}, status)
    if from_our_pages(request):
        keep_token(request, response, token)
    return response


class RegisterView(PublicView):
    @extend_schema(request=RegisterSerializer, responses={201: TokenSerializer})
    def post(self, request: Request) -> Response:
        """Create an account, with a household of its own or in the one that invited it."""
        fields = validated(RegisterSerializer, request)
        if not (settings.SIGN_UP_OPEN or fields["invitation"]):
            raise PermissionDenied(_("Sign-up is closed. Ask a household for an invitation."), "sign_up_closed")
        rates.SIGN_UPS.spend(rates.address_of(request))
        if User.objects.normalize_email(fields["email"]) in (STAFF_EMAIL, DEMO_EMAIL):
            raise email_taken()
        device = fields.pop("device")
        return signed_in(request, register(**fields), device, 201)


class LoginView(PublicView):
    @extend_schema(request=LoginSerializer, responses=TokenSerializer)
    def post(self, request: Request) -> Response:
        """Get a token for this device. It lasts until it has gone unused for 90 days."""
        fields = validated(LoginSerializer, request)
        with rates.guessing(request, fields["email"]):
            user = authenticate(request, email=fields["email"], password=fields["password"])
            if user is None:
                raise AuthenticationFailed(_("The email or the password is wrong."), "wrong_credentials")
        return signed_in(request, user, fields["device"])


class LogoutView(APIView):
    permission_classes = (IsAuthenticated,)

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request) -> Response:
        """Revoke the token that this request carries."""
        assert isinstance(request.auth, AuthToken)
        request.auth.delete()
        response = Response(status=204)
        if from_our_pages(request):
            response.delete_cookie(TOKEN_COOKIE)
        return response


class ChangePasswordView(APIView):
    permission_classes = (IsAuthenticated,)

    @extend_schema(request=ChangePasswordSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Change your password, and sign out your other devices."""
        fields = validated(ChangePasswordSerializer, request)
        confirm_password(request, fields["password"])
        set_password(user=user_of(request), password=fields["new_password"], keep=request.auth)
        return Response(status=204)


class ForgotPasswordView(PublicView):
    @extend_schema(request=EmailSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Mail a code for `auth/password/reset/`, if the address has an account."""
        email = validated(EmailSerializer, request)["email"]
        rates.spend_mail(request, email)
        mail_reset_code(email=email)
        return Response(status=204)


class ResetPasswordView(PublicView):
    @extend_schema(request=ResetPasswordSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Choose a new password with the mailed code, and sign out every device."""
        fields = validated(ResetPasswordSerializer, request)
        # No limit on guesses: the code is too long to guess, and wrong passwords must not bar the way back in.
        user = user_with_reset_code(email=fields["email"], code=fields["code"])
        set_password(user=user, password=fields["new_password"])
        return Response(status=204)
