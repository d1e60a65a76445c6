"""The staff account of a new installation."""

from django.utils.crypto import get_random_string

from buddybird.accounts.users import STAFF_EMAIL
from buddybird.common.refusal import Refusal
from buddybird.households.models import User


def new_password() -> str:
    return get_random_string(20, "abcdefghijkmnpqrstuvwxyz23456789")


def create_staff_account() -> str | None:
    """The new account's password, or None if there is staff already."""
    if User.objects.filter(is_staff=True).exists():
        return None
    if User.objects.filter(email=STAFF_EMAIL).exists():
        advice = "Make one with `buddybird createsuperuser`."
        raise Refusal("email_taken", f"There is no staff account, and {STAFF_EMAIL} is an ordinary one. {advice}")
    password = new_password()
    User.objects.create_superuser(STAFF_EMAIL, password)
    return password
