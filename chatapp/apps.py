from django.apps import AppConfig


class ChatappConfig(AppConfig):
    name = "chatapp"

    def ready(self) -> None:
        from chatapp.accounts import holds
        from chatapp.audit import signins

        holds.enforce()
        signins.listen()
