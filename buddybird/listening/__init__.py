"""Microphones by the cage, and the practice that they play."""
