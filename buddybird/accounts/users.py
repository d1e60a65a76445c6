from typing import Any

from django.contrib.auth.tokens import default_token_generator
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _
from knox.models import AuthToken

from buddybird.accounts import mail
from buddybird.accounts.erasure import erase_household
from buddybird.accounts.members import already_housed, join, remove_member
from buddybird.accounts.outbox import discard_mail
from buddybird.common.refusal import Refusal
from buddybird.households.models import Household, Membership, User

# `serve` makes these accounts, so nobody may sign up as one.
STAFF_EMAIL, DEMO_EMAIL = "admin@localhost", "demo@localhost"


def register(*, email: str, password: str, invitation: str = "", **household: Any) -> User:
    """A new account: a housemate where it was invited, or else the owner of a new household with those fields."""
    user = User(email=User.objects.normalize_email(email))
    user.set_password(password)  # Slow by design, so it stays outside the transaction.
    try:
        with transaction.atomic():
            user.save()
            if invitation:
                join(user=user, code=invitation)
            else:
                found_household(user=user, **household)
    except IntegrityError:
        raise email_taken() from None
    return user


def email_taken() -> Refusal:
    return Refusal("email_taken", _("An account with this email already exists."))


def found_household(*, user: User, **fields: Any) -> Household:
    try:
        with transaction.atomic():
            household = Household.objects.create(**fields)
            Membership.objects.create(user=user, household=household, role=Membership.Role.OWNER)
    except IntegrityError:
        raise already_housed() from None
    return household


def delete_account(*, user: User) -> None:
    """A household with no other member is erased too. One with others must keep an owner."""
    member = Membership.objects.filter(user=user).first()
    if member and member.household.memberships.count() == 1:
        erase(household=member.household)
        member = None
    with transaction.atomic():
        if member:
            remove_member(member=member)
        user.delete()
    discard_mail(addresses=[user.email])


def erase(*, household: Household) -> None:
    from buddybird.celery import send_on_commit  # Celery is slow to import, and most commands need none.

    if not erase_household(household):
        send_on_commit("api.tidy")


def set_password(*, user: User, password: str | None, keep: AuthToken | None = None) -> None:
    """It signs out every device but the one to `keep`. With None, no password opens the account."""
    user.set_password(password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        sign_out(user=user, keep=keep)


def sign_out(*, user: User, keep: AuthToken | None = None) -> None:
    AuthToken.objects.filter(user=user).exclude(pk=keep and keep.pk).delete()


def mail_reset_code(*, email: str) -> None:
    """A code for the app, and no link: a link's host would come from the request, which anyone can forge."""
    template = _(
        "To choose a new BuddyBird password, paste this code into the app within an hour:\n\n%s\n\n"
        "If you did not ask for it, do nothing. Your password stays as it is.\n"
    )
    user = _resettable(email)
    body = template % default_token_generator.make_token(user) if user else None
    mail.send_in_secret(to=User.objects.normalize_email(email), subject=_("Your BuddyBird password"), body=body)


def user_with_reset_code(*, email: str, code: str) -> User:
    """A code holds until the password changes."""
    user = _resettable(email)
    if not user or not default_token_generator.check_token(user, code.lower()):
        raise Refusal("bad_reset_code", _("This code is wrong, used or expired. Ask for a new one."))
    return user


def _resettable(email: str) -> User | None:
    # A mailbox alone must not open the admin.
    return User.objects.filter(email=User.objects.normalize_email(email), is_active=True, is_staff=False).first()
