"""What lets a browser install the pages, and open them with no network."""

import json

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.templatetags.static import static
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from buddybird.app.assets import STATIC_DIR, static_files, static_version
from buddybird.app.pages import render_page


@require_safe
def manifest(request: HttpRequest) -> HttpResponse:
    icons = [
        {"src": static(f"app/icon-{size}.png"), "sizes": f"{size}x{size}", "type": "image/png", "purpose": purpose}
        for size in (192, 512)
        for purpose in ("any", "maskable")
    ]
    described = {
        "id": "/",
        "name": "BuddyBird",
        "description": _("Teach your bird a word, and hear it the moment it is said."),
        "start_url": "/",
        "display": "standalone",
        "background_color": "#faf6ec",
        "theme_color": "#faf6ec",
        "icons": icons,
        "shortcuts": [{"name": _("Listen"), "url": "/listen/"}],
    }
    return JsonResponse(described, content_type="application/manifest+json")


@require_safe
def service_worker(request: HttpRequest) -> HttpResponse:
    """Served from the root, since a worker reaches only the paths below its own. It changes when any file does."""
    files = [static(path.relative_to(STATIC_DIR).as_posix()) for path in static_files()]
    release = json.dumps({"version": static_version(), "files": files})
    script = f"self.release = {release};\nimportScripts({json.dumps(static('app/js/service-worker.js'))});\n"
    return HttpResponse(script, content_type="text/javascript", headers={"Cache-Control": "no-cache"})


@require_safe
def offline(request: HttpRequest) -> HttpResponse:
    return render_page(request, "app/offline.html")
