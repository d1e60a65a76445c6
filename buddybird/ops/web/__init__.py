"""The web server. Uvicorn's event loop does all waiting for peers, and Django's few threads do none."""
