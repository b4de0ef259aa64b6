from typing import Any

from django.db import migrations


def pin_locked_studies(apps: Any, schema_editor: Any) -> None:
    """Each gets the reader of its first reading. That one is gone with the upgrade, which staff are then told."""
    readings, progress = (apps.get_model("assist", name).objects for name in ("Reading", "Progress"))
    locked = apps.get_model("studies", "Study").objects.exclude(locked_at=None)
    for study_id, locked_at in locked.values_list("pk", "locked_at"):
        since_locking = {"game__in_study__study": study_id, "game__started_at__gte": locked_at}
        first = readings.filter(**since_locking, has_board=True).order_by("pk").first()
        pinned = apps.get_model("assist", "PinnedReader").objects.create(
            study_id=study_id, version=first.version if first else "0.1.0"
        )
        progress.filter(**since_locking).update(pinned=pinned)


class Migration(migrations.Migration):
    dependencies = [("assist", "0006_readers"), ("studies", "0008_any_scale")]

    operations = [migrations.RunPython(pin_locked_studies, migrations.RunPython.noop)]
