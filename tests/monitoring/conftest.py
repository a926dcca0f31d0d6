import pytest


@pytest.fixture(autouse=True)
def _no_beat_is_remembered(monkeypatch):
    monkeypatch.setattr("firmspace.monitoring.heartbeats._written", {})
