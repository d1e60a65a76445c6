"""`buddybird listen`: a listener with no browser. It reaches the server only by HTTP, so it runs on any machine."""
