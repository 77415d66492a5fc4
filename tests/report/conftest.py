import pytest

from tests.repositories import PAIR, under
from tests.support import PROVIDER, write


@pytest.fixture
def checkout(tmp_path):
    """A repository whose root `infra` adds a CRD with its custom resource."""
    (tmp_path / "checkout/.git").mkdir(parents=True)
    return write(tmp_path / "checkout", under("infra", {"main.tf": PROVIDER, **PAIR}))
