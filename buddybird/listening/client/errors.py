class ListenError(Exception):
    """Listening cannot go on until a person does something. The message says what."""


class SourceFault(Exception):
    """The sound has stopped coming, and may come again."""
