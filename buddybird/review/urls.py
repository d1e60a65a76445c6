from django.urls import path
from django.views.generic import RedirectView

from buddybird.review.views import audio, desk, trial

app_name = "review"
urlpatterns = [
    path("queue/", desk.desk, name="queue"),
    path("queue/fill/", desk.fill_hand, name="fill"),
    path("queue/undo/", desk.undo, name="undo"),
    path("clips/<uuid:object_id>/", RedirectView.as_view(pattern_name="admin:households_clip_change"), name="clip"),
    path("clips/<uuid:pk>/alignment/<int:number>.svg", desk.alignment, name="alignment"),
    path("clips/<uuid:pk>/audio/", audio.clip_audio, name="clip-audio"),
    path("clips/<uuid:pk>/label/", desk.label, name="label"),
    path("clips/<uuid:pk>/undo/", desk.undo, name="undo"),
    path("references/<uuid:pk>/audio/", audio.reference_audio, name="reference-audio"),
    path("try/", trial.trial, name="try"),
]
