"""The link that pairs a device, and its QR code."""

from typing import Any
from urllib.parse import urlencode, urlsplit

import segno
from django.conf import settings
from rest_framework import serializers
from rest_framework.request import Request

from buddybird.common.addresses import is_loopback
from buddybird.listening.models import Listener

LISTEN_PAGE = "/listen/"


class PairingSerializer(serializers.Serializer):
    code = serializers.CharField(help_text="For `listener/pair/`. It works once.")
    link = serializers.URLField(help_text="To open on a phone, or for `buddybird listen --pair`.")
    qr = serializers.CharField(help_text="The link as a picture, in a `data:` URL.")
    reachable = serializers.BooleanField(help_text="False if the server listens only to its own machine.")
    expires_at = serializers.DateTimeField()


def pairing_for(request: Request, listener: Listener, code: str) -> dict[str, Any]:
    # Our own certificate holds for that address, and `localhost` means something else to a phone.
    origin = settings.OWN_HTTPS_URL or request.build_absolute_uri("/").removesuffix("/")
    # In the fragment, which a browser does not send, so that no log holds it.
    secrets = {"pair": code} | ({"ca": settings.OWN_CA_FINGERPRINT} if settings.OWN_CA_FINGERPRINT else {})
    link = f"{origin}{LISTEN_PAGE}#{urlencode(secrets)}"
    return {
        "code": code,
        "link": link,
        "qr": segno.make_qr(link).svg_data_uri(scale=5, light="white"),
        "reachable": not is_loopback(urlsplit(origin).hostname or ""),
        "expires_at": listener.pairing_ends_at,
    }
