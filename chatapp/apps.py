from django.apps import AppConfig


class ChatappConfig(AppConfig):
    name = "chatapp"

    def ready(self) -> None:
        from chatapp.accounts import holds, sign_in_record

        holds.enforce()
        sign_in_record.listen()
