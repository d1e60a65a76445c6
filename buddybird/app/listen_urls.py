from django.urls import path

from buddybird.app.views import listening

urlpatterns = [
    path("listen/", listening.listen, name="listen"),
    path("practise/", listening.practise, name="practise"),
]
