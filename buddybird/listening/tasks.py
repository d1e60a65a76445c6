from buddybird.celery import app
from buddybird.listening.echoes import forget_old_playbacks
from buddybird.listening.heartbeats import note_trouble
from buddybird.listening.sessions import end_abandoned_sessions


@app.task(name="listening.watch")
def watch() -> None:
    note_trouble()
    end_abandoned_sessions()
    forget_old_playbacks()
