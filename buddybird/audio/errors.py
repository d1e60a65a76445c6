class AudioError(ValueError):
    """Audio that trying again cannot mend. `code` is stable; the message is for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
