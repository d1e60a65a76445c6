"""Log lines as JSON, for a collector to read."""

import json
import logging
from datetime import UTC, datetime


class JsonLines(logging.Formatter):
    """What a call passes as `extra={"facts": {...}}` becomes keys of the line."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "facts", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, ensure_ascii=False, default=str)
