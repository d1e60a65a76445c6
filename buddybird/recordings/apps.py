from django.apps import AppConfig
from django.db.models.signals import post_delete


class RecordingsConfig(AppConfig):
    name = "buddybird.recordings"

    def ready(self) -> None:
        from buddybird.households.cleanup import delete_audio

        post_delete.connect(delete_audio, sender=self.get_model("UploadPart"))
