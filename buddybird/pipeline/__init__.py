"""A clip from upload to verdict: submit.py, then worker.py, which calls detect.py and publish.py."""
