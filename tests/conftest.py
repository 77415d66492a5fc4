import pytest


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """No test touches the user's cache."""
    monkeypatch.setenv("TFK8S_DOCTOR_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(autouse=True)
def no_helm(monkeypatch):
    """Results are the same whether or not this machine has Helm. tests/e2e brings its own."""
    monkeypatch.setenv("TFK8S_DOCTOR_HELM", "")
