from django.db import transaction
from knox.models import AuthToken

from buddybird.api.models import Device
from buddybird.households.models import User

MAX_DEVICES = 50


@transaction.atomic
def issue_token(user: User, name: str = "") -> str:
    """Past the limit, the token that has gone longest unused is revoked."""
    row, token = AuthToken.objects.create(user)
    Device.objects.create(token=row, name=name)
    tokens = AuthToken.objects.filter(user=user)
    tokens.filter(pk__in=list(tokens.order_by("-expiry").values_list("pk", flat=True)[MAX_DEVICES:])).delete()
    return token
