from django.urls import path

from buddybird.app import listen_urls
from buddybird.app.views import install, start

app_name = "app"
urlpatterns = [
    path("sign-up/", start.sign_up, name="sign-up"),
    path("login/", start.log_in, name="log-in"),
    path("forgot/", start.forgot_password, name="forgot"),
    path("join/", start.join, name="join"),
    path("start/", start.start, name="start"),
    path("manifest.webmanifest", install.manifest, name="manifest"),
    path("service-worker.js", install.service_worker, name="service-worker"),
    path("offline/", install.offline, name="offline"),
    *listen_urls.urlpatterns,
]
