"""The admin's sidebar: the reviewers' pages first, then every list that the user may see."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from buddybird.staff.views.access import HEAR, LABEL

# In the sidebar's order.
ICONS = {
    "Clip": "graphic_eq",
    "Label": "label",
    "Feedback": "thumbs_up_down",
    "PresetWord": "bookmark",
    "Listen": "hearing",
    "Job": "science",
    "Dataset": "dataset",
    "LiveModel": "rocket_launch",
    "ModelVersion": "deployed_code",
    "ThresholdPolicy": "tune",
    "Promotion": "history",
    "Household": "home",
    "Bird": "raven",
    "Word": "match_word",
    "Reference": "mic",
    "User": "person",
    "Group": "group",
    "Voice": "record_voice_over",
    "Prompt": "volume_up",
}
FOR_REVIEWERS = ("Clip", "Label", "Feedback", "PresetWord", "Listen")
APP_ORDER = ("evaluation", "registry", "households", "voices")
# A clip's own page leads to these.
UNLISTED_APPS = ("gating", "judging", "pipeline")


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    pages: list[tuple[str, str, str, list[str]]] = [
        (_("Overview"), "monitoring", "admin:index", []),
        (_("Review queue"), "headphones", "review:queue", [HEAR, LABEL]),
        (_("Try a file"), "upload_file", "review:try", [HEAR]),
    ]
    first = [
        {"title": title, "icon": icon, "link": reverse(name)}
        for title, icon, name, permissions in pages
        if request.user.has_perms(permissions)
    ]
    groups, moved = [], []
    for app in sorted(admin.site.get_app_list(request), key=lambda app: _place(APP_ORDER, app["app_label"])):
        moved += [model for model in app["models"] if model["object_name"] in FOR_REVIEWERS]
        rest = [model for model in app["models"] if model["object_name"] not in FOR_REVIEWERS]
        if rest and app["app_label"] not in UNLISTED_APPS:
            groups.append({"title": capfirst(str(app["name"])), "separator": True, "items": _items(rest)})
    return [{"items": first + _items(moved)}, *groups]


def _items(models: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {"title": str(model["name"]), "icon": ICONS.get(model["object_name"], "table"), "link": model["admin_url"]}
        for model in sorted(models, key=lambda model: _place(tuple(ICONS), model["object_name"]))
        if model["admin_url"]
    ]


def _place(order: tuple[str, ...], name: str) -> int:
    return order.index(name) if name in order else len(order)
