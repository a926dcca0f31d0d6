import pytest


@pytest.fixture
def file(tmp_path, settings):
    """Where the backup goes. The copies that Firmspace keeps by itself land beside it."""
    settings.DATA_DIR = tmp_path
    return tmp_path / "backup.zip"
