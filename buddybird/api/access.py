from contextlib import suppress

from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from knox.auth import TokenAuthentication
from knox.crypto import hash_token
from knox.models import AuthToken
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from buddybird.api import rates
from buddybird.api.cookies import token_in_cookie
from buddybird.common.outages import DATABASE_OUTAGES
from buddybird.households.models import Household, Membership, User


class BearerAuthentication(TokenAuthentication):
    def authenticate(self, request: Request) -> tuple[User, AuthToken] | None:
        if "Authorization" not in request.headers and (token := token_in_cookie(request)):
            return self.authenticate_credentials(token)
        return super().authenticate(request)

    def authenticate_credentials(self, token: bytes) -> tuple[User, AuthToken]:
        """In one query, household included. Knox's own takes four, and reads every token of the account."""
        valid = AuthToken.objects.select_related("user__membership__household").filter(expiry__gt=timezone.now())
        if not (found := valid.filter(digest=hash_token(token.decode("latin-1"))).first()):
            raise AuthenticationFailed(_("Invalid token."))
        user, row = self.validate_user(found)
        with suppress(*DATABASE_OUTAGES):  # A database that cannot be written may still be read.
            self.renew_token(row)
            rates.REQUESTS.spend(user.id)
        return user, row


class IsMember(BasePermission):
    code = "no_household"
    message = _("This account belongs to no household.")

    def has_permission(self, request: Request, view: object) -> bool:
        return hasattr(request.user, "membership")


class IsOwner(BasePermission):
    """Put it after IsMember."""

    code = "owner_only"
    message = _("Only an owner of the household may do this.")

    def has_permission(self, request: Request, view: object) -> bool:
        return membership_of(request).role == Membership.Role.OWNER


class OnlyOwnersChange(IsOwner):
    def has_permission(self, request: Request, view: object) -> bool:
        return request.method in SAFE_METHODS or super().has_permission(request, view)


def user_of(request: Request) -> User:
    assert isinstance(request.user, User)
    return request.user


def membership_of(request: Request) -> Membership:
    return user_of(request).membership


def household_of(request: Request) -> Household:
    return membership_of(request).household
