"""The three groups of staff."""

from typing import Any

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission

_READING = {
    "evaluation": "view_job view_dataset",
    "registry": "view_modelversion view_operatingpoint view_thresholdpolicy view_deployment view_promotion",
}
GROUPS = {
    "Researchers": {
        "evaluation": f"{_READING['evaluation']} add_job change_job add_dataset",
        "registry": f"{_READING['registry']} add_thresholdpolicy add_modelversion",
        "households": "view_clip view_label view_reference",
        "voices": "view_voice",
    },
    "Reviewers": {
        "households": "view_clip change_clip add_label view_label view_feedback view_word view_reference view_bird",
        "review": "view_presetword add_presetword change_presetword delete_presetword",
    },
    "Promoters": {
        "evaluation": _READING["evaluation"],
        "registry": f"{_READING['registry']} promote_modelversion",
        "voices": "view_voice change_voice",
    },
}


def create_groups(using: str, **_: Any) -> None:
    """After each migration. It adds to a group, and takes away nothing that an operator has given it."""
    for config in apps.get_app_configs():  # Those listed after this app have not had their turn yet.
        if any(config.label in wanted for wanted in GROUPS.values()):
            create_permissions(config, verbosity=0, using=using)
    for name, wanted in GROUPS.items():
        group, _created = Group.objects.using(using).get_or_create(name=name)
        for label, codenames in wanted.items():
            found = Permission.objects.using(using).filter(
                content_type__app_label=label, codename__in=codenames.split()
            )
            group.permissions.add(*found)
