from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class EvaluationConfig(AppConfig):
    name = "evaluation"
    verbose_name = _("Evaluation")

    def ready(self) -> None:
        from evaluation import erasure  # noqa: F401
        from evaluation.groups import create_groups

        post_migrate.connect(create_groups, sender=self)
