from django.urls import path
from rest_framework.routers import SimpleRouter

from buddybird.api.listening import device, listeners, practice

router = SimpleRouter(use_regex_path=False)
router.register("listeners", listeners.ListenerViewSet)
router.register("practice/sessions", practice.PracticeSessionViewSet)
router.register("practice/schedules", practice.ScheduleViewSet)

urlpatterns = [
    path("listener/pair/", device.PairView.as_view(), name="pair"),
    path("listener/clips/", device.ListenerClipView.as_view(), name="listener-clips"),
    path("listener/heartbeat/", device.HeartbeatView.as_view(), name="heartbeat"),
    path("listener/cues/<uuid:pk>/audio/", device.CueAudioView.as_view(), name="cue-audio"),
    path("listeners/hours/", listeners.ListeningDaysView.as_view(), name="listening-hours"),
    path("playbacks/", listeners.PlaybackView.as_view(), name="playbacks"),
    path("practice/quiet-hours/", practice.QuietHoursView.as_view(), name="quiet-hours"),
    *router.urls,
]
