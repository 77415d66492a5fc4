import pytest


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """No test touches the user's cache."""
    monkeypatch.setenv("TFK8S_DOCTOR_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
