"""Hours of audio or video: uploaded in parts, and cut into ordinary clips that wait behind all others."""
