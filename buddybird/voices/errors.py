"""What can go wrong between a text and its sound."""

from buddybird.common.refusal import Refusal


def gettext_noop(template: str) -> str:
    """Marks a message that owners see. These modules know no Django, so the API translates it."""
    return template


class VoiceError(Refusal):
    """Trying again will not mend it."""

    def __init__(self, code: str, template: str, values: dict[str, str | int] | None = None) -> None:
        super().__init__(code, template % values if values else template)
        self.template, self.values = template, values

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """So that it can come back from a worker process."""
        return type(self), (self.code, self.template, self.values)
