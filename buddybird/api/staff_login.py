import math
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from rest_framework.exceptions import Throttled
from unfold.forms import AuthenticationForm

from buddybird.api import rates


class StaffLoginForm(AuthenticationForm):
    """Guesses here and at the API count together, since one password opens both."""

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        try:
            with rates.guessing(self.request, self.cleaned_data["username"]):
                return super().clean()
        except Throttled as error:
            minutes = math.ceil(error.wait / rates.MINUTE)  # type: ignore[attr-defined]  # The stubs lack it.
            message = _("Too many wrong passwords. Try again in %d min.") % minutes
            raise ValidationError(message, code="throttled") from error
