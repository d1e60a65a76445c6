"""Listeners and practice."""
