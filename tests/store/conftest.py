import pytest


@pytest.fixture(autouse=True)
def new_stores_are_copied():
    """Not here: the store's own tests make each new one by its migrations."""
