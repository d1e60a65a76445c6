from buddybird.celery import app
from buddybird.review.queue import drop_stale


@app.task(name="review.drop_stale_tickets")
def drop_stale_items() -> None:
    drop_stale()
