"""The embedded broker: Kombu's SQL transport on a SQLite file, made quick to wake and unable to grow."""

import json
from queue import Empty
from typing import Any

from django.conf import settings
from kombu.transport import sqlalchemy as stock
from sqlalchemy import URL, Engine, create_engine, event, text

_OLDEST = text(
    "SELECT m.id, m.payload FROM kombu_message m JOIN kombu_queue q ON q.id = m.queue_id"
    " WHERE q.name = :queue ORDER BY m.id LIMIT 1"
)
_DELETE = text("DELETE FROM kombu_message WHERE id = :id")


class Channel(stock.Channel):
    def _engine_from_config(self) -> Engine:
        engine = create_engine(URL.create("sqlite", database=str(settings.HOME_DIR / "broker.sqlite3")))
        # A message only wakes a worker, so it is not worth waiting for the disk.
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL"
        event.listen(engine, "connect", lambda connection, _: connection.executescript(pragmas))
        return engine

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        """Kombu's version takes the write lock at every poll, and keeps each consumed row for ever."""
        with self.session.bind.begin() as connection:
            message = connection.execute(_OLDEST, {"queue": queue}).first()
            if message is None or not connection.execute(_DELETE, {"id": message.id}).rowcount:
                raise Empty
        return json.loads(message.payload)


class Transport(stock.Transport):
    Channel = Channel
    polling_interval = 0.04  # As a transport option it would be handed to SQLAlchemy, which rejects it.
