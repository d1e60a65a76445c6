"""Telling members of a first word, a word learned and a dead listener, by Web Push and an evening mail."""
