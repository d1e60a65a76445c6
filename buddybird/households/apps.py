from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class HouseholdsConfig(AppConfig):
    name = "buddybird.households"
    verbose_name = _("Households")

    def ready(self) -> None:
        from buddybird.households import cleanup  # noqa: F401
