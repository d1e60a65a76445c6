from django.urls import path

from buddybird.notifications.views import unsubscribe

urlpatterns = [path("", unsubscribe, name="unsubscribe")]
