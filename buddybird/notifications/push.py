"""Web Push (RFC 8030), encrypted for the browser (RFC 8291) and signed by this installation (RFC 8292)."""

import json
import re
import time
from email.utils import parseaddr
from fnmatch import fnmatchcase

import http_ece
import requests
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.conf import settings
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode
from django.utils.translation import gettext as _
from py_vapid import Vapid

from buddybird.common.refusal import Refusal
from buddybird.notifications.models import PushKey, PushSubscription

# So narrow that no two parsers of addresses can disagree on the host.
_ENDPOINT = re.compile(r"https://([a-z0-9-]+(?:\.[a-z0-9-]+)*(?::[0-9]+)?)/[A-Za-z0-9%&+,./:=?_~-]*")
AUTH_BYTES = 16
HELD_SECONDS = 24 * 3600  # By the push service, for a phone that is switched off.
SIGNED_SECONDS = 12 * 3600
TIMEOUT_SECONDS = 5


class SubscriptionEnded(Exception):
    pass


def service_of(endpoint: str) -> str:
    """Its host. The address comes from a user, so any but a browser maker's is refused."""
    found = _ENDPOINT.fullmatch(endpoint)
    if not found or not any(fnmatchcase(found[1], host) for host in settings.PUSH_HOSTS):
        raise Refusal("unknown_push_service", _("This browser's push service is not one that we send to."))
    return found[1]


def check_keys(*, p256dh: str, auth: str) -> None:
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point := urlsafe_base64_decode(p256dh))
        if point[0] != 4 or len(urlsafe_base64_decode(auth)) != AUTH_BYTES:  # 4 marks an uncompressed point.
            raise ValueError
    except ValueError:
        raise Refusal("bad_push_keys", _("These are not the keys of a push subscription.")) from None


def public_key() -> str:
    return urlsafe_base64_encode(_signer().public_key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint))


def send_push(subscription: PushSubscription, message: dict[str, str]) -> None:
    """Raises OSError for a fault that may pass, and Refusal for one that will not. Neither names the secret address."""
    host = service_of(subscription.endpoint)
    body = http_ece.encrypt(
        json.dumps(message, ensure_ascii=False).encode(),
        private_key=ec.generate_private_key(ec.SECP256R1()),
        dh=urlsafe_base64_decode(subscription.p256dh),
        auth_secret=urlsafe_base64_decode(subscription.auth),
    )
    claims = {"aud": f"https://{host}", "sub": _contact(), "exp": int(time.time()) + SIGNED_SECONDS}
    headers = _signer().sign(claims) | {"Content-Encoding": "aes128gcm", "TTL": str(HELD_SECONDS)}
    try:
        with requests.post(
            subscription.endpoint, body, headers=headers, timeout=TIMEOUT_SECONDS, allow_redirects=False, stream=True
        ) as response:
            status = response.status_code
    except requests.RequestException as error:
        raise ConnectionError(f"{host} gave {type(error).__name__}") from None
    if status in (404, 410):
        raise SubscriptionEnded
    if status in (406, 408, 429) or status >= 500:  # Microsoft's says 406 for "too many".
        raise ConnectionError(f"{host} answered {status}")
    if status >= 300:
        raise Refusal("push_refused", f"{host} answered {status}")


def _signer() -> Vapid:
    if not (key := PushKey.objects.first()):
        pem = Vapid(ec.generate_private_key(ec.SECP256R1())).private_pem().decode()
        key = PushKey.objects.get_or_create(id=1, defaults={"pem": pem})[0]  # Another process may be first.
    return Vapid.from_pem(key.pem.encode())


def _contact() -> str:
    """Apple's service refuses an address at localhost, which is our default."""
    address = parseaddr(settings.DEFAULT_FROM_EMAIL)[1]
    return f"mailto:{address if '.' in address.rpartition('@')[2] else 'buddybird@example.com'}"
