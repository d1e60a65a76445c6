"""Labelled recordings as researchers keep them: manifests, Raven selection tables and Audacity labels."""
