from django.db import close_old_connections

from negotiation.celery import app

from .batches import track_unread
from .readers import check_next_study, load_tracker


@app.task(name="dealtable.track")
def track() -> None:
    try:
        track_unread(present := load_tracker())
        if present:
            check_next_study(present)
    finally:
        close_old_connections()
