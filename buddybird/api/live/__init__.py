"""Server-sent events. Each web process watches the database once for all its open streams."""
