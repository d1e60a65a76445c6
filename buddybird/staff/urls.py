from django.urls import path
from django.views.generic import RedirectView

from buddybird.staff.views import audio, labelling, trial

app_name = "review"
urlpatterns = [
    path("queue/", labelling.queue_page, name="queue"),
    path("queue/fill/", labelling.assign_clips, name="fill"),
    path("queue/undo/", labelling.undo, name="undo"),
    path("clips/<uuid:object_id>/", RedirectView.as_view(pattern_name="admin:households_clip_change"), name="clip"),
    path("clips/<uuid:pk>/alignment/<int:number>.svg", labelling.alignment, name="alignment"),
    path("clips/<uuid:pk>/audio/", audio.clip_audio, name="clip-audio"),
    path("clips/<uuid:pk>/label/", labelling.label, name="label"),
    path("clips/<uuid:pk>/undo/", labelling.undo, name="undo"),
    path("references/<uuid:pk>/audio/", audio.reference_audio, name="reference-audio"),
    path("try/", trial.trial, name="try"),
]
