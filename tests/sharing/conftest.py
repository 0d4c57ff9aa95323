from tests.admin.conftest import root, staff  # noqa: F401
from tests.porting.conftest import _storage, cast  # noqa: F401
