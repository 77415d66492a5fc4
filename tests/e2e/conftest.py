"""Missing programs fail these tests. They are never skipped."""

import pytest

from tests.e2e.harness import open_workspace, start_cluster


@pytest.fixture
def cluster():
    """A new, empty cluster."""
    with start_cluster() as started:
        yield started


@pytest.fixture
def workspace(cluster):
    """A scratch root module whose HOME holds a kubeconfig for `cluster`."""
    with open_workspace(cluster) as opened:
        yield opened


@pytest.fixture
def offline_workspace():
    """The programs and providers, but no cluster."""
    with open_workspace() as opened:
        yield opened
