import pytest
from cryptography.fernet import Fernet, InvalidToken
from django.core.management import CommandError, call_command

from chatapp.core.errors import Unavailable
from chatapp.installation.presence import Presence
from chatapp.models import (
    IdentityProvider,
    McpServer,
    Provider,
    Run,
    SearchService,
    encryption,
    keys,
    rotation,
)
from tests.admin.pages import ask
from tests.support import sockets
from tests.support.audit import told
from tests.support.server import PASSWORD


@pytest.fixture
def stored(transactional_db, owner, settings, tmp_path):
    """Gives what each encrypted column holds."""
    settings.DATA_DIR = tmp_path
    sealed, own = encryption.encrypt("hush"), {"tenant": owner.tenant}
    Provider.objects.create(name="Vendor", encrypted_api_key=sealed, **own)
    SearchService.objects.create(encrypted_api_key=sealed, **own)
    McpServer.objects.create(name="lab", url="https://lab.example", encrypted_secrets=sealed, **own)
    IdentityProvider.objects.create(name="Work", encrypted_secret=sealed, **own)
    Run.objects.filter(conversation=ask(owner, "Hello")).update(encrypted_mcp_headers=sealed)
    return lambda: [
        model.objects.exclude(**{column: ""}).values_list(column, flat=True).get()
        for model, column in rotation.columns()
    ]


def all_open(values):
    return [encryption.decrypt(value) for value in values] == ["hush"] * 5


def test_a_generated_key_is_replaced_and_opens_nothing_afterwards(stored):
    for _ in range(3):
        old = Fernet(keys.in_order()[0])
        call_command("rotatekey")
        assert all_open(stored())
        for value in [*stored(), encryption.encrypt("new")]:
            with pytest.raises(InvalidToken):
                old.decrypt(value)
    assert (len(keys.stored()), keys.path().stat().st_mode & 0o777) == (2, 0o600)
    assert "Secrets: 5" in told("encryption_key.rotated")[0]


def test_interrupted_rotations_lose_nothing(stored, monkeypatch):
    rotate_one = rotation._rotate

    def fail_at_mcp_servers(model, *rest):
        if model is McpServer:
            raise KeyboardInterrupt
        rotate_one(model, *rest)

    rotation.rotate()
    with monkeypatch.context() as patch:
        patch.setattr(rotation, "_rotate", fail_at_mcp_servers)
        for _ in range(3):
            with pytest.raises(KeyboardInterrupt):
                rotation.rotate()
            assert all_open(stored())
    assert rotation.rotate().rotated == 5
    assert all_open(stored())


def test_a_key_that_is_typed_meanwhile_stands(stored, monkeypatch):
    rotate_one = rotation._rotate

    def type_first(model, *rest):
        if model is Provider:
            Provider.objects.update(encrypted_api_key=encryption.encrypt("typed"))
        rotate_one(model, *rest)

    monkeypatch.setattr(rotation, "_rotate", type_first)
    rotation.rotate()
    assert Provider.objects.get(name="Vendor").api_key == "typed"


def test_a_key_in_the_environment_is_rotated_once_every_server_knows_it(stored, settings):
    old, before, server = settings.SECRET_KEY, stored(), Presence()
    settings.SECRET_KEY_IS_GENERATED = False
    with pytest.raises(CommandError, match="Put a new one in CHATAPP_SECRET_KEY"):
        call_command("rotatekey")
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "new", [old]
    with pytest.raises(CommandError, match="restart the server first"):
        call_command("rotatekey")
    assert stored() == before

    server.end()
    server = Presence()
    call_command("rotatekey")
    settings.SECRET_KEY_FALLBACKS = []
    assert all_open(stored())
    assert not keys.path().exists()
    server.end()


def test_what_no_key_opens_is_named_and_left_alone(stored):
    foreign = Fernet(Fernet.generate_key()).encrypt(b"lost").decode()
    Provider.objects.update(encrypted_api_key=foreign)
    with pytest.raises(CommandError, match=r"provider \d+: Vendor"):
        call_command("rotatekey")
    assert Provider.objects.get(name="Vendor").encrypted_api_key == foreign
    keys.path().write_text("torn")
    with pytest.raises(Unavailable, match="damaged"):
        encryption.encrypt("anything")


async def test_a_running_server_follows_a_rotation(install, model):
    adding = f"""
from chatapp.models import Provider
provider = Provider(name="Vendor", base_url={model.url!r}, allow_private=True)
provider.api_key = "sk-rotated"
provider.save()
provider.chat_models.create(name="large", is_default=True)"""
    with install() as server:
        making = ["adduser", "ada", "--password", PASSWORD], ["shell", "-c", adding], ["addtoken", "ada"]
        token = server.run_together(*making).split()[-1]
        server.start()
        assert "new key: 1." in server.run("rotatekey").stdout
        async with sockets.over_tcp(server.url, token) as socket:
            await socket.ask("Hello")
    assert model.headers[0]["Authorization"] == "Bearer sk-rotated"
