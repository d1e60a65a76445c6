from uuid import UUID

from django import template
from django.templatetags.static import static
from django.utils.html import format_html, json_script
from django.utils.translation import gettext

from buddybird.app.assets import script_strings
from buddybird.households.models import Bird

register = template.Library()


@register.simple_tag
def icon(name: str) -> str:
    """For the eye alone: put words beside it, or a label on its button."""
    return format_html(
        '<svg class="icon icon-{0}" aria-hidden="true"><use href="{1}#{0}"/></svg>', name, static("app/icons.svg")
    )


@register.simple_tag
def budgie() -> str:
    return format_html('<img class="budgie" src="{}" alt="" width="120" height="120">', static("app/budgie.svg"))


@register.simple_tag
def strings_for_scripts() -> str:
    translated = {text: shown for text in script_strings() if (shown := gettext(text)) != text}
    return json_script(translated, "strings")


@register.filter
def clock(seconds: float) -> str:
    """As a player shows it: 2:05, or 1:02:05."""
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


@register.filter
def bird_among(bird_id: UUID | None, birds: list[Bird]) -> Bird | None:
    return next((bird for bird in birds if bird.id == bird_id), None)
