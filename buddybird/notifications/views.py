from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from buddybird.notifications.preferences import preferences_with_key, stop_mail


@csrf_exempt  # A mail program posts here by itself (RFC 8058). The key is the proof.
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def unsubscribe(request: HttpRequest) -> HttpResponse:
    """A GET changes nothing, since mail scanners follow every link."""
    preferences = preferences_with_key(request.GET.get("key", ""))
    if preferences and request.method == "POST":
        stop_mail(preferences=preferences)
    with translation.override(preferences.language if preferences else translation.get_language()):
        page = "notifications/unsubscribe.html"
        return render(request, page, {"preferences": preferences}, status=200 if preferences else 404)
