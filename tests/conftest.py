import pytest

from tfk8s_doctor.model import cache


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """No test touches the user's cache, and `--no-cache` in one does not reach the next."""
    monkeypatch.setenv("TFK8S_DOCTOR_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setattr(cache, "_enabled", True)
