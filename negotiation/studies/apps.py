from django.apps import AppConfig
from django.db.models.signals import post_migrate


class StudiesConfig(AppConfig):
    name = "negotiation.studies"

    def ready(self) -> None:
        from negotiation.play.signals import outage_found

        from .demo import create_demo
        from .lobby import postpone_waits

        post_migrate.connect(create_demo, sender=self)
        outage_found.connect(postpone_waits)
