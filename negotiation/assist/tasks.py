from django.db import close_old_connections

from negotiation.celery import app

from .batches import load_tracker, track_unread


@app.task(name="dealtable.track")
def track() -> None:
    try:
        track_unread(load_tracker())
    finally:
        close_old_connections()
