from celery import Task

from buddybird.celery import app
from buddybird.notifications.news import collect_news
from buddybird.notifications.sending import deliver
from buddybird.pipeline.tasks import waits_out_outages

SHIFT_SECONDS = 5


@app.task(name="notifications.send", bind=True)
@waits_out_outages
def send(task: Task) -> None:
    collect_news()
    deliver(worker=task.request.hostname, seconds=SHIFT_SECONDS)
