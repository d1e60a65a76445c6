from django.apps import AppConfig
from django.db.models.signals import post_delete
from django.utils.translation import gettext_lazy as _


class VoicesConfig(AppConfig):
    name = "buddybird.voices"
    verbose_name = _("voices")

    def ready(self) -> None:
        from buddybird.households.cleanup import delete_audio

        post_delete.connect(delete_audio, sender=self.get_model("Prompt"))
