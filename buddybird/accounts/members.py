"""Joining and leaving a household."""

import hashlib
import secrets
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from buddybird.accounts import mail
from buddybird.common.refusal import Refusal
from buddybird.households.locks import lock_household, require
from buddybird.households.models import Household, Invitation, Membership, User

INVITATION_LIFETIME = timedelta(days=7)
MAX_MEMBERS = 20
_UNMISTAKABLE = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


def invite(*, household: Household, by: User, email: str) -> tuple[Invitation, str]:
    """The invitation and its code, which is also mailed. It replaces an earlier one to that address."""
    email = User.objects.normalize_email(email)
    code = "-".join("".join(secrets.choice(_UNMISTAKABLE) for _letter in range(4)) for _group in range(3))
    with lock_household(household.id):  # So that a demotion cannot miss this invitation.
        invitation = _add_invitation(household, by, email, code)
    body = _(
        "%(inviter)s invites you to their household on BuddyBird.\n\n"
        "Sign up or log in with this address, and enter this code in the app within %(days)d days:\n\n%(code)s\n"
    ) % {"inviter": by.email, "days": INVITATION_LIFETIME.days, "code": code}
    try:
        mail.send(to=email, subject=_("An invitation to BuddyBird"), body=body)
    except (Refusal, OSError):
        invitation.delete()
        raise
    household.invitations.filter(email=email, created_at__lt=invitation.created_at).delete()
    return invitation, code


def _add_invitation(household: Household, by: User, email: str, code: str) -> Invitation:
    if not (sender := household.memberships.filter(user=by, role=Membership.Role.OWNER).first()):
        raise Refusal("owner_only", _("Only an owner of the household may do this."))
    if household.memberships.filter(user__email=email).exists():
        raise Refusal("already_member", _("This person is already in your household."))
    waiting = household.invitations.filter(expires_at__gt=timezone.now()).exclude(email=email)
    if household.memberships.count() + waiting.count() >= MAX_MEMBERS:
        raise Refusal("too_many_members", _("A household can have up to %d members and invitations.") % MAX_MEMBERS)
    expires_at = timezone.now() + INVITATION_LIFETIME
    return household.invitations.create(sender=sender, email=email, digest=_digest(code), expires_at=expires_at)


def join(*, user: User, code: str) -> Household:
    """An account belongs to one household. The empty one that it got at sign-up is given up; no other is."""
    valid = Invitation.objects.filter(digest=_digest(code), email=user.email, expires_at__gt=timezone.now())
    if not (invitation := valid.select_related("household").first()):
        raise _bad_invitation()
    with lock_household(invitation.household_id):
        if not valid.delete()[0]:
            raise _bad_invitation()
        if old := Household.objects.filter(memberships__user=user).first():
            with lock_household(old.id):
                if old.memberships.count() > 1 or old.birds.exists() or old.words.exists():
                    raise already_housed()
                old.delete()
        invitation.household.memberships.create(user=user)
    return invitation.household


def _bad_invitation() -> Refusal:
    return Refusal("bad_invitation", _("This invitation is unknown, used, expired, or for another email address."))


def already_housed() -> Refusal:
    return Refusal("has_household", _("This account already has a household. Leave it or delete it first."))


def set_role(*, member: Membership, role: str) -> None:
    with lock_household(member.household_id):
        require(member)
        if role != Membership.Role.OWNER:
            _step_down(member)
        member.role = role
        member.save(update_fields=["role"])


def remove_member(*, member: Membership) -> None:
    """The account stays, with no household. Its tokens reach nothing of this one from now on."""
    with lock_household(member.household_id):
        _step_down(member)
        member.delete()


def _step_down(leaving: Membership) -> None:
    """Their invitations end with their right to invite, or they could come back by a code made beforehand."""
    others = Membership.objects.filter(household=leaving.household_id).exclude(id=leaving.id)
    if not others.filter(role=Membership.Role.OWNER).exists():
        raise Refusal(
            "last_owner", _("A household needs an owner. Make someone else one first, or delete the household.")
        )
    Invitation.objects.filter(Q(sender=leaving) | Q(sender=None), household=leaving.household_id).delete()


def _digest(code: str) -> str:
    """As it may be typed: in either case, with or without the dashes."""
    return hashlib.sha256("".join(filter(str.isalnum, code.upper())).encode()).hexdigest()
