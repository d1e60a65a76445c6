from django.apps import AppConfig


class OpsConfig(AppConfig):
    name = "buddybird.ops"

    def ready(self) -> None:
        from buddybird.ops import checks  # noqa: F401
