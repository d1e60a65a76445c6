from django.urls import path

from buddybird.app import listen_urls
from buddybird.app.views import clips, install, progress, recordings, settings, sound, start, teach, today

app_name = "app"
urlpatterns = [
    path("sign-up/", start.sign_up, name="sign-up"),
    path("login/", start.log_in, name="log-in"),
    path("forgot/", start.forgot_password, name="forgot"),
    path("join/", start.join, name="join"),
    path("start/", start.start, name="start"),
    path("words/", teach.words, name="teach"),
    path("words/<uuid:word_id>/", teach.word, name="word"),
    path("references/<uuid:reference_id>/sound.wav", sound.reference_sound, name="reference-sound"),
    path("references/<uuid:reference_id>/waveform.svg", sound.reference_waveform, name="reference-waveform"),
    path("moments/", today.moments, name="moments"),
    path("moments/<uuid:uid>/sound.wav", sound.moment_sound, name="moment-sound"),
    path("moments/<uuid:uid>/picture.png", sound.moment_picture, name="moment-picture"),
    path("sounds/", clips.sounds, name="sounds"),
    path("sounds/<uuid:clip_id>/", clips.clip, name="clip"),
    path("sounds/<uuid:clip_id>/sound.wav", sound.clip_sound, name="clip-sound"),
    path("progress/", progress.progress, name="progress"),
    path("recordings/", recordings.recordings, name="recordings"),
    path("recordings/<uuid:recording_id>/", recordings.recording, name="recording"),
    path("settings/", settings.settings, name="settings"),
    path("manifest.webmanifest", install.manifest, name="manifest"),
    path("service-worker.js", install.service_worker, name="service-worker"),
    path("offline/", install.offline, name="offline"),
    *listen_urls.urlpatterns,
]
