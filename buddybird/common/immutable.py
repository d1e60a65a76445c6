from typing import Any

from django.db import models


class WrittenOnce(models.Model):
    """A row that is added and never edited."""

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"A {self._meta.verbose_name} never changes; add a new one.")
        super().save(*args, **kwargs)
