from django.urls import path
from rest_framework.routers import SimpleRouter

from buddybird.api.listening import urls as listening
from buddybird.api.views import (
    account,
    answers,
    auth,
    batch,
    birds,
    changes,
    clips,
    household,
    live,
    matches,
    members,
    notifications,
    progress,
    recordings,
    references,
    voices,
    words,
)

router = SimpleRouter(use_regex_path=False)
router.register("account/devices", account.DeviceViewSet)
router.register("account/push", notifications.PushSubscriptionViewSet)
router.register("household/members", members.MemberViewSet)
router.register("household/invitations", members.InvitationViewSet)
router.register("household/listens", household.ListenViewSet)
router.register("birds", birds.BirdViewSet)
router.register("presets", words.PresetViewSet, basename="preset")
router.register("words", words.WordViewSet)
router.register("words/<uuid:word_id>/references", references.ReferenceViewSet)
router.register("words/<uuid:word_id>/prompts", voices.PromptViewSet)
router.register("voices", voices.VoiceViewSet)
router.register("clips", clips.ClipViewSet)
router.register("clips/<uuid:clip_id>/answers", answers.AnswerViewSet)
router.register("matches", matches.MatchViewSet)
router.register("progress/events", progress.LearningEventViewSet)
router.register("recordings", recordings.UploadedRecordingViewSet)

app_name = "api"
urlpatterns = [
    path("auth/register/", auth.RegisterView.as_view(), name="register"),
    path("auth/login/", auth.LoginView.as_view(), name="login"),
    path("auth/logout/", auth.LogoutView.as_view(), name="logout"),
    path("auth/password/change/", auth.ChangePasswordView.as_view(), name="change-password"),
    path("auth/password/forgot/", auth.ForgotPasswordView.as_view(), name="forgot-password"),
    path("auth/password/reset/", auth.ResetPasswordView.as_view(), name="reset-password"),
    path("account/", account.AccountView.as_view(), name="account"),
    path("account/delete/", account.DeleteAccountView.as_view(), name="delete-account"),
    path("account/notifications/", notifications.PreferencesView.as_view(), name="notifications"),
    path("household/", household.HouseholdView.as_view(), name="household"),
    path("household/join/", members.JoinView.as_view(), name="join"),
    path("household/export/", household.ExportView.as_view(), name="export"),
    path("household/delete/", household.DeleteHouseholdView.as_view(), name="delete-household"),
    path("species/", birds.SpeciesView.as_view(), name="species"),
    path("clips/batch/", batch.BatchView.as_view(), name="batch"),
    path("clips/changes/", changes.ChangesView.as_view(), name="changes"),
    path("questions/", answers.QuestionsView.as_view(), name="questions"),
    path("questions/<uuid:id>/", answers.QuestionView.as_view(), name="question"),
    path("today/", matches.TodayView.as_view(), name="today"),
    path("live/", live.LiveView.as_view(), name="live"),
    path("progress/", progress.ProgressView.as_view(), name="progress"),
    *listening.urlpatterns,
    *router.urls,
]
