from django.contrib import admin
from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerView

from buddybird.api import errors
from buddybird.app.views.today import home
from buddybird.households.links import signed_audio
from buddybird.staff.admin.households import change_own_password

urlpatterns = [
    path("", home, name="home"),
    path("", include("buddybird.app.urls")),
    path("audio/", signed_audio, name="signed-audio"),
    path("admin/review/", include("buddybird.staff.urls")),
    path("admin/password_change/", change_own_password),
    path("admin/", admin.site.urls),
    path("unsubscribe/", include("buddybird.notifications.urls")),
    path("i18n/", include("django.conf.urls.i18n")),
    path("api/v1/", include("buddybird.api.urls")),
    path("api/schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path(
        "api/docs/",
        SpectacularSwaggerView.as_view(url_name="api-schema", template_name="api/docs.html"),
        name="api-docs",
    ),
]

handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = errors.server_error
