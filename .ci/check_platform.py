"""Stops `make` where ONNX Runtime and PyTorch publish no build, which pip would report late and obscurely."""

import platform
import sys

PYTHONS = (3, 11), (3, 14)
OLDEST = {"Linux": (2, 28), "Darwin": (14,)}
MACHINES = {"Linux": ("x86_64", "aarch64"), "Darwin": ("arm64",)}


def obstacle(python, system, machine, release):
    """`release` is glibc's version on Linux, and the system's on macOS."""
    if not PYTHONS[0] <= python <= PYTHONS[1]:
        return "BuddyBird needs Python 3.11 to 3.14. Name one: make PYTHON=python3.13 ..."
    if machine not in MACHINES.get(system, ()) or tuple(map(int, (release or "0").split("."))) < OLDEST[system]:
        return (
            "BuddyBird needs 64-bit Linux with glibc 2.28, or macOS 14 with a Python built for Apple silicon."
            f" This is {system} {release} on {machine}. Elsewhere, run it in a Linux container or virtual machine."
        )
    return None


if __name__ == "__main__":
    release = platform.mac_ver()[0] or platform.libc_ver()[1]
    sys.exit(obstacle(sys.version_info[:2], platform.system(), platform.machine(), release))
