from chatapp.installation.presence import Presence


def enter() -> Presence:
    return Presence()
