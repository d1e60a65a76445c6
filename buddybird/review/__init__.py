"""The review queue, and the log of what staff have heard."""
