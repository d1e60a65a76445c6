from django import template
from django.templatetags.static import static
from django.utils.html import format_html, json_script
from django.utils.translation import gettext

from buddybird.app.assets import script_strings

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
