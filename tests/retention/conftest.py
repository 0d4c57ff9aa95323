from tests.admin.conftest import names, root, staff, stranger

__all__ = ["names", "root", "staff", "stranger"]
