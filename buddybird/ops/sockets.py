"""The socket that the web server listens on. Its parent holds it, so callers wait out a restart."""

import socket
from pathlib import Path

from django.core.management import CommandError


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}, port {port}: {error}. Try another address or port.") from error


def listen_at(address: str) -> socket.socket:
    """`HOST:PORT`, `[IPV6]:PORT` or `unix:PATH`."""
    if address.startswith("unix:"):
        return _listen_on_file(Path(address.removeprefix("unix:")))
    host, colon, port = address.rpartition(":")
    if not (colon and port.isdecimal()):
        raise CommandError(f"Cannot listen on {address}: give HOST:PORT, [IPV6]:PORT or unix:PATH.")
    return listen(host.strip("[]"), int(port))


def _listen_on_file(path: Path) -> socket.socket:
    try:
        if path.is_socket():
            path.unlink()
        listener = socket.create_server(str(path), family=socket.AF_UNIX)
        path.chmod(0o666)  # The proxy runs as another user. The folder says who may reach it.
    except OSError as error:
        raise CommandError(f"Cannot listen on {path}: {error}.") from error
    return listener
