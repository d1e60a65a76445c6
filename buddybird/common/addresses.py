from ipaddress import IPv4Address, IPv6Address, ip_address

EVERY_ADDRESS = ("0.0.0.0", "::")
CERTIFICATE_PATH = "/trust/buddybird.crt"  # Where a server that made its own authority offers it.


def as_address(host: str) -> IPv4Address | IPv6Address | None:
    """None for a name."""
    try:
        return ip_address(host.strip("[]"))
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = as_address(host)
    return address.is_loopback if address else host == "localhost"


def in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
