class Refusal(Exception):
    """A service declined to act. `code` is stable for programs; `str()` is for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
